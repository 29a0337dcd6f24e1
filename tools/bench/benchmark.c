// SPDX-License-Identifier: BSD-3-Clause
#include "benchmark.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalogue.h"
#include "cli/message.h"
#include "cli/report.h"
#include "library.h"
#include "pinned.h"
#include "remote.h"
#include "reporter.h"
#include "stage.h"
#include "workers.h"

#define TARGETS_WORKING_SET_BYTES (512 * MIB)

static uint64_t divide_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit;
}

static uint64_t working_set_bytes(const struct benchmark *benchmark, const struct machine *machine)
{
	uint64_t bytes = benchmark->working_set_bytes;

	if (!bytes) {
		bytes = WORKING_SET_CACHES * machine->cache_bytes;
		if (benchmark->mode == MODE_TARGETS && bytes < TARGETS_WORKING_SET_BYTES)
			bytes = TARGETS_WORKING_SET_BYTES;
	}
	return divide_up(bytes, WORKING_SET_UNIT_BYTES) * WORKING_SET_UNIT_BYTES;
}

static int check_space(const struct run *run, const struct trials *trials)
{
	uint64_t needed_mib = divide_up(stage_footprint_bytes(run, trials), MIB);
	uint64_t free_mib = run->machine.free_bytes / MIB;

	if (needed_mib <= free_mib)
		return 0;
	complain("a working set of %s needs %" PRIu64 " MiB in %s, which has %" PRIu64
		 " MiB free; make room (Docker: --shm-size=%" PRIu64 "m), name another "
		 "tmpfs with --dir, or choose a smaller --working-set",
		 size_short(run->working_set_bytes).text, needed_mib, run->machine.dir, free_mib,
		 needed_mib);
	return -1;
}

static void warn_of_surplus_members(const struct run *run, const struct trials *trials)
{
	unsigned used = 0;

	for (size_t i = 0; i < trials->count; i++)
		if (trials->list[i].layout.members > used)
			used = trials->list[i].layout.members;
	for (unsigned i = used; used && i < run->named.count; i++)
		complain("warning: no case has more than %u members, so %s is ignored", used,
			 run->named.paths[i]);
}

static int check_trials(const struct run *run, const struct trials *trials)
{
	bool any = false;

	for (size_t i = 0; i < trials->count; i++) {
		const struct trial *t = &trials->list[i];

		any |= trial_can_run(t);
		if (run->named.count && run->named.count < t->layout.members) {
			complain("\"%s\" needs %u members; name more, or choose a --level", t->name,
				 t->layout.members);
			return -1;
		}
	}
	warn_of_surplus_members(run, trials);
	if (any)
		return check_space(run, trials);
	if (trials->list->peer->open)
		complain("\"%s\" does not fit in the working set; give a --working-set of at least "
			 "%" PRIu64 "M",
			 trials->list->name, divide_up(trial_least_bytes(trials->list), MIB));
	else
		complain("this build lacks %s; install its development files and build again",
			 trials->list->peer->name);
	return -1;
}

static void list_cases(const struct run *run, struct benchmark benchmark)
{
	const char *only = benchmark.only;
	struct trials all;

	benchmark.only = NULL;
	all = catalogue_list(&benchmark, run->working_set_bytes);
	complain("no case matches --only '%s'; give part of one of these:", only);
	for (const struct trial *t = all.list; t < all.list + all.count; t++)
		fprintf(stderr, "  %s against %s\n", t->name, t->peer->name);
	free(all.list);
}

static bool same_size(const struct trial *a, const struct trial *b)
{
	return a && a->layout.level == b->layout.level &&
	       a->working_set_bytes == b->working_set_bytes;
}

/* Measures the overheads once for each volume of the usual width. */
static int measure_overheads(const struct run *run, struct results *results)
{
	const struct trials *trials = &results->trials;
	const struct trial *usual = NULL; /* the last that was measured at the run's own size */

	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		if (t->base_threads || same_size(usual, t) ||
		    t->layout.members != layout_of(t->layout.level, 0).members)
			continue;
		if (t->working_set_bytes == run->working_set_bytes)
			usual = t;
		if (overhead_measure(run, t, &results->overheads[results->overhead_count++]))
			return -1;
	}
	return 0;
}

static int run_trials(struct run *run, const struct results *results)
{
#ifdef HAVE_LIBNBD
	if (results->mode == MODE_REMOTE)
		return remote_run(run, &results->trials);
#endif
	return stage_run(run, &results->trials);
}

static int run_and_report(const struct benchmark *benchmark, struct run *run,
			  struct results *results)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;

	if (!results->trials.count) {
		list_cases(run, *benchmark);
		return -1;
	}
	if (benchmark->mode == MODE_LATENCY && pinned_cpu_count() == 1)
		complain("warning: on one CPU, a writer waits for the scheduler; allow two");
	if (check_trials(run, &results->trials) ||
	    (benchmark->mode == MODE_SCALE && measure_overheads(run, results)) ||
	    (run->processes > 1 ? workers_run(run, &results->trials) : run_trials(run, results)))
		return -1;
	reporter->speed(run, results);
	return report_flush() ? 0 : -1;
}

int benchmark_run(const struct benchmark *benchmark)
{
	struct library baseline;
	struct run run = { .rounds = benchmark->rounds,
			   .processes = benchmark->processes,
			   .baseline = benchmark->baseline ? &baseline : NULL,
			   .named = benchmark->named,
			   .tcp = benchmark->tcp };
	struct results results = { .mode = benchmark->mode };
	int err;

	if (machine_probe(&run.machine, benchmark->dir) ||
	    (benchmark->baseline && library_load(&baseline, benchmark->baseline)))
		return -1;
	run.working_set_bytes = working_set_bytes(benchmark, &run.machine);
	results.trials = catalogue_list(benchmark, run.working_set_bytes);
	if (is_worker())
		err = run_trials(&run, &results) || worker_hand_over(&run, &results.trials);
	else
		err = run_and_report(benchmark, &run, &results);
	free(results.trials.list);
	return err ? -1 : 0;
}
