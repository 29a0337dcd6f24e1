/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the user's program for each event, in order, without ever making the monitor wait. */
#ifndef CLI_HOOK_H
#define CLI_HOOK_H

#include <stdbool.h>

#include "notice.h"

/* Complains and returns false if @program cannot be run. Without this call the rest do nothing. */
bool hook_set(const char *program);

void hook_queue(const struct notice *notice);

/* Collects runs that have ended and starts the next. Returns whether to call again soon. */
bool hook_advance(void);

/* Gives the events that are still queued a few seconds, and complains of any that are left. */
void hook_finish(void);

#endif
