/* SPDX-License-Identifier: BSD-3-Clause */
/* Times the subjects in alternating rounds, and checks what they stored. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "machine.h"
#include "subject.h"
#include "workload.h"

#define MAX_ROUNDS 999

enum subject_id {
	SUBJECT_RAW,
	SUBJECT_PMRAID,
	SUBJECT_COUNT
};

extern const struct subject_ops *const subjects[SUBJECT_COUNT];

/* What is the same for every level. */
struct run {
	struct machine machine;
	uint64_t working_set_bytes;
	unsigned rounds;
};

/* One figure over all rounds. */
struct summary {
	double median, min, max;
	double spread; /* (max - min) / median */
};

struct case_result {
	const struct workload *workload;
	struct summary bytes_per_second[SUBJECT_COUNT];
	struct summary
		ratio[SUBJECT_COUNT]; /* pmraid's speed over this subject's, round by round */
	uint64_t checked_bytes;	      /* read back and compared, on each subject */
};

struct level_result {
	const struct layout *layout;
	struct volume_facts volume;
	struct case_result cases[WORKLOAD_COUNT];
};

static inline bool run_outgrows_cache(const struct run *run)
{
	return run->working_set_bytes >= WORKING_SET_CACHES * run->machine.cache_bytes;
}

/* Sorts @values. */
struct summary summarise(double *values, unsigned count);

/* The space that run_level() takes on the medium. */
uint64_t run_footprint_bytes(const struct run *run, const struct layout *layout);

/* Runs every workload. Return: 0, or -1 after printing why. */
int run_level(const struct run *run, const struct layout *layout, struct level_result *result);

#endif
