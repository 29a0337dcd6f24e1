/* SPDX-License-Identifier: BSD-3-Clause */
/* Times libpmraid and a peer in alternating rounds, and checks what they stored. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include <sys/param.h>

#include "library.h"
#include "machine.h"
#include "pass.h"

#define MAX_ROUNDS 999
#define MAX_TURNS 16

enum side {
	SIDE_OURS,
	SIDE_PEER,
	SIDE_BASELINE, /* another build of libpmraid, if the run has one */
	SIDE_COUNT
};

/* What is the same for every trial. */
struct run {
	struct machine machine;
	struct volume_facts volume; /* known once a trial has run */
	struct named_members named;
	uint64_t working_set_bytes;
	const struct library *baseline; /* or NULL */
	unsigned rounds, processes;
	bool tcp; /* the server of --remote is on loopback, not on a Unix socket */
};

/* One figure over all rounds, or over the medians of several processes. */
struct summary {
	double median, min, max;
	double spread; /* (max - min) / median */
};

struct side_result {
	struct summary bytes_per_second;
	struct summary gain;	/* over the trial's base_threads, if it has them */
	double p50_ns, p999_ns; /* 0 for a rebuild or a scrub */
	/* Only --latency measures these two. */
	double longest_ns, neighbour_bytes_per_second;
};

/* Where the writer of --latency writes, and what a second thread does meanwhile. */
struct company {
	uint64_t span_bytes;	  /* both keep to so much of the working set */
	unsigned neighbour_batch; /* extents in each of its calls; 0: there is no second thread */
};

/* What a trial is there to show. */
enum topic {
	TOPIC_SPEED,
	TOPIC_BATCH_SIZE,
	TOPIC_LATENCY
};

/* One case against one peer. */
struct trial {
	char name[80];
	enum topic topic;
	struct layout layout;
	struct workload workload;
	struct company company;
	const struct subject_ops *peer;
	uint64_t working_set_bytes;
	unsigned threads;
	unsigned base_threads;	 /* unless 0, the ratio is of the two sides' gains from this many */
	double target;		 /* 0: none */
	unsigned turns;		 /* that each side has in a round; 0: one */
	size_t clocked_requests; /* how many the latencies come from; 0: those of a round */

	bool measured; /* false unless trial_can_run() */
	struct side_result sides[SIDE_COUNT];
	struct summary ratio;	       /* ours over the peer's, round by round */
	struct summary baseline_ratio; /* ours over the baseline's, likewise */
	double stored_bytes, fences;   /* of one of our writes; 0 if there were none */
	uint64_t checked_bytes;	       /* read back and compared, on each side */
};

struct trials {
	struct trial *list;
	unsigned count;
};

static inline bool run_outgrows_cache(const struct run *run)
{
	return run->working_set_bytes >= WORKING_SET_CACHES * run->machine.cache_bytes;
}

static inline unsigned run_sides(const struct run *run)
{
	return run->baseline ? SIDE_COUNT : SIDE_BASELINE;
}

/* The smallest working set for a trial. It must hold all of a batch, whose requests are distinct.
 */
static inline uint64_t trial_least_bytes(const struct trial *trial)
{
	return MAX(trial->workload.batch * trial->workload.request_bytes,
		   trial->workload.least_span_bytes);
}

/* How much of the working set its requests range over. */
static inline uint64_t trial_span_bytes(const struct trial *trial)
{
	uint64_t most = trial->workload.most_span_bytes;

	return most ? MIN(most, trial->working_set_bytes) : trial->working_set_bytes;
}

/* A baseline that cannot make a trial's map sits it out. */
static inline bool trial_has_baseline(const struct run *run, const struct trial *trial)
{
	return run->baseline && !(trial->workload.access && run->baseline->lacks_maps);
}

static inline bool trial_is_repair(const struct trial *trial)
{
	enum operation operation = trial->workload.operation;

	return operation == OPERATION_REBUILD || operation == OPERATION_SCRUB ||
	       operation == OPERATION_RESYNC;
}

static inline bool trial_can_run(const struct trial *trial)
{
	return trial->peer->open && trial_least_bytes(trial) <= trial->working_set_bytes;
}

static inline double trial_ns_per_request(const struct trial *trial, enum side side)
{
	return 1e9 * (double)trial->workload.request_bytes /
	       trial->sides[side].bytes_per_second.median;
}

static inline bool trial_met(const struct trial *trial)
{
	return trial->measured && trial->ratio.median >= trial->target;
}

/* Sorts @values. */
struct summary summarise(double *values, unsigned count);
struct summary summarise_ratios(const double *ours, const double *theirs, unsigned rounds);

/* Which of @count sides takes a @turn. Over the rounds, they go in every order. */
unsigned side_at(unsigned turn, unsigned round, unsigned count);

struct subject_setup trial_setup(const struct run *run, const struct trial *trial);

/* Writes random data all over a new subject. Both return 0, or -1 after printing why. */
int subject_fill(const struct subject *subject, uint64_t working_set_bytes);
/* Measures one case on subjects that are open and filled, and leaves them fit for the next. */
int trial_run(const struct run *run, struct trial *trial, const struct subject sides[SIDE_COUNT]);

#endif
