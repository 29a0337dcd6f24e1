/* SPDX-License-Identifier: BSD-3-Clause */
#include "failure.h"

#include <libpmraid.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LINE_BYTES 190

static _Thread_local char message[2 * PMRAID_MESSAGE_BYTES];

/* SQLite cuts a line of its log at about 200 bytes, and the remedy comes last. */
static void log_in_lines(int code, const char *text)
{
	while (*text) {
		size_t len = strnlen(text, LINE_BYTES);
		const char *space = text[len] ? memrchr(text, ' ', len) : NULL;

		if (space)
			len = (size_t)(space - text);
		sqlite3_log(code, "pmraid: %.*s", (int)len, text);
		text += len + (space != NULL);
	}
}

int failure(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	log_in_lines(code, message);
	return code;
}

int unlogged_failure(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return code;
}

void log_last_failure(int code)
{
	log_in_lines(code, message);
}

void warning(const char *format, ...)
{
	char text[PMRAID_MESSAGE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log_in_lines(SQLITE_WARNING, text);
}

int library_failure(int code)
{
	return failure(code, "%s", pmraid_errormsg());
}

const char *last_failure(void)
{
	return message;
}
