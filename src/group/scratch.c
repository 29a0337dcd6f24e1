/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/scratch.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local char *thread_scratch STATIC_TLS;

static pthread_key_t at_thread_exit;
static bool has_key;

/* A write from a later destructor allocates again, and so has this one run again. */
static void release(void *unused)
{
	(void)unused;
	free(thread_scratch);
	thread_scratch = NULL;
}

static __attribute__((constructor)) void make_key(void)
{
	has_key = !pthread_key_create(&at_thread_exit, release);
}

bool scratch_allocate(void)
{
	thread_scratch = aligned_alloc(4 * KIB, SCRATCH_BYTES);
	if (thread_scratch && has_key && pthread_setspecific(at_thread_exit, thread_scratch))
		release(NULL);
	return thread_scratch;
}
