/* SPDX-License-Identifier: BSD-3-Clause */
/* An event as the monitor passes it on: one of the library's, or a change that it saw itself. */
#ifndef CLI_NOTICE_H
#define CLI_NOTICE_H

#include <libpmraid.h>
#include <stdbool.h>

struct notice {
	const char *name;
	const char *uuid;
	const struct pmraid_event *event; /* its type is not used */
};

/* Prints one line and flushes it. Complains and returns false if that fails. */
bool notice_print(const struct notice *notice, bool json);

#endif
