/* SPDX-License-Identifier: BSD-3-Clause */
/* Making the public calls on a thread that is in some unusual state. */
#ifndef API_EVERY_CALL_H
#define API_EVERY_CALL_H

#include "model.h"

/* What is done just before and just after a call. */
struct bracket {
	void (*before)(void);
	void (*after)(const char *call);
};

/*
 * Makes each call that may need a system call, except I/O and maps. The fixture is an open mirror.
 */
void make_every_call(struct fixture *fix, const struct bracket *bracket);

/*
 * Runs @body in a child process, on a thread with a request to cancel it pending. The request can
 * take effect only within CANCELLABLE(). The test fails if it does, or if the request gets lost.
 */
void run_with_cancel_pending(void (*body)(void *arg), void *arg);

#define CANCELLABLE(statement)                                                                     \
	do {                                                                                       \
		allow_cancel();                                                                    \
		statement;                                                                         \
		forbid_cancel(#statement);                                                         \
	} while (0)
void allow_cancel(void);
void forbid_cancel(const char *call);

/* Reads, and writes of each kind, within CANCELLABLE(). They cover the volume's first 256 KiB. */
void cancellable_io(struct fixture *fix);

#endif
