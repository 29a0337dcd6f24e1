/* SPDX-License-Identifier: BSD-3-Clause */
/* Times libpmraid and a peer in alternating rounds, and checks what they stored. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "machine.h"
#include "pass.h"

#define MAX_ROUNDS 999

enum side {
	SIDE_OURS,
	SIDE_PEER,
	SIDE_COUNT
};

/* What is the same for every trial. */
struct run {
	struct machine machine;
	struct volume_facts volume; /* known once a trial has run */
	struct named_members named;
	uint64_t working_set_bytes;
	unsigned rounds;
	bool tcp; /* the server of --remote is on loopback, not on a Unix socket */
};

/* One figure over all rounds. */
struct summary {
	double median, min, max;
	double spread; /* (max - min) / median */
};

struct side_result {
	struct summary bytes_per_second;
	struct summary gain;	/* over the trial's base_threads, if it has them */
	double p50_ns, p999_ns; /* 0 for a rebuild or a scrub */
};

/* One case against one peer. */
struct trial {
	char name[80];
	struct layout layout;
	struct workload workload;
	const struct subject_ops *peer;
	uint64_t working_set_bytes;
	unsigned threads;
	unsigned base_threads; /* unless 0, the ratio is of the two sides' gains from this many */
	double target;	       /* 0: none */

	bool measured; /* false if the peer was not built in */
	struct side_result sides[SIDE_COUNT];
	struct summary ratio;	     /* ours over the peer's, round by round */
	double stored_bytes, fences; /* of one of our writes; 0 if there were none */
	uint64_t checked_bytes;	     /* read back and compared, on each side */
};

struct trials {
	struct trial *list;
	unsigned count;
};

static inline bool run_outgrows_cache(const struct run *run)
{
	return run->working_set_bytes >= WORKING_SET_CACHES * run->machine.cache_bytes;
}

static inline bool trial_met(const struct trial *trial)
{
	return trial->measured && trial->ratio.median >= trial->target;
}

/* Sorts @values. */
struct summary summarise(double *values, unsigned count);

struct subject_setup trial_setup(const struct run *run, const struct trial *trial);

/* Return: 0, or -1 after printing why. */
int trials_run(struct run *run, const struct trials *trials);
/* trials_run() on subjects that the caller opens and closes. */
int trials_run_on(struct run *run, const struct trials *trials,
		  const struct subject sides[SIDE_COUNT]);

#endif
