/* SPDX-License-Identifier: BSD-3-Clause */
/* Defers SIGINT, SIGTERM and SIGHUP until a command has tidied up. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <stdbool.h>

void interrupt_defer(void);
bool interrupted(void);

/* Waits until a read of @fd will not block. False if a signal came first. */
bool interrupt_wait_readable(int fd);

/* Waits likewise, for at most @timeout_ms unless that is negative. A negative @fd only waits. */
bool interrupt_poll(int fd, int timeout_ms);

/*
 * For a server, in place of the above, before it makes any thread. Returns a descriptor that is
 * readable once one of the signals has come, or -1 with errno set.
 */
int interrupt_descriptor(void);

/* Dies of the signal that was deferred, if any, so that a calling script stops too. */
void interrupt_deliver(void);

#endif
