/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting cache misses and page walks early, so that they overlap. */
#ifndef GROUP_PREFETCH_H
#define GROUP_PREFETCH_H

#include "base/bits.h"
#include "cpu/kernel.h"

/* Without the empty statement, gcc drops a call of a function that does nothing but prefetch. */
static inline void prefetch_line(const char *line)
{
	__builtin_prefetch(line);
	__asm__ volatile("");
}

/* Enough lines to fill the CPU's queue of misses; its own prefetcher takes over from there. */
#define PREFETCH_BYTES 512
/* For each of the many ranges of a round. */
#define BATCH_PREFETCH_BYTES 256

static inline void prefetch_start(const char *from, size_t len)
{
	for (size_t at = 0; at < min64(len, PREFETCH_BYTES); at += LINE_BYTES)
		prefetch_line(from + at);
}

/*
 * The line to prefetch for the sake of the page walk alone, before a store to `address`. It is in
 * the other half of the page, since a streamed store is slower to a line that is in the cache.
 */
static inline const char *same_page(const char *address)
{
	return (uintptr_t)address & 2 * KIB ? address - 2 * KIB : address + 2 * KIB;
}

/*
 * Prefetches that are collected and then made together. One that has to walk the page tables holds
 * up the instructions behind it, so the walks overlap only if nothing comes between them.
 */
struct burst {
	unsigned count;
	const char *lines[96]; /* data, P and Q for each piece of a round */
};

static inline void burst_add(struct burst *burst, const char *line)
{
	if (burst->count < COUNT_OF(burst->lines))
		burst->lines[burst->count++] = line;
}

static inline void burst_fire(const struct burst *burst)
{
	for (unsigned i = 0; i < burst->count; i++)
		prefetch_line(burst->lines[i]);
}

#endif
