// SPDX-License-Identifier: BSD-3-Clause
/* The report for people, printed level by level as the run goes on. */
#include <stdio.h>

#include "cli/names.h"
#include "cli/report.h"
#include "reporter.h"

static const char *medium_text(const struct machine *machine, const struct volume_facts *volume)
{
	if (machine->on_tmpfs)
		return "tmpfs: DRAM, not persistent memory";
	return volume->emulated ? "DAX, emulated: DRAM, not persistent memory" : "DAX";
}

static void print_heading(const struct run *run, const struct volume_facts *volume)
{
	const struct machine *machine = &run->machine;

	report_field("Medium", "%s (%s)", machine->dir, medium_text(machine, volume));
	report_field("CPU", "%s, %s last-level cache%s", machine->cpu,
		     size_short(machine->cache_bytes).text,
		     machine->cache_assumed ? " (assumed)" : "");
	report_field("Kernel", "%s", volume->kernel);
	report_field("Working set", "%s on each side%s", size_short(run->working_set_bytes).text,
		     run_outgrows_cache(run) ? "" : " (too small: the cache affects the figures)");
	report_field("Rounds", "%u, on one thread, at random offsets", run->rounds);
	printf("\n%-7s %7s %13s %13s %10s %6s %7s\n", "level", "members", "case", "pmraid GiB/s",
	       "raw GiB/s", "ratio", "spread");
}

static void print_case(const struct layout *layout, const struct case_result *result)
{
	const struct summary *ratio = &result->ratio[SUBJECT_RAW];

	printf("%-7s %7u %7s %-5s %13.2f %10.2f %6.2f %6.0f%%\n", level_name(layout->level),
	       layout->members, size_short(result->workload->request_bytes).text,
	       operation_name(result->workload->operation),
	       result->bytes_per_second[SUBJECT_PMRAID].median / GIB,
	       result->bytes_per_second[SUBJECT_RAW].median / GIB, ratio->median,
	       100 * ratio->spread);
}

static void table_progress(const struct run *run, const struct level_result *results,
			   unsigned count)
{
	const struct level_result *latest = &results[count - 1];

	if (count == 1)
		print_heading(run, &latest->volume);
	for (unsigned i = 0; i < WORKLOAD_COUNT; i++)
		print_case(latest->layout, &latest->cases[i]);
}

static void table_finish(const struct run *run, const struct level_result *results, unsigned count)
{
	(void)run;
	(void)results;
	(void)count;
	printf("\nRaw is libpmem2's non-temporal copy and drain to one mapping, or memcpy for "
	       "reads.\n"
	       "Figures are medians. The ratio, pmraid to raw, is taken in each round; its spread\n"
	       "is (highest - lowest) / median. Each case's last writes were read back intact.\n");
}

const struct reporter reporter_table = { .progress = table_progress, .finish = table_finish };
