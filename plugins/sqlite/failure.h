/* SPDX-License-Identifier: BSD-3-Clause */
/* SQLite passes on only a code, so the cause goes to its log and to pmraid_errormsg() in SQL. */
#ifndef SQLITE_FAILURE_H
#define SQLITE_FAILURE_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

/* Return: `code`. */
__attribute__((format(printf, 2, 3))) int failure(int code, const char *format, ...);

/* failure(), for one that goes to the log only if log_last_failure() follows. */
__attribute__((format(printf, 2, 3))) int unlogged_failure(int code, const char *format, ...);
void log_last_failure(int code);

/* Goes only to the log, as SQLITE_WARNING. */
__attribute__((format(printf, 1, 2))) void warning(const char *format, ...);

/* Records a failure with the library's message. */
int library_failure(int code);

/* The message of this thread's last failure; empty if there was none. */
const char *last_failure(void);

#endif
