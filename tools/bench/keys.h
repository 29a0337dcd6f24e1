/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Times RocksDB's writes and reads on a volume, beside its default file system on the same medium.
 */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "benchmark.h"
#include "db_bench.h"
#include "runner.h"

enum key_case {
	KEYS_SYNCED,
	KEYS_FILL,
	KEYS_READ,
	KEY_CASES
};

struct key_result {
	struct layout layout;
	const char *name;
	uint64_t operations;	      /* in a round */
	struct summary per_second[2]; /* SIDE_OURS and SIDE_PEER */
	struct summary ratio;	      /* ours over the peer's, round by round */
	double target;		      /* 0: none */
};

struct key_results {
	char rocksdb_version[16];
	uint64_t memtable_bytes;
	struct key_result list[KEY_CASES * LAYOUT_COUNT];
	unsigned count;
};

static inline bool key_result_met(const struct key_result *result)
{
	return result->ratio.median >= result->target;
}

/* Return: 0, or -1 after printing why. */
int keys_run(const struct benchmark *benchmark);

#endif
