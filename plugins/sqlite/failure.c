/* SPDX-License-Identifier: BSD-3-Clause */
#include "failure.h"

#include <libpmraid.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[2 * PMRAID_MESSAGE_BYTES];

int failure(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	sqlite3_log(code, "pmraid: %s", message);
	return code;
}

int library_failure(int code)
{
	return failure(code, "%s", pmraid_errormsg());
}

const char *last_failure(void)
{
	return message;
}
