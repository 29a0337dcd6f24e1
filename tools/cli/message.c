/* SPDX-License-Identifier: BSD-3-Clause */
#include "message.h"

#include <errno.h>
#include <libpmraid.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "progress.h"
#include "text.h"

static const char *program = "pmraid";

static const struct translation {
	const char *library, *tool;
} translations[] = {
	{ "PMRAID_OPEN_DEGRADED", "--degraded" },
	{ "PMRAID_CREATE_FORCE", "--force" },
	{ "PMRAID_CREATE_DRY_RUN", "--dry-run" },
	{ "PMRAID_WIPE_FORCE", "--force" },
	{ "PMRAID_RENAME_NEW_UUID", "--new-uuid" },
	{ "PMRAID_JOIN_FORCE", "--force" },
	{ "PMRAID_SCRUB_REPAIR", "'pmraid scrub --repair'" },
	{ "PMRAID_OPEN_ACCEPT_LOSS", "'pmraid recover --accept-loss'" },
	{ "PMRAID_BACKUP_SKIP_LOST", "--skip-lost" },
	{ "PMRAID_OPEN_SALVAGE", "'pmraid read --skip-lost'" },
	{ "PMRAID_PLACE_AS_GIVEN", "--placement as-given" },
	{ "PMRAID_PLACE_PER_NODE", "--placement per-node" },
	{ "PMRAID_PLACE_ACROSS_NODES", "--placement across-nodes" },
	{ "limit_bytes", "--limit" },
	{ "member_bytes", "--size" },
	{ "chunk_bytes", "--chunk" },
	{ "page_bytes", "--page-size" },
	{ "timeout_ms", "--timeout" },
};

void message_set_program(const char *name)
{
	program = name;
}

static void begin_message(void)
{
	progress_clear();
	fprintf(stderr, "%s: ", program);
}

void complain(const char *format, ...)
{
	char text[2 * PMRAID_PATH_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	begin_message();
	text_print(stderr, text, strlen(text));
	fputc('\n', stderr);
}

/* Only whole words are translated, so that a path which contains one stays as it is. */
static void print_word(const char *word, size_t len)
{
	size_t start = word[0] == '(';

	for (size_t i = 0; i < ARRAY_SIZE(translations); i++) {
		const struct translation *entry = &translations[i];
		size_t end = start + strlen(entry->library);

		if (!strncmp(word + start, entry->library, end - start) &&
		    end + strspn(word + end, ".,;:)") == len) {
			fprintf(stderr, "%.*s%s%.*s", (int)start, word, entry->tool,
				(int)(len - end), word + end);
			return;
		}
	}
	text_print(stderr, word, len);
}

void complain_library(void)
{
	const char *text = pmraid_errormsg();

	begin_message();
	while (*text) {
		size_t len = *text == ' ' ? 1 : strcspn(text, " ");

		print_word(text, len);
		text += len;
	}
	fputc('\n', stderr);
}

void complain_output(int error)
{
	if (error != EPIPE)
		complain("cannot write to standard output: %s", strerror(error));
}

void *must_have(void *allocated)
{
	if (!allocated) {
		complain("out of memory");
		exit(STATUS_FAILED);
	}
	return allocated;
}
