// SPDX-License-Identifier: BSD-3-Clause
#include "commits.h"

#include <inttypes.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "database.h"
#include "reporter.h"
#include "scratch.h"

#define DEFAULT_DATABASE_BYTES (64 * MIB)
#define SQLITE_PAGE_BYTES (4 * KIB)
/* Far more than one atomic batch takes. */
#define LARGE_ROWS 1024
#define MAX_ROWS_A_ROUND 8192
/* For the journal or the WAL of a large transaction. */
#define JOURNAL_ROOM_BYTES (12 * MIB)

static uint64_t store_bytes(const struct run *run)
{
	return run->working_set_bytes + run->working_set_bytes / 16 + JOURNAL_ROOM_BYTES;
}

static struct subject_setup volume_setup(const struct run *run, const struct layout *layout)
{
	return (struct subject_setup){ .layout = layout,
				       .working_set_bytes = store_bytes(run),
				       .dir = run->machine.dir };
}

static int time_round(struct database *database, const struct plan *plan,
		      const struct commit_result *result, double *commits_per_second)
{
	double start = now_seconds();

	for (size_t i = 0; i < result->commits; i++)
		if (database_commit(database, plan->requests + i * result->rows, result->rows))
			return -1;
	*commits_per_second = result->commits / (now_seconds() - start);
	return 0;
}

static int run_rounds(struct database *stores, struct plan *plan, unsigned rounds,
		      struct commit_result *result)
{
	static double speeds[STORE_COUNT][MAX_ROUNDS], ratios[STORE_COUNT][MAX_ROUNDS];

	for (unsigned round = 0; round < rounds; round++) {
		plan_shuffle(plan);
		/* The stores take turns to go first. */
		for (unsigned turn = round; turn < round + STORE_COUNT; turn++) {
			unsigned store = turn % STORE_COUNT;

			if (scratch_interrupted() ||
			    time_round(&stores[store], plan, result, &speeds[store][round]))
				return -1;
		}
		for (unsigned store = 0; store < STORE_COUNT; store++)
			ratios[store][round] = speeds[STORE_PMRAID][round] / speeds[store][round];
	}
	result->checked_rows = (uint64_t)result->commits * result->rows;
	for (unsigned store = 0; store < STORE_COUNT; store++) {
		if (database_check(&stores[store], plan->requests, result->checked_rows))
			return -1;
		result->commits_per_second[store] = summarise(speeds[store], rounds);
		result->ratios[store] = summarise(ratios[store], rounds);
	}
	return 0;
}

static int run_case(const struct run *run, struct database *stores, struct commit_result *result)
{
	const struct workload workload = { .operation = OPERATION_WRITE, .request_bytes = KIB };
	struct commit_paths before;
	struct plan plan;
	int err;

	plan_init(&plan, &workload, run->working_set_bytes, result->rows);
	result->commits =
		(unsigned)(plan.count < MAX_ROWS_A_ROUND ? plan.count : MAX_ROWS_A_ROUND) /
		result->rows;
	err = database_paths(&stores[STORE_PMRAID], &before) ||
	      run_rounds(stores, &plan, run->rounds, result) ||
	      database_paths(&stores[STORE_PMRAID], &result->paths);
	result->paths.atomic -= before.atomic;
	result->paths.journal -= before.journal;
	plan_free(&plan);
	return err ? -1 : 0;
}

static int run_in(struct run *run, const char *dir, const struct layout *layout,
		  struct commit_results *results)
{
	static const unsigned rows[] = { 1, LARGE_ROWS };
	struct subject_setup setup = volume_setup(run, layout);
	struct database stores[STORE_COUNT] = { 0 };
	void *vol;
	int err;

	if (subject_pmraid.open(&vol, dir, &setup))
		return -1;
	err = subject_pmraid_describe(vol, &run->volume);
	err |= subject_pmraid.close(vol);
	for (unsigned store = 0; store < STORE_COUNT && !err; store++)
		err = scratch_interrupted() ||
		      database_open(&stores[store], store, dir, run->working_set_bytes / KIB);
	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]) && !err; i++) {
		struct commit_result *result = &results->list[results->count++];

		*result = (struct commit_result){ .layout = *layout, .rows = rows[i] };
		err = run_case(run, stores, result);
	}
	for (unsigned store = 0; store < STORE_COUNT; store++)
		err |= database_close(&stores[store]);
	return err ? -1 : 0;
}

static int run_level(struct run *run, const struct layout *layout, struct commit_results *results)
{
	struct scratch scratch;
	int err;

	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	err = run_in(run, scratch.path, layout, results);
	return scratch_remove(&scratch) || err ? -1 : 0;
}

static int check_space(const struct run *run, const struct layout *layout)
{
	struct subject_setup setup = volume_setup(run, layout);

	return machine_check_databases(&run->machine, run->working_set_bytes,
				       subject_pmraid.footprint_bytes(&setup) +
					       2 * store_bytes(run));
}

/* Return: how many there are. */
static unsigned list_volumes(unsigned levels, struct layout volumes[COMMIT_VOLUMES])
{
	unsigned count = 0;

	for (const struct layout *l = layouts; l < layouts + LAYOUT_COUNT; l++) {
		if (levels & LEVEL_BIT(l->level))
			volumes[count++] = *l;
		if (levels & LEVEL_BIT(l->level) & PARITY_LEVELS) {
			volumes[count] = *l;
			volumes[count++].page_bytes = SQLITE_PAGE_BYTES;
		}
	}
	return count;
}

int commits_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	uint64_t bytes = benchmark->working_set_bytes;
	struct run run = { .rounds = benchmark->rounds,
			   .working_set_bytes =
				   bytes ? bytes / MIB * MIB : DEFAULT_DATABASE_BYTES };
	struct commit_results results = { .sqlite_version = sqlite3_libversion() };
	struct layout volumes[COMMIT_VOLUMES];
	unsigned count = list_volumes(benchmark->levels, volumes);

	if (machine_probe(&run.machine, benchmark->dir) || database_load_module())
		return -1;
	for (unsigned i = 0; i < count; i++)
		if (check_space(&run, &volumes[i]))
			return -1;
	for (unsigned i = 0; i < count; i++)
		if (run_level(&run, &volumes[i], &results) ||
		    connections_time(&run, &volumes[i],
				     &results.connections[results.connection_count++]))
			return -1;
	reporter->commits(&run, &results);
	return report_flush() ? 0 : -1;
}
