/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The blocks of heap that a thread gets at its first use of each, and keeps until it ends. They are
 * too large for its stack or for static TLS. Only the pages that are used take DRAM.
 */
#ifndef BASE_THREAD_HEAP_H
#define BASE_THREAD_HEAP_H

#include "base/bits.h"

/* Each is aligned to 4 KiB. It is NULL until it is reserved, and again once the thread is ending.
 */
struct thread_heap {
	char *scratch; /* group/scratch.h */
	char *staging; /* io/staging.h */
	char *flushes; /* map/flushes.h */
};

extern _Thread_local struct thread_heap thread_heap STATIC_TLS;

bool thread_heap_allocate(char **block, size_t bytes);

/* Fills in a member of `thread_heap`, unless that is done. Return: false if there is no memory. */
static inline bool thread_heap_reserve(char **block, size_t bytes)
{
	return likely(*block) || thread_heap_allocate(block, bytes);
}

#endif
