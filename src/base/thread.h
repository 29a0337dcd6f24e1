/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting a thread of the library's own. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/bits.h"

/*
 * pthread_create(), for a thread that blocks the program's signals, and takes only those of its own
 * faults.
 */
static inline int thread_start(pthread_t *thread, const pthread_attr_t *attributes,
			       void *(*run)(void *arg), void *arg)
{
	static const int faults[] = { SIGBUS, SIGSEGV, SIGILL, SIGFPE };
	sigset_t blocked;
	sigset_t saved;
	int rc;

	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);
	rc = pthread_create(thread, attributes, run, arg);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return rc;
}

#endif
