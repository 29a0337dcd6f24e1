/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The scratch of a thread that writes to parity, or with checksums. A round keeps its records and
 * new bytes there between its two fences. It is at `thread_heap.scratch`.
 */
#ifndef GROUP_SCRATCH_H
#define GROUP_SCRATCH_H

#include "base/thread_heap.h"

#define SCRATCH_BYTES (204 * KIB)

/* Gives the calling thread its scratch, until it ends. Return: false if there is no memory. */
static inline bool scratch_reserve(void)
{
	return thread_heap_reserve(&thread_heap.scratch, SCRATCH_BYTES);
}

#endif
