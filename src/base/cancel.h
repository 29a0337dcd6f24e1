/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping pthread_cancel() from ending a thread that holds a lock or is halfway through a write. */
#ifndef BASE_CANCEL_H
#define BASE_CANCEL_H

#include <pthread.h>

static inline int cancel_disable(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancel_restore(const int *state)
{
	int ours;

	pthread_setcancelstate(*state, &ours);
}

/*
 * A request to cancel the thread stays pending until the end of the enclosing block.
 *
 * Most public calls get this from ENTER_LIBRARY(). Reads and writes do not, so that mapped members
 * pay nothing. Instead, each function by which they reach a system call starts with it.
 */
#define DEFER_CANCELLATION()                                                                       \
	const int cancel_state __attribute__((cleanup(cancel_restore), unused)) = cancel_disable()

#endif
