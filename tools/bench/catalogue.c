// SPDX-License-Identifier: BSD-3-Clause
#include "catalogue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/names.h"
#include "remote.h"

#define EVERY_LEVEL (~0U)
#define LEVEL(name) LEVEL_BIT(PMRAID_LEVEL_##name)
#define ROW_BYTES (256 * KIB)

static const struct target {
	unsigned levels;
	const char *name;
	enum operation operation;
	size_t request_bytes;
	const struct subject_ops *peer;
	double ratio;
	unsigned flags, threads;
} targets[] = {
	{ LEVEL(0) | LEVEL(LINEAR), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_raw, 0.95, 0,
	  1 },
	{ EVERY_LEVEL, "4 KiB read", OPERATION_READ, 4 * KIB, &subject_raw, 0.95, 0, 1 },
	{ LEVEL(1), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_raw, 0.55, 0, 1 },
	{ LEVEL(1), "256 B write", OPERATION_WRITE, 256, &subject_pmemobj, 1, 0, 1 },
	{ LEVEL(1), "1 KiB write", OPERATION_WRITE, KIB, &subject_pmemobj, 1, 0, 1 },
	{ LEVEL(1), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_pmemobj, 1, 0, 1 },
	{ LEVEL(1), "16 KiB write", OPERATION_WRITE, 16 * KIB, &subject_pmemobj, 1, 0, 1 },
	{ LEVEL(1), "64 KiB write", OPERATION_WRITE, 64 * KIB, &subject_pmemobj, 1, 0, 1 },
	{ LEVEL(5), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_raw, 0.30, 0, 1 },
	{ LEVEL(5), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_isal, 0.9, 0, 1 },
	{ LEVEL(5), "full row, fresh", OPERATION_WRITE, ROW_BYTES, &subject_raw, 0.72,
	  PMRAID_WRITE_FRESH, 1 },
	{ LEVEL(5), "full row, default", OPERATION_WRITE, ROW_BYTES, &subject_raw, 0.25, 0, 1 },
	{ LEVEL(6), "4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_raw, 0.18, 0, 1 },
	{ LEVEL(1), "atomic 4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_pmemobj, 2,
	  PMRAID_WRITE_ATOMIC, 1 },
	{ LEVEL(0), "atomic 4 KiB write", OPERATION_WRITE, 4 * KIB, &subject_pmemblk, 1,
	  PMRAID_WRITE_ATOMIC, 1 },
	{ LEVEL(5), "degraded 4 KiB read", OPERATION_DEGRADED_READ, 4 * KIB, &subject_isal, 0.9, 0,
	  1 },
	{ LEVEL(5), "rebuild", OPERATION_REBUILD, ROW_BYTES, &subject_isal, 0.8, 0, 1 },
	{ LEVEL(5), "scrub", OPERATION_SCRUB, ROW_BYTES, &subject_isal, 0.8, 0, 1 },
	{ EVERY_LEVEL, "gain from 1 to 2 threads", OPERATION_WRITE, 4 * KIB, &subject_raw, 0.9, 0,
	  2 },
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
	{ "batch of 16 x 4 KiB", { .request_bytes = 4 * KIB, .batch = MAX_BATCH }, 1, 0 },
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

	(void)snprintf(trial.name, sizeof(trial.name), "level %s, %s",
		       level_name(trial.layout.level), name);
	(void)snprintf(full, sizeof(full), "%s against %s", trial.name, trial.peer->name);
	if (!(listing->benchmark->levels & LEVEL_BIT(trial.layout.level)) ||
	    (only && !strcasestr(full, only)))
		return;
	trials->list = must_have(reallocarray(trials->list, trials->count + 1, sizeof(trial)));
	trials->list[trials->count++] = trial;
}

static void add_target(struct listing *listing, struct trial trial, const struct target *target)
{
	trial.workload.operation = target->operation;
	trial.workload.request_bytes = target->request_bytes;
	trial.workload.flags = target->flags;
	trial.peer = target->peer;
	trial.target = target->ratio;
	trial.threads = target->threads;
	trial.base_threads = target->threads > 1;
	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		trial.layout = layouts[i];
		if (target->levels & LEVEL_BIT(layouts[i].level))
			add(listing, trial, target->name);
	}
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
		return listing.trials;
	}
	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		trial.layout = layout_of(layouts[i].level, benchmark->members);
		(benchmark->mode == MODE_SCALE ? add_scale : add_sweep)(&listing, trial);
	}
	return listing.trials;
}
