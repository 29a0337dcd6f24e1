/* SPDX-License-Identifier: BSD-3-Clause */
/* The log is standard error. A queue's thread must not write to it: see failures.h. */
#include "blockdev/log.h"

#include <libpmraid.h>

#include <stdarg.h>
#include <stdio.h>

#include "cli/message.h"

__attribute__((format(printf, 1, 0))) static void log_line(const char *format, va_list args)
{
	char text[PMRAID_PATH_BYTES + PMRAID_MESSAGE_BYTES];

	vsnprintf(text, sizeof(text), format, args);
	flockfile(stderr);
	complain("%s", text);
	funlockfile(stderr);
}

void log_trouble(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(format, args);
	va_end(args);
}

void log_routine(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(format, args);
	va_end(args);
}
