/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The scratch of a thread that writes to parity, or with checksums. A round keeps its records and
 * new bytes there between its two fences, and that is too much for the caller's stack. Only the
 * pages that are used take DRAM.
 */
#ifndef GROUP_SCRATCH_H
#define GROUP_SCRATCH_H

#include "base/bits.h"

#define SCRATCH_BYTES (204 * KIB)

/* Aligned to a page. NULL until scratch_reserve(), and again once the thread is ending. */
extern _Thread_local char *thread_scratch STATIC_TLS;

bool scratch_allocate(void);

/* Gives the calling thread its scratch, until it ends. Return: false if there is no memory. */
static inline bool scratch_reserve(void)
{
	return likely(thread_scratch) || scratch_allocate();
}

#endif
