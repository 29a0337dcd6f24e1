/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/thread_heap.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local struct thread_heap thread_heap STATIC_TLS;

static pthread_key_t at_thread_exit;
static bool has_key;

/* A call from a later destructor allocates again, and so has this one run again. */
static void release(void *unused)
{
	(void)unused;
	free(thread_heap.scratch);
	free(thread_heap.staging);
	free(thread_heap.flushes);
	thread_heap = (struct thread_heap){ NULL, NULL, NULL };
}

static __attribute__((constructor)) void make_key(void)
{
	has_key = !pthread_key_create(&at_thread_exit, release);
}

bool thread_heap_allocate(char **block, size_t bytes)
{
	if (!has_key || !pthread_setspecific(at_thread_exit, &thread_heap))
		*block = aligned_alloc(4 * KIB, round_up(bytes, 4 * KIB));
	return *block;
}
