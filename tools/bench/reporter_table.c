// SPDX-License-Identifier: BSD-3-Clause
/* The report for people, printed level by level as the run goes on. */
#include <stdio.h>

#include "cli/names.h"
#include "cli/report.h"
#include "reporter.h"
#include "victim.h"

static const char *medium_text(const struct machine *machine, const struct volume_facts *volume)
{
	if (machine->on_tmpfs)
		return "tmpfs: DRAM, not persistent memory";
	return volume->emulated ? "DAX, emulated: DRAM, not persistent memory" : "DAX";
}

static void print_machine(const struct machine *machine, const struct volume_facts *volume)
{
	report_field("Medium", "%s (%s)", machine->dir, medium_text(machine, volume));
	report_field("CPU", "%s, %s last-level cache%s", machine->cpu,
		     size_short(machine->cache_bytes).text,
		     machine->cache_assumed ? " (assumed)" : "");
	report_field("Kernel", "%s", volume->kernel);
}

static void print_heading(const struct run *run, const struct volume_facts *volume)
{
	print_machine(&run->machine, volume);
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

static void table_recovery(const struct run *run, const struct recovery_result *results,
			   unsigned count)
{
	print_machine(&run->machine, &results[0].volume);
	report_field("Rounds", "%u, each killing %d writing threads", run->rounds, VICTIM_THREADS);
	printf("\n%-6s %9s %11s %13s %9s %8s %8s %8s\n", "level", "volume", "clean open",
	       "crashed open", "recovery", "slowest", "records", "batches");
	for (const struct recovery_result *r = results; r < results + count; r++)
		printf("%-6s %9s %11.1f %13.1f %9.1f %8.1f %8.0f %8.0f\n",
		       level_name(r->layout->level), size_short(r->size_bytes).text,
		       r->clean_open_ns.median / 1e6, r->crashed_open_ns.median / 1e6,
		       r->recovery_ns.median / 1e6, r->recovery_ns.max / 1e6, r->records.median,
		       r->batches.median);
	printf("\nTimes are in milliseconds. Figures are medians, but for the slowest recovery.\n"
	       "A clean open only maps the members. Recovery is the library's own count of the\n"
	       "time that it took to mend the log records and finish the atomic batches.\n");
}

const struct reporter reporter_table = {
	.progress = table_progress,
	.finish = table_finish,
	.recovery = table_recovery,
};
