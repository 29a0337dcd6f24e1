/* SPDX-License-Identifier: BSD-3-Clause */
/* Times SQLite's commits on a volume, beside those of its default VFS on the same medium. */
#ifndef BENCH_COMMITS_H
#define BENCH_COMMITS_H

#include "benchmark.h"
#include "connections.h"

#define ROW_BYTES 1000

enum store {
	STORE_PMRAID,
	STORE_JOURNAL, /* the default VFS, with its rollback journal */
	STORE_WAL,     /* the default VFS, in WAL mode */
	STORE_COUNT
};

/* How the pmraid VFS made its commits. */
struct commit_paths {
	uint64_t atomic, journal;
};

struct commit_result {
	struct layout layout;
	unsigned rows;	  /* changed by each transaction */
	unsigned commits; /* in a round */
	struct summary commits_per_second[STORE_COUNT];
	struct summary ratios[STORE_COUNT]; /* ours over that store's, round by round */
	struct commit_paths paths;
	uint64_t checked_rows; /* read back and compared, in each store */
};

/* Each level, and page strips on the three with parity. */
#define COMMIT_VOLUMES (LAYOUT_COUNT + 3)

struct commit_results {
	const char *sqlite_version;
	struct commit_result list[2 * COMMIT_VOLUMES];
	unsigned count;
	struct connection_result connections[COMMIT_VOLUMES];
	unsigned connection_count;
};

/* Return: 0, or -1 after printing why. */
int commits_run(const struct benchmark *benchmark);

#endif
