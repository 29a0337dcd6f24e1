/* SPDX-License-Identifier: BSD-3-Clause */
/* nbdkit's log has only errors and debugging. */
#include "blockdev/log.h"

#include <nbdkit-plugin.h>

#include <stdarg.h>

void log_trouble(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	nbdkit_verror(format, args);
	va_end(args);
}

void log_routine(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	nbdkit_vdebug(format, args);
	va_end(args);
}
