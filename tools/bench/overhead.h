/* SPDX-License-Identifier: BSD-3-Clause */
/* What a volume costs just by being open: time, and the library's own DRAM. */
#ifndef BENCH_OVERHEAD_H
#define BENCH_OVERHEAD_H

#include "runner.h"

#define VOLUME_DRAM_LIMIT_BYTES (16 * MIB)
#define THREAD_DRAM_LIMIT_BYTES (256 * KIB)

struct overhead {
	enum pmraid_level level;
	uint64_t size_bytes;
	struct summary open_ns;
	/* Growth of anonymous resident memory, which leaves out page tables and the members. */
	uint64_t volume_dram_bytes, thread_dram_bytes;
	unsigned batch;		   /* extents in the largest batch that fits the working set */
	uint64_t batch_dram_bytes; /* of a thread with that batch */
};

static inline bool overhead_met(const struct overhead *overhead)
{
	return overhead->volume_dram_bytes < VOLUME_DRAM_LIMIT_BYTES &&
	       overhead->thread_dram_bytes < THREAD_DRAM_LIMIT_BYTES &&
	       overhead->batch_dram_bytes < THREAD_DRAM_LIMIT_BYTES;
}

/* For a volume like that of @trial. Return: 0, or -1 after printing why. */
int overhead_measure(const struct run *run, const struct trial *trial, struct overhead *overhead);

#endif
