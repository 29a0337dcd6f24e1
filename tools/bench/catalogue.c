// SPDX-License-Identifier: BSD-3-Clause
#include "catalogue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/names.h"
#include "latency.h"
#include "remote.h"
#include "target.h"

#define RECORDS 32
#define RECORD_BYTES 300

#define MOST_ROUND_REQUESTS 16384
/* The 99.9th percentile needs more samples than one such round has. */
#define CLOCKED_ROUNDS 4

static const struct target targets[] = {
	{ LEVEL(0) | LEVEL(LINEAR), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0.9 },
	{ EVERY_LEVEL, "4 KiB read", READS(4 * KIB), &subject_raw, 0.93 },
	{ EVERY_LEVEL, "batch of 4 KiB reads", READS(4 * KIB, .batch = BATCH), &subject_raw, 1.3 },
	{ LEVEL(0), "batch of 256 B writes", WRITES(256, .batch = BATCH), &subject_raw, 1.3 },
	{ LEVEL(0), "atomic 4 KiB write", WRITES(4 * KIB, .flags = PMRAID_WRITE_ATOMIC),
	  &subject_pmemblk, 1 },

	{ LEVEL(1), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0 },
	{ LEVEL(1), "256 B write", WRITES(256), &subject_pmemobj, 0.85 },
	{ LEVEL(1), "1 KiB write", WRITES(KIB), &subject_pmemobj, 0 },
	{ LEVEL(1), "4 KiB write", WRITES(4 * KIB), &subject_pmemobj, 1 },
	{ LEVEL(1), "16 KiB write", WRITES(16 * KIB), &subject_pmemobj, 1 },
	{ LEVEL(1), "64 KiB write", WRITES(64 * KIB), &subject_pmemobj, 1 },
	{ LEVEL(1), "batch of 256 B writes", WRITES(256, .batch = BATCH), &subject_pmemobj, 1.3 },
	{ LEVEL(1), "atomic 4 KiB write", WRITES(4 * KIB, .flags = PMRAID_WRITE_ATOMIC),
	  &subject_pmemobj, 2.2 },
	{ LEVEL(1), "batch of 4 KiB, each atomic",
	  WRITES(4 * KIB, .batch = BATCH, .flags = PMRAID_WRITE_ATOMIC_EACH), &subject_pmemobj, 0 },

	{ LEVEL(5), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0.23 },
	{ LEVEL(5), "batch of 4 KiB writes", WRITES(4 * KIB, .batch = BATCH), &subject_raw, 0.26 },
	{ LEVEL(5), "batch of 256 B writes", WRITES(256, .batch = BATCH), &subject_raw, 0.48 },
	{ LEVEL(5), "full row, fresh", WRITES(ROW_BYTES, .flags = PMRAID_WRITE_FRESH), &subject_raw,
	  0.7 },
	{ LEVEL(5), "full row, default", WRITES(ROW_BYTES), &subject_raw, 0.28 },
	{ LEVEL(5), "4 KiB write", WRITES(4 * KIB), &subject_isal, 0.9 },
	/* Only a fifth of the requests are for the lost member, and the others are dropped. */
	{ LEVEL(5),
	  "degraded 4 KiB read",
	  { .operation = OPERATION_DEGRADED_READ,
	    .request_bytes = 4 * KIB,
	    .round_requests = 5 * ROUND_BYTES / (4 * KIB) },
	  &subject_isal,
	  0.9 },
	{ LEVEL(5),
	  "rebuild",
	  { .operation = OPERATION_REBUILD, .request_bytes = ROW_BYTES },
	  &subject_isal,
	  0.8 },
	{ LEVEL(5),
	  "scrub",
	  { .operation = OPERATION_SCRUB, .request_bytes = ROW_BYTES },
	  &subject_isal,
	  0.8 },
	{ LEVEL(6), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0.14 },

	{ LEVEL(1) | LEVEL(5), "batch of 4 KiB, each atomic",
	  WRITES(4 * KIB, .batch = BATCH, .flags = PMRAID_WRITE_ATOMIC_EACH), &subject_raw, 0 },
	{ LEVEL(1) | LEVEL(5), "32 adjacent 300 B records",
	  WRITES(RECORDS *RECORD_BYTES, .records = RECORDS, .round_requests = 1024),
	  &subject_one_write, 0 },
};

/* Here the ratio is of what each side gains from a second thread. */
static const struct target gain_targets[] = {
	{ EVERY_LEVEL, "gain from 1 to 2 threads", WRITES(4 * KIB), &subject_raw, 0.9 },
	{ EVERY_LEVEL, "gain from 1 to 2 threads, batches", WRITES(4 * KIB, .batch = BATCH),
	  &subject_raw, 0.9 },
};

#define PAGE (4 * KIB)
#define ATOMIC(...) WRITES(__VA_ARGS__, .flags = PMRAID_WRITE_ATOMIC)
#define FRESH(...) WRITES(__VA_ARGS__, .flags = PMRAID_WRITE_FRESH)

static const struct strips_target {
	uint64_t page_bytes;
	unsigned members; /* 0: as is usual for the level */
	struct target target;
} strips_targets[] = {
	{ PAGE, 0, { LEVEL(5), "plain page", WRITES(PAGE), &subject_raw, 0.35 } },
	{ PAGE, 0, { LEVEL(5), "plain page", WRITES(PAGE), &subject_isal, 1 } },
	{ PAGE, 0, { LEVEL(5), "atomic page", ATOMIC(PAGE), &subject_raw, 0.35 } },
	{ PAGE, 0, { LEVEL(5), "atomic page", ATOMIC(PAGE), &subject_isal, 1 } },
	{ PAGE, 0, { LEVEL(5), "fresh page", FRESH(PAGE), &subject_raw, 0.45 } },
	{ PAGE,
	  0,
	  { LEVEL(5), "batch of fresh pages", FRESH(PAGE, .batch = BATCH), &subject_raw, 0.52 } },
	{ PAGE,
	  0,
	  { LEVEL(5), "batch of pages, each atomic",
	    WRITES(PAGE, .batch = BATCH, .flags = PMRAID_WRITE_ATOMIC_EACH), &subject_raw, 0 } },
	{ PAGE, 0, { LEVEL(5), "256 B write", WRITES(256), &subject_raw, 0 } },
	{ PAGE, 0, { LEVEL(5), "page read", READS(PAGE), &subject_raw, 0.88 } },
	{ PAGE,
	  0,
	  { LEVEL(5), "batch of page reads", READS(PAGE, .batch = BATCH), &subject_raw, 0 } },
	{ PAGE,
	  0,
	  { LEVEL(5),
	    "degraded page read",
	    { .operation = OPERATION_DEGRADED_READ, .request_bytes = PAGE },
	    &subject_raw,
	    0.7 } },
	{ PAGE, 0, { LEVEL(6), "atomic page", ATOMIC(PAGE), &subject_raw, 0.27 } },

	{ 8 * KIB, 0, { LEVEL(5), "atomic 8 KiB page", ATOMIC(8 * KIB), &subject_raw, 0 } },
	{ 8 * KIB, 0, { LEVEL(5), "8 KiB page read", READS(8 * KIB), &subject_raw, 0 } },
	{ 16 * KIB, 0, { LEVEL(5), "atomic 16 KiB page", ATOMIC(16 * KIB), &subject_raw, 0 } },
	{ 16 * KIB, 0, { LEVEL(5), "16 KiB page read", READS(16 * KIB), &subject_raw, 0 } },
	{ PAGE, 4, { LEVEL(5), "3+1, atomic page", ATOMIC(PAGE), &subject_raw, 0 } },
	{ PAGE, 4, { LEVEL(5), "3+1, page read", READS(PAGE), &subject_raw, 0 } },
	{ PAGE, 10, { LEVEL(6), "8+2, atomic page", ATOMIC(PAGE), &subject_raw, 0 } },
	{ PAGE, 10, { LEVEL(6), "8+2, page read", READS(PAGE), &subject_raw, 0 } },
};

static const struct target checksum_targets[] = {
	{ LEVEL(1), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0.42 },
	{ LEVEL(1), "4 KiB read", READS(4 * KIB), &subject_raw, 0.72 },
	{ LEVEL(1), "256 B write", WRITES(256), &subject_raw, 0 },
	{ LEVEL(1), "256 B read", READS(256), &subject_raw, 0 },
	{ LEVEL(1), "batch of 4 KiB writes", WRITES(4 * KIB, .batch = BATCH), &subject_raw, 0 },
	{ LEVEL(1), "batch of 4 KiB reads", READS(4 * KIB, .batch = BATCH), &subject_raw, 0 },

	{ LEVEL(5), "4 KiB write", WRITES(4 * KIB), &subject_raw, 0 },
	{ LEVEL(5), "4 KiB read", READS(4 * KIB), &subject_raw, 0 },
};

static const struct target checksum_strips_targets[] = {
	{ LEVEL(5), "atomic page", ATOMIC(PAGE), &subject_raw, 0.29 },
	{ LEVEL(5), "page read", READS(PAGE), &subject_raw, 0.6 },
	{ LEVEL(5), "256 B write", WRITES(256), &subject_raw, 0 },
	{ LEVEL(5), "256 B read", READS(256), &subject_raw, 0 },
	{ LEVEL(5), "batch of pages, each atomic",
	  WRITES(PAGE, .batch = BATCH, .flags = PMRAID_WRITE_ATOMIC_EACH), &subject_raw, 0 },
	{ LEVEL(5), "batch of page reads", READS(PAGE, .batch = BATCH), &subject_raw, 0 },
};

/* Short rounds, so that both sides meet the same load on the scheduler. */
#define REMOTE_ROUND_REQUESTS 2048

static const struct remote_case {
	const char *name;
	struct workload workload;
	unsigned threads;
	double ratio;
} remote_cases[] = {
	{ "4 KiB sequential write", { .request_bytes = 4 * KIB, .sequential = true }, 1, 0.8 },
	{ "64 KiB sequential write", { .request_bytes = 64 * KIB, .sequential = true }, 1, 0.8 },
	{ "4 KiB random write", { .request_bytes = 4 * KIB }, 1, 0.45 },
	{ "64 KiB random write", { .request_bytes = 64 * KIB }, 1, 0.45 },
	{ "batch of 16 x 4 KiB", { .request_bytes = 4 * KIB, .batch = BATCH }, 1, 0 },
	{ "atomic 4 KiB write", { .request_bytes = 4 * KIB, .flags = PMRAID_WRITE_ATOMIC }, 1, 0 },
	{ "4 KiB write, 4 threads", { .request_bytes = 4 * KIB }, REMOTE_THREADS, 0 },
};

#ifndef HAVE_LIBNBD
const struct subject_ops subject_nbd = { .name = "libnbd" };
#endif

struct listing {
	const struct benchmark *benchmark;
	struct trials trials;
};

static void add(struct listing *listing, struct trial trial, const char *name)
{
	const char *only = listing->benchmark->only;
	struct trials *trials = &listing->trials;
	char full[2 * sizeof(trial.name)];

	(void)snprintf(trial.name, sizeof(trial.name), "level %s%s%s, %s",
		       level_name(trial.layout.level), layout_suffix(&trial.layout),
		       trial.layout.checksums ? " checksums" : "", name);
	(void)snprintf(full, sizeof(full), "%s against %s", trial.name, trial.peer->name);
	if (!(listing->benchmark->levels & LEVEL_BIT(trial.layout.level)) ||
	    (only && !strcasestr(full, only)))
		return;
	trials->list = must_have(reallocarray(trials->list, trials->count + 1, sizeof(trial)));
	trials->list[trials->count++] = trial;
}

/*
 * On a busy machine a long turn loses the CPU more often than a short one, which would count
 * against the slower side. So turns are kept to about a millisecond, and redundant writes get the
 * most. Threads start anew for each turn, and a repair cannot be divided, so those have only one.
 */
static unsigned turns_for(const struct trial *trial)
{
	enum operation operation = trial->workload.operation;

	if (trial->threads > 1 || trial_is_repair(trial))
		return 1;
	if (operation == OPERATION_WRITE && trial->layout.members > trial->layout.data_members)
		return MAX_TURNS;
	return MAX_TURNS / 2;
}

/* @trial brings the volumes' page size and checksums, and any unusual member count or chunk. */
static void add_target(struct listing *listing, struct trial trial, const struct target *target)
{
	const struct layout asked = trial.layout;
	size_t requests = ROUND_BYTES / target->workload.request_bytes;

	if (requests > MOST_ROUND_REQUESTS)
		requests = MOST_ROUND_REQUESTS;
	trial.workload = target->workload;
	if (!trial.workload.round_requests)
		trial.workload.round_requests = requests;
	trial.clocked_requests = trial.workload.round_requests * CLOCKED_ROUNDS;
	trial.peer = target->peer;
	trial.target = target->ratio;
	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		trial.layout = layout_of(layouts[i].level, asked.members);
		trial.layout.page_bytes = asked.page_bytes;
		trial.layout.checksums = asked.checksums;
		if (asked.chunk_bytes)
			trial.layout.chunk_bytes = asked.chunk_bytes;
		trial.turns = turns_for(&trial);
		if (target->levels & LEVEL_BIT(layouts[i].level))
			add(listing, trial, target->name);
	}
}

/* Named members need only be enough for the usual volumes, so a wider one is then left out. */
static void add_strips(struct listing *listing, struct trial trial, const struct strips_target *c)
{
	unsigned named = listing->benchmark->named.count;

	trial.layout = (struct layout){ .members = c->members, .page_bytes = c->page_bytes };
	if (!named || named >= c->members)
		add_target(listing, trial, &c->target);
}

static void add_checksums(struct listing *listing, struct trial trial)
{
	trial.layout = (struct layout){ .checksums = true };
	for (size_t i = 0; i < ARRAY_SIZE(checksum_targets); i++)
		add_target(listing, trial, &checksum_targets[i]);
	trial.layout.page_bytes = PAGE;
	for (size_t i = 0; i < ARRAY_SIZE(checksum_strips_targets); i++)
		add_target(listing, trial, &checksum_strips_targets[i]);
}

static void add_maps(struct listing *listing, struct trial trial)
{
	for (size_t i = 0; i < map_target_count; i++)
		add_target(listing, trial, &map_targets[i]);
	trial.layout.chunk_bytes = HUGE_CHUNK_BYTES;
	for (size_t i = 0; i < huge_chunk_target_count; i++)
		add_target(listing, trial, &huge_chunk_targets[i]);
}

/* Takes the next digit of @index, in the base of the number of choices. */
static uint64_t pick(const struct choices *choices, unsigned *index)
{
	uint64_t value = choices->values[*index % choices->count];

	*index /= choices->count;
	return value;
}

static void add_sweep(struct listing *listing, struct trial trial)
{
	const struct benchmark *asked = listing->benchmark;
	struct workload *workload = &trial.workload;

	for (unsigned next = 0;; next++) {
		unsigned index = next;
		char name[64];

		trial.threads = (unsigned)pick(&asked->threads, &index);
		workload->flags = (unsigned)pick(&asked->flags, &index);
		workload->operation = (enum operation)pick(&asked->operations, &index);
		workload->sequential = pick(&asked->patterns, &index);
		workload->request_bytes = pick(&asked->sizes, &index);
		if (index)
			return;
		if (workload->operation == OPERATION_READ) {
			if (workload->flags != asked->flags.values[0])
				continue;
			workload->flags = 0;
		}
		(void)snprintf(name, sizeof(name), "%.12s %s%s%s%s",
			       size_short(workload->request_bytes).text,
			       workload->sequential ? "sequential " : "",
			       operation_name(workload->operation), workload->flags ? ", " : "",
			       workload->flags ? flags_name(workload->flags) : "");
		add(listing, trial, name);
	}
}

/* Whatever the batch, a round has the same number of extents. */
static void add_batch_sizes(struct listing *listing, struct trial trial)
{
	static const struct {
		const char *name;
		struct workload workload;
	} kinds[] = {
		{ "writes", WRITES(SCALE_EXTENT_BYTES) },
		{ "writes, each atomic",
		  WRITES(SCALE_EXTENT_BYTES, .flags = PMRAID_WRITE_ATOMIC_EACH) },
		{ "reads", READS(SCALE_EXTENT_BYTES) },
	};

	trial.topic = TOPIC_BATCH_SIZE;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		trial.workload = kinds[i].workload;
		trial.workload.round_requests = SCALE_MOST_EXTENTS;
		for (unsigned batch = SCALE_LEAST_EXTENTS; batch <= SCALE_MOST_EXTENTS;
		     batch *= SCALE_FACTOR) {
			char name[64];

			trial.workload.batch = batch;
			(void)snprintf(name, sizeof(name), "batch of %u %s", batch, kinds[i].name);
			add(listing, trial, name);
		}
	}
}

static void add_scale(struct listing *listing, struct trial trial)
{
	struct trial larger = trial, wider = trial, busier = trial;

	larger.working_set_bytes *= SCALE_FACTOR;
	wider.layout = layout_of(trial.layout.level, 12);
	busier.threads = 64;
	busier.base_threads = 2;
	add(listing, trial, "4 KiB write");
	add(listing, larger, "ten times the size");
	add(listing, wider, "12 members");
	add(listing, busier, "gain from 2 to 64 threads");
	add_batch_sizes(listing, trial);
}

static void add_latency(struct listing *listing, struct trial trial)
{
	static const struct {
		const char *name;
		unsigned batch;
	} neighbours[] = {
		{ "alone", 0 },
		{ "beside single writes", 1 },
		{ "beside batches of 16", 16 },
		{ "beside batches of 10000", 10000 },
	};

	trial.topic = TOPIC_LATENCY;
	for (unsigned few = 0; few < 2; few++) {
		trial.company.span_bytes = few ? FEW_ROWS_BYTES : trial.working_set_bytes;
		for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
			char name[64];

			trial.company.neighbour_batch = neighbours[i].batch;
			(void)snprintf(name, sizeof(name), "%s rows, %s", few ? "few" : "random",
				       neighbours[i].name);
			add(listing, trial, name);
		}
	}
}

static void add_remote(struct listing *listing, struct trial trial, const struct remote_case *c)
{
	trial.layout = layout_of(PMRAID_LEVEL_1, 0);
	trial.workload = c->workload;
	trial.workload.operation = OPERATION_WRITE;
	trial.workload.round_requests = REMOTE_ROUND_REQUESTS;
	trial.peer = &subject_nbd;
	trial.threads = c->threads;
	trial.target = c->ratio;
	add(listing, trial, c->name);
}

struct trials catalogue_list(const struct benchmark *benchmark, uint64_t working_set_bytes)
{
	struct listing listing = { .benchmark = benchmark };
	struct trial trial = {
		.workload = { .operation = OPERATION_WRITE, .request_bytes = 4 * KIB },
		.peer = &subject_raw,
		.working_set_bytes = working_set_bytes,
		.threads = 1,
	};

	if (benchmark->mode == MODE_REMOTE) {
		for (size_t i = 0; i < ARRAY_SIZE(remote_cases); i++)
			add_remote(&listing, trial, &remote_cases[i]);
		return listing.trials;
	}
	if (benchmark->mode == MODE_TARGETS) {
		for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
			add_target(&listing, trial, &targets[i]);
		for (size_t i = 0; i < ARRAY_SIZE(strips_targets); i++)
			add_strips(&listing, trial, &strips_targets[i]);
		add_checksums(&listing, trial);
		add_maps(&listing, trial);
		trial.base_threads = 1;
		trial.threads = 2;
		for (size_t i = 0; i < ARRAY_SIZE(gain_targets); i++)
			add_target(&listing, trial, &gain_targets[i]);
		return listing.trials;
	}
	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		trial.layout = layout_of(layouts[i].level, benchmark->members);
		trial.layout.page_bytes = benchmark->page_bytes;
		trial.layout.checksums = benchmark->checksums;
		if (benchmark->mode == MODE_SCALE)
			add_scale(&listing, trial);
		else if (benchmark->mode == MODE_LATENCY)
			add_latency(&listing, trial);
		else
			add_sweep(&listing, trial);
	}
	return listing.trials;
}
