/* SPDX-License-Identifier: BSD-3-Clause */
#include "keys.h"

#include <inttypes.h>
#include <string.h>

#include "cli/message.h"
#include "cli/report.h"
#include "reporter.h"
#include "scratch.h"

#define DEFAULT_DATABASE_BYTES (32 * MIB)
/* The keys fill so many memtables, so that the writes meet flushes and compactions. */
#define MEMTABLES 8
/* The synced writes and the reads are so many times fewer than the keys. */
#define SAMPLE_DIVISOR 4
#define SIDES 2

typedef double case_speeds[KEY_CASES][SIDES][MAX_ROUNDS];

/* A compaction holds its input and its output, beside the WALs. */
static uint64_t store_bytes(const struct run *run)
{
	return 3 * run->working_set_bytes + 16 * MIB;
}

static struct subject_setup volume_setup(const struct run *run, const struct layout *layout)
{
	return (struct subject_setup){ .layout = layout,
				       .working_set_bytes = store_bytes(run),
				       .dir = run->machine.dir };
}

static uint64_t operations(const struct run *run, enum key_case which)
{
	uint64_t keys = run->working_set_bytes / (KEY_BYTES + VALUE_BYTES);

	return which == KEYS_FILL ? keys : keys / SAMPLE_DIVISOR;
}

static double target_of(const struct layout *layout, enum key_case which)
{
	bool mirror = layout->level == PMRAID_LEVEL_1;

	if (layout->checksums || (!mirror && layout->level != PMRAID_LEVEL_5))
		return 0;
	if (which != KEYS_SYNCED)
		return 0.9;
	return mirror ? 1.0 : 0.7;
}

/* Gives each side the same job. They take turns to go first. */
static int run_pair(struct db_bench_job job, const char *const dirs[SIDES], unsigned round,
		    struct db_bench_figures figures[SIDES])
{
	for (unsigned turn = round; turn < round + SIDES; turn++) {
		unsigned side = turn % SIDES;

		job.dir = dirs[side];
		job.on_volume = side == SIDE_OURS;
		job.seed = round + 1;
		if (db_bench_run(&job, &figures[side]))
			return -1;
	}
	if (figures[SIDE_OURS].found == figures[SIDE_PEER].found)
		return 0;
	complain("the same reads found %" PRIu64 " keys on the volume and %" PRIu64
		 " in --dir; this is a bug or faulty memory, so please report it",
		 figures[SIDE_OURS].found, figures[SIDE_PEER].found);
	return -1;
}

static int run_round(const struct run *run, const char *const dirs[SIDES], unsigned round,
		     case_speeds speeds, struct key_results *results)
{
	const struct db_bench_job synced = { .sync = true,
					     .writes = operations(run, KEYS_SYNCED),
					     .memtable_bytes = results->memtable_bytes };
	const struct db_bench_job plain = { .writes = operations(run, KEYS_FILL),
					    .reads = operations(run, KEYS_READ),
					    .memtable_bytes = results->memtable_bytes };
	struct db_bench_figures of_synced[SIDES], of_plain[SIDES];

	if (run_pair(synced, dirs, round, of_synced) || run_pair(plain, dirs, round, of_plain))
		return -1;
	for (unsigned side = 0; side < SIDES; side++) {
		speeds[KEYS_SYNCED][side][round] = of_synced[side].writes_per_second;
		speeds[KEYS_FILL][side][round] = of_plain[side].writes_per_second;
		speeds[KEYS_READ][side][round] = of_plain[side].reads_per_second;
	}
	memcpy(results->rocksdb_version, of_plain->version, sizeof(results->rocksdb_version));
	return 0;
}

static int run_in(struct run *run, const char *const dirs[SIDES], const struct layout *layout,
		  struct key_results *results)
{
	static const char *const names[KEY_CASES] = { "synced write", "fillrandom", "readrandom" };
	static case_speeds speeds;
	struct subject_setup setup = volume_setup(run, layout);
	void *vol;
	int err;

	if (subject_pmraid.open(&vol, dirs[SIDE_OURS], &setup))
		return -1;
	err = subject_pmraid_describe(vol, &run->volume);
	err |= subject_pmraid.close(vol);
	for (unsigned round = 0; round < run->rounds && !err; round++)
		err = run_round(run, dirs, round, speeds, results);
	for (unsigned which = 0; which < KEY_CASES && !err; which++) {
		struct key_result *result = &results->list[results->count++];

		*result = (struct key_result){
			.layout = *layout,
			.name = names[which],
			.operations = operations(run, which),
			.ratio = summarise_ratios(speeds[which][SIDE_OURS],
						  speeds[which][SIDE_PEER], run->rounds),
			.target = target_of(layout, which),
		};
		for (unsigned side = 0; side < SIDES; side++)
			result->per_second[side] = summarise(speeds[which][side], run->rounds);
	}
	return err;
}

static int run_level(struct run *run, const struct layout *layout, struct key_results *results)
{
	struct scratch ours, peer;
	int err;

	if (scratch_make(&ours, run->machine.dir))
		return -1;
	err = scratch_make(&peer, run->machine.dir);
	if (!err) {
		err = run_in(run, (const char *[]){ ours.path, peer.path }, layout, results);
		/* A signal that was held back stays so until the first directory has gone too. */
		err |= scratch_remove(&peer);
	}
	return scratch_remove(&ours) || err ? -1 : 0;
}

static int check_space(const struct run *run, const struct layout *layout)
{
	struct subject_setup setup = volume_setup(run, layout);

	return machine_check_databases(&run->machine, run->working_set_bytes,
				       subject_pmraid.footprint_bytes(&setup) + store_bytes(run));
}

int keys_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	uint64_t bytes = benchmark->working_set_bytes;
	struct run run = { .rounds = benchmark->rounds,
			   .working_set_bytes =
				   bytes ? bytes / MIB * MIB : DEFAULT_DATABASE_BYTES };
	struct key_results results = { .memtable_bytes = run.working_set_bytes / MEMTABLES };
	struct layout volumes[LAYOUT_COUNT];
	unsigned count = 0;

	for (const struct layout *l = layouts; l < layouts + LAYOUT_COUNT; l++) {
		if (!(benchmark->levels & LEVEL_BIT(l->level)))
			continue;
		volumes[count] = *l;
		volumes[count].page_bytes = benchmark->page_bytes;
		volumes[count++].checksums = benchmark->checksums;
	}
	if (machine_probe(&run.machine, benchmark->dir) || db_bench_find_module())
		return -1;
	for (unsigned i = 0; i < count; i++)
		if (check_space(&run, &volumes[i]))
			return -1;
	for (unsigned i = 0; i < count; i++)
		if (run_level(&run, &volumes[i], &results))
			return -1;
	reporter->keys(&run, &results);
	return report_flush() ? 0 : -1;
}
