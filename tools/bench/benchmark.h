/* SPDX-License-Identifier: BSD-3-Clause */
/* A whole run: sizes it for the machine, then runs and reports each level. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include <stdbool.h>
#include <stdint.h>

#define LEVEL_BIT(level) (1U << (level))

struct benchmark {
	unsigned levels; /* mask of LEVEL_BIT() */
	const char *dir;
	uint64_t working_set_bytes; /* 0: chosen from the size of the cache */
	uint64_t volume_bytes;	    /* for recovery; 0: 1 GiB, then 10 GiB */
	unsigned rounds;
	bool json;
};

/* Return: 0, or -1 after printing why. */
int benchmark_run(const struct benchmark *benchmark);

#endif
