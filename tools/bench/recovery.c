// SPDX-License-Identifier: BSD-3-Clause
#include "recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/names.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "reporter.h"
#include "scratch.h"
#include "victim.h"

#define MAX_SIZES 2

/* Return: how long the open took in nanoseconds, or -1 after printing why. */
static double time_open(const struct members *members, bool crashed, struct pmraid_info *info)
{
	double start = now_seconds(), seconds;
	struct pmraid *vol = NULL;
	int err = pmraid_open(&vol, members->list, members->count, NULL);

	seconds = now_seconds() - start;
	*info = (struct pmraid_info){ .sz = sizeof(*info) };
	if (!err) {
		err = pmraid_get_info(vol, info);
		err |= pmraid_close(vol);
	}
	if (err) {
		complain_library();
		return -1;
	}
	if (crashed ? !info->recovered || !info->recovered_records : info->recovered) {
		complain(crashed ? "the killed writer left nothing to recover"
				 : "a volume that was closed needed recovery");
		return -1;
	}
	return seconds * 1e9;
}

static int run_rounds(const struct members *members, unsigned rounds,
		      struct recovery_result *result)
{
	double clean[MAX_ROUNDS], crashed[MAX_ROUNDS], recovery[MAX_ROUNDS];
	double records[MAX_ROUNDS], batches[MAX_ROUNDS];

	for (unsigned round = 0; round < rounds; round++) {
		struct pmraid_info info;

		if (scratch_interrupted())
			return -1;
		clean[round] = time_open(members, false, &info);
		if (clean[round] < 0 || victim_crash(members->list, members->count, round))
			return -1;
		crashed[round] = time_open(members, true, &info);
		if (crashed[round] < 0)
			return -1;
		recovery[round] = (double)info.recovery_ns;
		records[round] = info.recovered_records;
		batches[round] = info.recovered_batches;
		result->size_bytes = info.size_bytes;
	}
	result->clean_open_ns = summarise(clean, rounds);
	result->crashed_open_ns = summarise(crashed, rounds);
	result->recovery_ns = summarise(recovery, rounds);
	result->records = summarise(records, rounds);
	result->batches = summarise(batches, rounds);
	return 0;
}

static int run_in(const char *dir, const struct subject_setup *setup, unsigned rounds,
		  struct recovery_result *result)
{
	static struct members members;
	void *vol;
	int err;

	members_list(&members, dir, setup->layout->members);
	result->layout = setup->layout;
	if (subject_pmraid.open(&vol, dir, setup))
		return -1;
	err = subject_pmraid_describe(vol, &result->volume);
	if (subject_pmraid.close(vol) || err)
		return -1;
	return run_rounds(&members, rounds, result);
}

static int run_volume(const struct run *run, const struct subject_setup *setup,
		      struct recovery_result *result)
{
	struct scratch scratch;
	int err;

	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	err = run_in(scratch.path, setup, run->rounds, result);
	return scratch_remove(&scratch) || err ? -1 : 0;
}

static unsigned list_volumes(const struct benchmark *benchmark, struct subject_setup *setups)
{
	uint64_t asked = benchmark->volume_bytes;
	const uint64_t sizes[MAX_SIZES] = { asked ? asked : GIB, asked ? 0 : 10 * GIB };
	unsigned count = 0;

	for (unsigned i = 0; i < LAYOUT_COUNT; i++)
		for (unsigned size = 0; size < MAX_SIZES && sizes[size]; size++)
			if (benchmark->levels & LEVEL_BIT(layouts[i].level))
				setups[count++] =
					(struct subject_setup){ .layout = &layouts[i],
								.working_set_bytes = sizes[size],
								.dir = benchmark->dir };
	return count;
}

/* Volumes are made one after another, so the largest decides. */
static int check_space(const struct machine *machine, const struct subject_setup *setups,
		       unsigned count)
{
	const struct subject_setup *largest = setups;
	uint64_t needed;

	for (unsigned i = 1; i < count; i++)
		if (subject_pmraid.footprint_bytes(&setups[i]) >
		    subject_pmraid.footprint_bytes(largest))
			largest = &setups[i];
	needed = subject_pmraid.footprint_bytes(largest);
	if (needed <= machine->free_bytes)
		return 0;
	complain("a level %s volume of %s needs %" PRIu64 " MiB in %s, which has room for %" PRIu64
		 " MiB; make room (Docker: --shm-size), name another tmpfs with --dir, or choose "
		 "a smaller --volume-size",
		 level_name(largest->layout->level), size_short(largest->working_set_bytes).text,
		 needed / MIB, machine->dir, machine->free_bytes / MIB);
	return -1;
}

int recovery_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	struct subject_setup setups[LAYOUT_COUNT * MAX_SIZES];
	struct recovery_result results[LAYOUT_COUNT * MAX_SIZES];
	struct run run = { .rounds = benchmark->rounds };
	unsigned count = list_volumes(benchmark, setups);

	if (!count || machine_probe(&run.machine, benchmark->dir) ||
	    check_space(&run.machine, setups, count))
		return -1;
	for (unsigned i = 0; i < count; i++)
		if (run_volume(&run, &setups[i], &results[i]))
			return -1;
	reporter->recovery(&run, results, count);
	return report_flush() ? 0 : -1;
}
