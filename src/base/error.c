/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <errno.h>
#include <libpmraid.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[ERROR_BYTES];

void set_error(const char *format, ...)
{
	char text[ERROR_BYTES];
	int saved = errno;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, strlen(text) + 1);
	errno = saved;
}

const char *error_text(int code)
{
	static _Thread_local char text[64];

	return strerror_r(abs(code), text, sizeof(text));
}

const char *pmraid_errormsg(void)
{
	return message;
}
