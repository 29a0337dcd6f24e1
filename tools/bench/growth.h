/* SPDX-License-Identifier: BSD-3-Clause */
/* Times a grow and an attach beside a raw copy of the same bytes, and a create beside a serial one.
 */
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "benchmark.h"
#include "runner.h"

struct growth_result {
	const char *name, *peer;
	double target;	/* 0 if it has none */
	uint64_t bytes; /* that each side stores */
	struct summary bytes_per_second, ratio;
	uint64_t dram_bytes; /* the most that the process had gained half way */
};

/* Return: 0, or -1 after printing why. */
int growth_run(const struct benchmark *benchmark);

#endif
