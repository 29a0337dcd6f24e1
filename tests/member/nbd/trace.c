/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t trace_mark(const struct server *server)
{
	return file_size(path_join(server->dir.text, "log").text);
}

static uint64_t field(const char *line, const char *name)
{
	const char *found = strstr(line, name);

	return found ? strtoull(found + strlen(name), NULL, 0) : 0;
}

/* A command is logged as "Write id=1 offset=0x0 ...", and its end as "...Write id=1 return=0". */
static void parse_line(struct trace *trace, const char *line, unsigned number)
{
	static const char *const names[] = { " Connect ", " Read ", " Write ", " Zero ",
					     " Flush " };
	struct command command = {
		.connection = field(line, " connection="),
		.id = field(line, " id="),
		.offset = field(line, " offset="),
		.len = field(line, " count="),
		.fua = field(line, " fua="),
		.began = number,
	};

	for (unsigned i = 0; strstr(line, " return=") && i < trace->count; i++)
		if (trace->commands[i].connection == command.connection &&
		    trace->commands[i].id == command.id)
			trace->commands[i].ended = number;
	for (; command.kind < COMMAND_KINDS; command.kind++) {
		if (!strstr(line, names[command.kind]))
			continue;
		assert_true(trace->count < MOST_COMMANDS);
		trace->commands[trace->count++] = command;
		trace->count_of[command.kind]++;
	}
}

const struct trace *trace_since(const struct server *server, uint64_t mark)
{
	FILE *log = fopen(path_join(server->dir.text, "log").text, "re");
	static struct trace trace;
	unsigned number = 0;
	char line[512];

	if (!log)
		fail_test("the server has no log");
	assert_sys(fseek(log, (long)mark, SEEK_SET));
	memset(&trace, 0, sizeof(trace));
	while (fgets(line, sizeof(line), log) && strchr(line, '\n'))
		parse_line(&trace, line, ++number);
	(void)fclose(log);
	return &trace;
}
