/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints results on standard output. */
#ifndef BENCH_REPORTER_H
#define BENCH_REPORTER_H

#include "backups.h"
#include "commits.h"
#include "growth.h"
#include "keys.h"
#include "overhead.h"
#include "recovery.h"

struct results {
	enum mode mode;
	struct trials trials;
	struct overhead overheads[2 * LAYOUT_COUNT];
	unsigned overhead_count;
};

struct reporter {
	void (*speed)(const struct run *run, const struct results *results);
	/* The whole report of --recovery. */
	void (*recovery)(const struct run *run, const struct recovery_result *results,
			 unsigned count);
	/* The whole report of --backup. */
	void (*backups)(const struct run *run, const struct backup_result *results, unsigned count);
	/* The whole report of --grow. */
	void (*growth)(const struct run *run, const struct volume_facts *volume,
		       const struct growth_result *results, unsigned count);
	/* The whole report of --sqlite. */
	void (*commits)(const struct run *run, const struct commit_results *results);
	/* The whole report of --rocksdb. */
	void (*keys)(const struct run *run, const struct key_results *results);
};

extern const struct reporter reporter_table;
extern const struct reporter reporter_json;

#endif
