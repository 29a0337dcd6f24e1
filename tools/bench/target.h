/* SPDX-License-Identifier: BSD-3-Clause */
/* A row in the tables of --targets. */
#ifndef BENCH_TARGET_H
#define BENCH_TARGET_H

#include "benchmark.h"

#define EVERY_LEVEL (~0U)
#define LEVEL(name) LEVEL_BIT(PMRAID_LEVEL_##name)
#define ROW_BYTES (256 * KIB)

#define BATCH 16

/* A round of a target is a sample of the working set, so that all of them fit in a few minutes. */
#define ROUND_BYTES (32 * MIB)

#define READS(...) { .operation = OPERATION_READ, .request_bytes = __VA_ARGS__ }
#define WRITES(...) { .operation = OPERATION_WRITE, .request_bytes = __VA_ARGS__ }

struct target {
	unsigned levels;
	const char *name;
	struct workload workload;
	const struct subject_ops *peer;
	double ratio; /* 0: shown without a target */
};

/* With these chunks a map of parity keeps huge pages. */
#define HUGE_CHUNK_BYTES (2 * MIB)

/* The cases that go through a map: on the usual volumes, and on those with such chunks. */
extern const struct target map_targets[], huge_chunk_targets[];
extern const size_t map_target_count, huge_chunk_target_count;

#endif
