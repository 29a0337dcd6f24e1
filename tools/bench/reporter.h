/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints results on standard output. */
#ifndef BENCH_REPORTER_H
#define BENCH_REPORTER_H

#include "recovery.h"

/* Each call gets all the @count levels that have run so far. */
struct reporter {
	/* After each level; may be NULL. */
	void (*progress)(const struct run *run, const struct level_result *results, unsigned count);
	void (*finish)(const struct run *run, const struct level_result *results, unsigned count);
	/* The whole report of --recovery. */
	void (*recovery)(const struct run *run, const struct recovery_result *results,
			 unsigned count);
};

extern const struct reporter reporter_table;
extern const struct reporter reporter_json;

#endif
