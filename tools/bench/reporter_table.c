// SPDX-License-Identifier: BSD-3-Clause
/* The report for people. */
#include <stdio.h>
#include <string.h>

#include "catalogue.h"
#include "cli/names.h"
#include "cli/report.h"
#include "latency.h"
#include "library.h"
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

/* Return: the longest name of a trial of @topic; 0 if there is none. */
static int name_width(const struct trials *trials, enum topic topic)
{
	size_t width = 0;

	for (unsigned i = 0; i < trials->count; i++)
		if (trials->list[i].topic == topic && strlen(trials->list[i].name) > width)
			width = strlen(trials->list[i].name);
	return (int)width;
}

static void print_figure(int width, int decimals, double value)
{
	if (value > 0)
		printf(" %*.*f", width, decimals, value);
	else
		printf(" %*s", width, "-");
}

static void print_why_skipped(const struct trial *trial)
{
	if (trial->peer->open)
		printf(" not measured: the working set is below %s\n",
		       size_short(trial_least_bytes(trial)).text);
	else
		printf(" not measured: this build lacks the peer\n");
}

static void print_ratios(const struct run *run, const struct trials *trials, enum mode mode)
{
	bool remote = mode == MODE_REMOTE, targets = remote || mode == MODE_TARGETS;
	double unit = remote ? MIB : GIB;
	int width = name_width(trials, TOPIC_SPEED);

	printf("\n%-*s %-10s %7s %12s %10s %6s %6s%s%s\n", width, "case", "against", "threads",
	       remote ? "pmraid MiB/s" : "pmraid GiB/s", remote ? "peer MiB/s" : "peer GiB/s",
	       "ratio", "spread", run->baseline ? " to baseline spread" : "",
	       targets ? " target" : "");
	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		if (t->topic != TOPIC_SPEED)
			continue;
		printf("%-*s %-10s", width, t->name, t->peer->name);
		if (!t->measured) {
			print_why_skipped(t);
			continue;
		}
		printf(" %7u %12.2f %10.2f %6.2f %5.0f%%", t->threads,
		       t->sides[SIDE_OURS].bytes_per_second.median / unit,
		       t->sides[SIDE_PEER].bytes_per_second.median / unit, t->ratio.median,
		       100 * t->ratio.spread);
		if (trial_has_baseline(run, t))
			printf(" %11.3f %5.0f%%", t->baseline_ratio.median,
			       100 * t->baseline_ratio.spread);
		else if (run->baseline)
			printf(" %11s %6s", "-", "-");
		if (t->target > 0)
			printf(" %6.2f %s", t->target, trial_met(t) ? "met" : "missed");
		if (t->base_threads)
			printf(" (gains %.2f and %.2f)", t->sides[SIDE_OURS].gain.median,
			       t->sides[SIDE_PEER].gain.median);
		printf("\n");
	}
}

static void print_costs(const struct run *run, const struct trials *trials)
{
	int width = name_width(trials, TOPIC_SPEED);

	printf("\n%-*s %-10s %7s %8s %8s %8s %10s %8s %6s%s\n", width, "case", "against", "threads",
	       "p50", "p99.9", "peer p50", "peer p99.9", "stored", "fences",
	       run->baseline ? " baseline p50 baseline p99.9" : "");
	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		if (t->topic != TOPIC_SPEED || t->sides[SIDE_OURS].p50_ns <= 0)
			continue;
		printf("%-*s %-10s %7u", width, t->name, t->peer->name, t->threads);
		print_figure(8, 0, t->sides[SIDE_OURS].p50_ns);
		print_figure(8, 0, t->sides[SIDE_OURS].p999_ns);
		print_figure(8, 0, t->sides[SIDE_PEER].p50_ns);
		print_figure(10, 0, t->sides[SIDE_PEER].p999_ns);
		print_figure(8, 0, t->stored_bytes);
		print_figure(6, 2, t->fences);
		if (run->baseline) {
			print_figure(12, 0, t->sides[SIDE_BASELINE].p50_ns);
			print_figure(14, 0, t->sides[SIDE_BASELINE].p999_ns);
		}
		printf("\n");
	}
}

static void print_batch_sizes(const struct run *run, const struct trials *trials)
{
	int width = name_width(trials, TOPIC_BATCH_SIZE);

	printf("\nNanoseconds for each extent of %d bytes:\n", SCALE_EXTENT_BYTES);
	printf("%-*s %8s %8s %6s %6s%s\n", width, "case", "pmraid", "raw", "ratio", "spread",
	       run->baseline ? " baseline" : "");
	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		if (t->topic != TOPIC_BATCH_SIZE)
			continue;
		printf("%-*s", width, t->name);
		if (!t->measured) {
			print_why_skipped(t);
			continue;
		}
		printf(" %8.0f %8.0f %6.2f %5.0f%%", trial_ns_per_request(t, SIDE_OURS),
		       trial_ns_per_request(t, SIDE_PEER), t->ratio.median, 100 * t->ratio.spread);
		if (run->baseline)
			printf(" %8.0f", trial_ns_per_request(t, SIDE_BASELINE));
		printf("\n");
	}
}

static void print_latencies(const struct run *run, const struct trials *trials)
{
	static const char *const names[SIDE_COUNT] = { "pmraid", "raw", "baseline" };
	int width = name_width(trials, TOPIC_LATENCY);

	printf("\n%-*s %-8s %8s %9s %10s %6s %15s\n", width, "case", "side", "p50", "p99.9",
	       "longest", "GiB/s", "neighbour GiB/s");
	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		for (unsigned side = 0; side < run_sides(run); side++) {
			const struct side_result *result = &t->sides[side];

			printf("%-*s %-8s %8.0f %9.0f %10.0f %6.2f", width, side ? "" : t->name,
			       names[side], result->p50_ns, result->p999_ns, result->longest_ns,
			       result->bytes_per_second.median / GIB);
			print_figure(15, 2, result->neighbour_bytes_per_second / GIB);
			printf("\n");
		}
	}
	printf("\nLatencies are of one thread's 4 KiB writes, in nanoseconds, with one reading of\n"
	       "the clock. Each figure is the median of the rounds. The neighbour writes other\n"
	       "4 KiB blocks of the same rows: all of the working set, or the few in %s.\n"
	       "Raw is libpmem2's non-temporal copy and drain, which takes no lock, so its waits\n"
	       "are the machine's own. Each case's last writes were read back intact.\n",
	       size_short(FEW_ROWS_BYTES).text);
}

static void print_overheads(const struct overhead *overheads, unsigned count)
{
	printf("\n%-6s %10s %8s %14s %14s %14s\n", "level", "volume", "open ms", "DRAM a volume",
	       "DRAM a thread", "with a batch");
	for (const struct overhead *o = overheads; o < overheads + count; o++)
		printf("%-6s %10s %8.2f %14s %14s %14s %s\n", level_name(o->level),
		       size_short(o->size_bytes).text, o->open_ns.median / 1e6,
		       size_short(o->volume_dram_bytes).text, size_short(o->thread_dram_bytes).text,
		       size_short(o->batch_dram_bytes).text, overhead_met(o) ? "met" : "missed");
	printf("\nDRAM is anonymous resident memory, with stacks but without page tables. The\n"
	       "limits are %s a volume and %s a thread. The last figure is a thread's\n"
	       "peak while it writes and reads batches of %u extents.\n",
	       size_short(VOLUME_DRAM_LIMIT_BYTES).text, size_short(THREAD_DRAM_LIMIT_BYTES).text,
	       overheads->batch);
}

static const char raw_legend[] =
	"Raw is libpmem2's non-temporal copy and drain to one mapping, or memcpy for reads.";
static const char remote_legend[] =
	"The volume has a local member and a remote one. The peer is one FUA write at a\n"
	"time to another export of that server, with a connection for each thread. The checks\n"
	"read the server's files.";

static void table_speed(const struct run *run, const struct results *results)
{
	print_machine(&run->machine, &run->volume);
	report_field("Working set", "%s on each side%s", size_short(run->working_set_bytes).text,
		     run_outgrows_cache(run) ? "" : " (too small: the cache affects the figures)");
	if (run->processes > 1)
		report_field("Rounds", "%u in each of %u processes", run->rounds, run->processes);
	else
		report_field("Rounds", "%u", run->rounds);
	if (run->baseline)
		report_field("Baseline", "%s", run->baseline->path);
	if (results->mode == MODE_REMOTE)
		report_field("Server", "nbdkit's file plugin on this machine, over %s",
			     run->tcp ? "loopback TCP" : "a Unix socket");
	if (results->mode == MODE_LATENCY) {
		print_latencies(run, &results->trials);
		return;
	}
	if (name_width(&results->trials, TOPIC_SPEED)) {
		print_ratios(run, &results->trials, results->mode);
		print_costs(run, &results->trials);
	}
	if (name_width(&results->trials, TOPIC_BATCH_SIZE))
		print_batch_sizes(run, &results->trials);
	if (results->overhead_count)
		print_overheads(results->overheads, results->overhead_count);
	printf("\n%s\n", results->mode == MODE_REMOTE ? remote_legend : raw_legend);
	printf("Figures are medians. The ratio, pmraid to its peer, is taken in each round; its\n"
	       "spread is (highest - lowest) / median, over the %s.\n"
	       "Latencies are in nanoseconds, with one reading of the clock. Bytes stored and\n"
	       "fences are pmraid's, for each write. A batch has the latency of all its requests,\n"
	       "and the stores and fences of one. Each case's last writes were read back intact.\n",
	       run->processes > 1 ? "medians of the processes" : "rounds");
	if (run->baseline)
		printf("The ratio to the baseline is of speeds: above 1, this build is the "
		       "faster.\n");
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

static void table_backups(const struct run *run, const struct backup_result *results,
			  unsigned count)
{
	print_machine(&run->machine, &results[0].volume);
	report_field("Rounds", "%u", run->rounds);
	printf("\n%-6s %9s %7s %7s %6s %6s %6s %8s %6s %6s %s\n", "level", "volume", "backup",
	       "raw", "ratio", "spread", "own", "longest", "pause", "copies", "target");
	for (const struct backup_result *r = results; r < results + count; r++)
		printf("%-6s %9s %7.2f %7.2f %6.2f %5.0f%% %6.2f %8.1f %6.1f %6.1f %s\n",
		       level_name(r->layout.level), size_short(r->size_bytes).text,
		       r->bytes_per_second.median / GIB, r->raw_bytes_per_second.median / GIB,
		       r->ratio.median, 100 * r->ratio.spread, r->own_ratio.median,
		       r->longest_write_ns.max / 1e6, r->pause_ns.max / 1e6, r->copies.median,
		       backup_met(r) ? "met" : "missed");
	printf("\nSpeeds are median GiB/s. Raw is write() and fsync() of the same bytes from "
	       "memory.\n"
	       "The backup goes through the control socket; \"own\" is the ratio without that.\n"
	       "The rest is beside a thread of random 4 KiB writes: the longest of those and the\n"
	       "longest pause, in milliseconds over all rounds, and how often the volume's size\n"
	       "was copied. The target is a ratio of %.1f and no write of %.0f ms. Each image was\n"
	       "read back intact.\n",
	       BACKUP_TARGET_RATIO, BACKUP_TARGET_WAIT_NS / 1e6);
}

static void table_growth(const struct run *run, const struct volume_facts *volume,
			 const struct growth_result *results, unsigned count)
{
	print_machine(&run->machine, volume);
	report_field("Rounds", "%u", run->rounds);
	printf("\n%-7s %9s %6s  %-10s %6s %6s %9s  %s\n", "job", "stored", "GiB/s", "peer", "ratio",
	       "spread", "DRAM", "target");
	for (const struct growth_result *r = results; r < results + count; r++)
		printf("%-7s %9s %6.2f  %-10s %6.2f %5.0f%% %9s  %s\n", r->name,
		       size_short(r->bytes).text, r->bytes_per_second.median / GIB, r->peer,
		       r->ratio.median, 100 * r->ratio.spread,
		       r->target > 0 ? size_short(r->dram_bytes).text : "-",
		       r->target <= 0		      ? "-"
		       : r->ratio.median >= r->target ? "met"
						      : "missed");
	printf("\nOn a two-way mirror. Raw stores the same bytes with libpmem2. Both sides take "
	       "the\n"
	       "page faults of files that have their space. Each volume was read back intact.\n");
}

static void print_commits(const struct commit_result *result, enum store peer, const char *name)
{
	const struct commit_paths *paths = &result->paths;
	const char *path = paths->atomic ? "atomic" : "journal";
	char level[16];

	(void)snprintf(level, sizeof(level), "%s%s", level_name(result->layout.level),
		       layout_suffix(&result->layout));
	printf("%-8s %5u %-8s %-8s %10.0f %10.0f %6.2f %5.0f%%\n", level, result->rows,
	       paths->atomic && paths->journal ? "both" : path, name,
	       result->commits_per_second[STORE_PMRAID].median,
	       result->commits_per_second[peer].median, result->ratios[peer].median,
	       100 * result->ratios[peer].spread);
}

static void print_connection(const struct layout *layout, const char *name,
			     const struct connection_case *timed)
{
	char level[16];

	(void)snprintf(level, sizeof(level), "%s%s", level_name(layout->level),
		       layout_suffix(layout));
	printf("%-8s %-14s %10.1f %10.1f %6.2f %5.0f%%\n", level, name, timed->pmraid_us.median,
	       timed->peer_us.median, timed->ratio.median, 100 * timed->ratio.spread);
}

static void print_connections(const struct commit_results *results)
{
	printf("\n%-8s %-14s %10s %10s %6s %6s\n", "level", "connection", "pmraid us", "peer us",
	       "times", "spread");
	for (unsigned i = 0; i < results->connection_count; i++) {
		const struct connection_result *result = &results->connections[i];

		print_connection(&result->layout, "beside another", &result->beside);
		print_connection(&result->layout, "first", &result->first);
	}
	printf("\nFigures are median microseconds to open a connection, read one row and close, "
	       "so\n"
	       "lower is better. The peer is the default VFS with its rollback journal. The "
	       "target\n"
	       "beside another connection is 2 times or less. A first one also opens the "
	       "volume.\n");
}

static void table_commits(const struct run *run, const struct commit_results *results)
{
	print_machine(&run->machine, &run->volume);
	report_field("SQLite", "%s", results->sqlite_version);
	report_field("Working set", "%s on each side, in rows of %d random bytes",
		     size_short(run->working_set_bytes).text, ROW_BYTES);
	report_field("Rounds", "%u", run->rounds);
	printf("\n%-8s %5s %-8s %-8s %10s %10s %6s %6s\n", "level", "rows", "commit", "against",
	       "pmraid /s", "peer /s", "ratio", "spread");
	for (unsigned i = 0; i < results->count; i++) {
		print_commits(&results->list[i], STORE_JOURNAL, "journal");
		print_commits(&results->list[i], STORE_WAL, "WAL");
	}
	printf("\nFigures are median commits a second, each of which changes so many random rows.\n"
	       "The peers are SQLite's default VFS on one file, with no redundancy: its rollback\n"
	       "journal with synchronous=EXTRA, and WAL with synchronous=FULL.%s\n"
	       "Each case's last rows were read back intact.\n",
	       run->machine.on_tmpfs ? " On tmpfs their\nfsync has nothing to do." : "");
	print_connections(results);
}

static void table_keys(const struct run *run, const struct key_results *results)
{
	print_machine(&run->machine, &run->volume);
	report_field("RocksDB", "%s, with memtables of %s", results->rocksdb_version,
		     size_short(results->memtable_bytes).text);
	report_field("Working set", "%s on each side, in keys of %d bytes with %d random ones",
		     size_short(run->working_set_bytes).text, KEY_BYTES, VALUE_BYTES);
	report_field("Rounds", "%u", run->rounds);
	printf("\n%-18s %-12s %10s %10s %6s %6s %6s\n", "level", "case", "pmraid /s", "peer /s",
	       "ratio", "spread", "target");
	for (const struct key_result *r = results->list; r < results->list + results->count; r++) {
		char level[32];

		(void)snprintf(level, sizeof(level), "%s%s%s", level_name(r->layout.level),
			       layout_suffix(&r->layout), r->layout.checksums ? " checksums" : "");
		printf("%-18s %-12s %10.0f %10.0f %6.2f %5.0f%%", level, r->name,
		       r->per_second[SIDE_OURS].median, r->per_second[SIDE_PEER].median,
		       r->ratio.median, 100 * r->ratio.spread);
		if (r->target > 0)
			printf(" %6.2f %s", r->target, key_result_met(r) ? "met" : "missed");
		printf("\n");
	}
	printf("\nFigures are db_bench's median operations a second, on one thread. The peer is\n"
	       "RocksDB's default file system on one directory, with no redundancy.%s\n"
	       "Each block that was read had its checksum verified, and both sides found as many\n"
	       "keys.\n",
	       run->machine.on_tmpfs ? " On tmpfs\nits fsync has nothing to do." : "");
}

const struct reporter reporter_table = {
	.speed = table_speed,
	.recovery = table_recovery,
	.backups = table_backups,
	.growth = table_growth,
	.commits = table_commits,
	.keys = table_keys,
};
