// SPDX-License-Identifier: BSD-3-Clause
#include "benchmark.h"

#include <inttypes.h>

#include "cli/message.h"
#include "cli/report.h"
#include "reporter.h"

static uint64_t divide_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit;
}

static bool is_chosen(const struct benchmark *benchmark, const struct layout *layout)
{
	return benchmark->levels & LEVEL_BIT(layout->level);
}

static uint64_t working_set_bytes(const struct benchmark *benchmark, const struct machine *machine)
{
	uint64_t bytes = benchmark->working_set_bytes;

	if (!bytes)
		bytes = WORKING_SET_CACHES * machine->cache_bytes;
	return divide_up(bytes, WORKING_SET_UNIT_BYTES) * WORKING_SET_UNIT_BYTES;
}

/* Levels run one after another, so the largest decides. */
static int check_space(const struct benchmark *benchmark, const struct run *run)
{
	uint64_t needed_mib = 0, free_mib = run->machine.free_bytes / MIB;

	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		uint64_t mib = divide_up(run_footprint_bytes(run, &layouts[i]), MIB);

		if (is_chosen(benchmark, &layouts[i]) && mib > needed_mib)
			needed_mib = mib;
	}
	if (needed_mib <= free_mib)
		return 0;
	complain("a working set of %s needs %" PRIu64 " MiB in %s, which has %" PRIu64
		 " MiB free; make room (Docker: --shm-size=%" PRIu64 "m), name another "
		 "tmpfs with --dir, or choose a smaller --working-set",
		 size_short(run->working_set_bytes).text, needed_mib, run->machine.dir, free_mib,
		 needed_mib);
	return -1;
}

int benchmark_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	struct level_result results[LAYOUT_COUNT];
	struct run run = { .rounds = benchmark->rounds };
	unsigned count = 0;

	if (machine_probe(&run.machine, benchmark->dir))
		return -1;
	run.working_set_bytes = working_set_bytes(benchmark, &run.machine);
	if (check_space(benchmark, &run))
		return -1;

	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		if (!is_chosen(benchmark, &layouts[i]))
			continue;
		if (run_level(&run, &layouts[i], &results[count++]))
			return -1;
		if (reporter->progress)
			reporter->progress(&run, results, count);
		if (!report_flush())
			return -1;
	}
	reporter->finish(&run, results, count);
	return report_flush() ? 0 : -1;
}
