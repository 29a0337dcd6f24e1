/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands of doc/remote.md, run as they stand but for the port and the directories. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#define SERVE "serve() {"
#define MOST_LINES 64
#define LINE_BYTES 256

struct examples {
	unsigned count;
	char lines[MOST_LINES][LINE_BYTES];
};

static void read_examples(struct examples *examples)
{
	const char *path = getenv("PMRAID_TEST_MANUAL");
	FILE *manual = path ? fopen(path, "re") : NULL;
	char line[LINE_BYTES];
	bool inside = false;

	if (!manual)
		fail_test("PMRAID_TEST_MANUAL does not name doc/remote.md");
	while (fgets(line, sizeof(line), manual)) {
		if (!strncmp(line, "```", 3)) {
			inside = !strcmp(line, "```sh\n");
		} else if (inside) {
			assert_true(examples->count < MOST_LINES);
			memcpy(examples->lines[examples->count++], line, sizeof(line));
		}
	}
	(void)fclose(manual);
}

/* Of the ways that the manual gives to start a server, the script has only that for @server. */
static void write_script(const char *path, const char *server)
{
	struct examples examples = { 0 };
	FILE *script = fopen(path, "we");
	unsigned ways = 0;

	if (!script)
		fail_test("%s cannot be made", path);
	read_examples(&examples);
	(void)fputs("trap 'kill $(cat $FAR/pid)' EXIT\n", script);
	for (unsigned i = 0; i < examples.count; i++)
		if (strstr(examples.lines[i], SERVE) && strstr(examples.lines[i], server))
			ways += fputs(examples.lines[i], script) >= 0;
	(void)fputs("exec >output\n", script);
	for (unsigned i = 0; i < examples.count; i++)
		if (!strstr(examples.lines[i], SERVE))
			(void)fputs(examples.lines[i], script);
	assert_int_equal(fclose(script), 0);
	assert_int_equal(ways, 1);
}

/* The servers become our children, and the script waits for each to be reaped. */
static int run_script(const char *dir)
{
	int status, result = -1;
	pid_t shell;

	assert_sys(prctl(PR_SET_CHILD_SUBREAPER, 1));
	shell = assert_sys(fork());
	if (!shell) {
		if (!chdir(dir))
			execlp("sh", "sh", "-ex", "script", NULL);
		_exit(EXIT_FAILURE);
	}
	for (pid_t child; (child = wait(&status)) > 0;)
		result = child == shell ? status : result;
	return result;
}

static void the_examples_work(void **state)
{
	static const char last[] = "hello\nworld\n";
	struct rig *rig = *state;
	const char *dir = rig->fix->dir.text;
	struct path output = path_join(dir, "output");
	char found[sizeof(last)] = "";
	struct path edit;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	write_script(path_join(dir, "script").text, rig->variant);
	edit = format_text("sed -i -e s,10899,%u, -e s,/dev/shm,%s,g script",
			   server_use_tcp(rig->far), dir);
	assert_int_equal(run_command(dir, edit.text), 0);
	assert_int_equal(run_script(dir), 0);
	file_read(output.text, found, strlen(last), file_size(output.text) - strlen(last));
	assert_string_equal(found, last);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(the_examples_work, "nbdkit", "nbdkit"),
		RIG_VARIANT(the_examples_work, "qemu-nbd", "qemu-nbd"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
