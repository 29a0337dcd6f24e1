// SPDX-License-Identifier: BSD-3-Clause
/* The report for programs: one JSON object, printed only if the whole run succeeds. */
#include <stdio.h>

#include "cli/message.h"
#include "cli/names.h"
#include "cli/report.h"
#include "library.h"
#include "reporter.h"

static void add_figure(struct json_object *object, const char *key, double value)
{
	char text[32];

	(void)snprintf(text, sizeof(text), "%.4f", value);
	report_add(object, key, must_have(json_object_new_double_s(value, text)));
}

static struct json_object *summary_json(const struct summary *summary)
{
	struct json_object *object = report_object();

	add_figure(object, "median", summary->median);
	add_figure(object, "min", summary->min);
	add_figure(object, "max", summary->max);
	add_figure(object, "spread", summary->spread);
	return object;
}

static struct json_object *side_json(const struct trial *trial, enum side side)
{
	const struct side_result *result = &trial->sides[side];
	struct json_object *object = report_object();

	report_add(object, "bytes_per_second", summary_json(&result->bytes_per_second));
	report_add_known(object, "p50_ns", (uint64_t)result->p50_ns, result->p50_ns > 0);
	report_add_known(object, "p999_ns", (uint64_t)result->p999_ns, result->p999_ns > 0);
	if (trial->topic == TOPIC_BATCH_SIZE)
		add_figure(object, "ns_per_extent", trial_ns_per_request(trial, side));
	if (trial->topic == TOPIC_LATENCY) {
		report_add_number(object, "longest_ns", (uint64_t)result->longest_ns);
		add_figure(object, "neighbour_bytes_per_second",
			   result->neighbour_bytes_per_second);
	}
	if (trial->base_threads)
		report_add(object, "gain", summary_json(&result->gain));
	return object;
}

static struct json_object *trial_json(const struct run *run, const struct trial *trial)
{
	const struct workload *workload = &trial->workload;
	struct json_object *object = report_object();

	report_add_string(object, "name", trial->name);
	report_add_string(object, "against", trial->peer->name);
	if (trial->target > 0) {
		add_figure(object, "target", trial->target);
		report_add_bool(object, "met", trial_met(trial));
	}
	report_add(object, "ratio", summary_json(&trial->ratio));
	report_add_string(object, "level", level_name(trial->layout.level));
	report_add_number(object, "members", trial->layout.members);
	if (trial->layout.page_bytes)
		report_add_number(object, "page_bytes", trial->layout.page_bytes);
	if (trial->layout.checksums)
		report_add_bool(object, "checksums", true);
	report_add_string(object, "operation", operation_name(workload->operation));
	if (workload->access)
		report_add_string(object, "map", access_name(workload->access));
	report_add_string(object, "pattern", workload->sequential ? "sequential" : "random");
	report_add_string(object, "flags", flags_name(workload->flags));
	report_add_number(object, "request_bytes", workload->request_bytes);
	if (workload->batch)
		report_add_number(object, "batch", workload->batch);
	if (workload->records)
		report_add_number(object, "records", workload->records);
	report_add_number(object, "threads", trial->threads);
	report_add_number(object, "working_set_bytes", trial_span_bytes(trial));
	report_add_number(object, "checked_bytes", trial->checked_bytes);
	if (trial->topic == TOPIC_LATENCY) {
		report_add_number(object, "span_bytes", trial->company.span_bytes);
		report_add_number(object, "neighbour_batch", trial->company.neighbour_batch);
	} else {
		add_figure(object, "stored_bytes_per_write", trial->stored_bytes);
		add_figure(object, "fences_per_write", trial->fences);
	}
	report_add(object, "pmraid", side_json(trial, SIDE_OURS));
	report_add(object, "peer", side_json(trial, SIDE_PEER));
	if (trial_has_baseline(run, trial)) {
		report_add(object, "baseline", side_json(trial, SIDE_BASELINE));
		report_add(object, "baseline_ratio", summary_json(&trial->baseline_ratio));
	}
	return object;
}

static struct json_object *overhead_json(const struct overhead *overhead)
{
	struct json_object *object = report_object();

	report_add_string(object, "level", level_name(overhead->level));
	report_add_number(object, "size_bytes", overhead->size_bytes);
	report_add(object, "open_ns", summary_json(&overhead->open_ns));
	report_add_number(object, "volume_dram_bytes", overhead->volume_dram_bytes);
	report_add_number(object, "thread_dram_bytes", overhead->thread_dram_bytes);
	report_add_number(object, "batch", overhead->batch);
	report_add_number(object, "batch_dram_bytes", overhead->batch_dram_bytes);
	report_add_bool(object, "met", overhead_met(overhead));
	return object;
}

static struct json_object *root_json(const struct run *run, const struct volume_facts *volume)
{
	struct json_object *root = report_object(), *machine = report_object();

	report_add_string(machine, "cpu", run->machine.cpu);
	report_add_string(machine, "kernel", volume->kernel);
	report_add_number(machine, "cache_bytes", run->machine.cache_bytes);
	report_add_bool(machine, "cache_assumed", run->machine.cache_assumed);
	report_add_string(machine, "medium", run->machine.on_tmpfs ? "tmpfs" : "dax");
	report_add_string(machine, "directory", run->machine.dir);
	report_add_bool(machine, "emulated", volume->emulated);
	report_add_string(root, "version", pmraid_version());
	report_add(root, "machine", machine);
	report_add_number(root, "rounds", run->rounds);
	return root;
}

static void json_speed(const struct run *run, const struct results *results)
{
	struct json_object *root = root_json(run, &run->volume);
	struct json_object *cases = report_array(), *skipped = report_array();
	struct json_object *batches = results->mode == MODE_SCALE ? report_array() : NULL;
	const struct trials *trials = &results->trials;

	for (const struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		if (t->measured)
			report_append(t->topic == TOPIC_BATCH_SIZE ? batches : cases,
				      trial_json(run, t));
		else
			report_append(skipped, must_have(json_object_new_string(t->name)));
	}
	report_add_number(root, "processes", run->processes);
	if (run->baseline)
		report_add_string(root, "baseline", run->baseline->path);
	report_add_number(root, "working_set_bytes", run->working_set_bytes);
	if (results->mode == MODE_REMOTE)
		report_add_string(root, "transport", run->tcp ? "tcp" : "unix");
	report_add_bool(root, "outgrows_cache", run_outgrows_cache(run));
	report_add(root, results->mode == MODE_TARGETS ? "targets" : "cases", cases);
	report_add(root, "skipped", skipped);
	if (results->mode == MODE_SCALE) {
		struct json_object *volumes = report_array();

		for (unsigned i = 0; i < results->overhead_count; i++)
			report_append(volumes, overhead_json(&results->overheads[i]));
		report_add(root, "volumes", volumes);
		report_add(root, "batches", batches);
	}
	report_print_json(root);
}

static struct json_object *recovery_json(const struct recovery_result *result)
{
	struct json_object *object = report_object();

	report_add_string(object, "level", level_name(result->layout->level));
	report_add_number(object, "members", result->layout->members);
	report_add_number(object, "size_bytes", result->size_bytes);
	report_add(object, "clean_open_ns", summary_json(&result->clean_open_ns));
	report_add(object, "crashed_open_ns", summary_json(&result->crashed_open_ns));
	report_add(object, "recovery_ns", summary_json(&result->recovery_ns));
	report_add(object, "records", summary_json(&result->records));
	report_add(object, "batches", summary_json(&result->batches));
	return object;
}

static void json_recovery(const struct run *run, const struct recovery_result *results,
			  unsigned count)
{
	struct json_object *root = root_json(run, &results[0].volume), *volumes = report_array();

	for (unsigned i = 0; i < count; i++)
		report_append(volumes, recovery_json(&results[i]));
	report_add(root, "volumes", volumes);
	report_print_json(root);
}

static struct json_object *backup_json(const struct backup_result *result)
{
	struct json_object *object = report_object();

	report_add_string(object, "level", level_name(result->layout.level));
	report_add_number(object, "members", result->layout.members);
	report_add_number(object, "page_bytes", result->layout.page_bytes);
	report_add_bool(object, "checksums", result->layout.checksums);
	report_add_number(object, "size_bytes", result->size_bytes);
	report_add(object, "bytes_per_second", summary_json(&result->bytes_per_second));
	report_add(object, "raw_bytes_per_second", summary_json(&result->raw_bytes_per_second));
	report_add(object, "ratio", summary_json(&result->ratio));
	report_add(object, "own_ratio", summary_json(&result->own_ratio));
	report_add(object, "longest_write_ns", summary_json(&result->longest_write_ns));
	report_add(object, "pause_ns", summary_json(&result->pause_ns));
	report_add(object, "copies", summary_json(&result->copies));
	report_add_bool(object, "met", backup_met(result));
	return object;
}

static void json_backups(const struct run *run, const struct backup_result *results, unsigned count)
{
	struct json_object *root = root_json(run, &results[0].volume), *volumes = report_array();

	for (unsigned i = 0; i < count; i++)
		report_append(volumes, backup_json(&results[i]));
	report_add(root, "volumes", volumes);
	report_print_json(root);
}

static void json_growth(const struct run *run, const struct volume_facts *volume,
			const struct growth_result *results, unsigned count)
{
	struct json_object *root = root_json(run, volume), *jobs = report_array();

	for (const struct growth_result *result = results; result < results + count; result++) {
		struct json_object *object = report_object();

		report_add_string(object, "name", result->name);
		report_add_string(object, "peer", result->peer);
		report_add_number(object, "bytes", result->bytes);
		report_add(object, "bytes_per_second", summary_json(&result->bytes_per_second));
		report_add(object, "ratio", summary_json(&result->ratio));
		report_add_known(object, "dram_bytes", result->dram_bytes, result->target > 0);
		report_append(jobs, object);
	}
	report_add(root, "jobs", jobs);
	report_print_json(root);
}

static struct json_object *commit_json(const struct commit_result *result)
{
	static const char *const names[STORE_COUNT] = { "pmraid", "journal", "wal" };
	struct json_object *object = report_object();

	report_add_string(object, "level", level_name(result->layout.level));
	report_add_number(object, "members", result->layout.members);
	if (result->layout.page_bytes)
		report_add_number(object, "page_bytes", result->layout.page_bytes);
	report_add_number(object, "rows_per_commit", result->rows);
	report_add_number(object, "commits_per_round", result->commits);
	report_add_number(object, "atomic_commits", result->paths.atomic);
	report_add_number(object, "journal_commits", result->paths.journal);
	report_add_number(object, "checked_rows", result->checked_rows);
	for (unsigned store = 0; store < STORE_COUNT; store++) {
		struct json_object *side = report_object();

		report_add(side, "commits_per_second",
			   summary_json(&result->commits_per_second[store]));
		if (store != STORE_PMRAID)
			report_add(side, "ratio", summary_json(&result->ratios[store]));
		report_add(object, names[store], side);
	}
	return object;
}

static struct json_object *connection_json(const struct layout *layout, bool first,
					   const struct connection_case *timed)
{
	struct json_object *object = report_object();

	report_add_string(object, "level", level_name(layout->level));
	report_add_number(object, "members", layout->members);
	if (layout->page_bytes)
		report_add_number(object, "page_bytes", layout->page_bytes);
	report_add_number(object, "other_connections", !first);
	report_add(object, "pmraid_us", summary_json(&timed->pmraid_us));
	report_add(object, "peer_us", summary_json(&timed->peer_us));
	report_add(object, "time_ratio", summary_json(&timed->ratio));
	return object;
}

static struct json_object *connections_json(const struct commit_results *results)
{
	struct json_object *cases = report_array();

	for (unsigned i = 0; i < results->connection_count; i++) {
		const struct connection_result *result = &results->connections[i];

		report_append(cases, connection_json(&result->layout, false, &result->beside));
		report_append(cases, connection_json(&result->layout, true, &result->first));
	}
	return cases;
}

static void json_commits(const struct run *run, const struct commit_results *results)
{
	struct json_object *root = root_json(run, &run->volume), *cases = report_array();

	for (unsigned i = 0; i < results->count; i++)
		report_append(cases, commit_json(&results->list[i]));
	report_add_string(root, "sqlite_version", results->sqlite_version);
	report_add_number(root, "working_set_bytes", run->working_set_bytes);
	report_add_number(root, "row_bytes", ROW_BYTES);
	report_add(root, "cases", cases);
	report_add(root, "connections", connections_json(results));
	report_print_json(root);
}

static struct json_object *key_json(const struct key_result *result)
{
	struct json_object *object = report_object();

	report_add_string(object, "name", result->name);
	report_add_string(object, "level", level_name(result->layout.level));
	report_add_number(object, "members", result->layout.members);
	if (result->layout.page_bytes)
		report_add_number(object, "page_bytes", result->layout.page_bytes);
	if (result->layout.checksums)
		report_add_bool(object, "checksums", true);
	report_add_number(object, "operations_per_round", result->operations);
	for (unsigned side = SIDE_OURS; side <= SIDE_PEER; side++) {
		struct json_object *speed = report_object();

		report_add(speed, "operations_per_second", summary_json(&result->per_second[side]));
		report_add(object, side == SIDE_OURS ? "pmraid" : "peer", speed);
	}
	report_add(object, "ratio", summary_json(&result->ratio));
	if (result->target > 0) {
		add_figure(object, "target", result->target);
		report_add_bool(object, "met", key_result_met(result));
	}
	return object;
}

static void json_keys(const struct run *run, const struct key_results *results)
{
	struct json_object *root = root_json(run, &run->volume), *cases = report_array();

	for (unsigned i = 0; i < results->count; i++)
		report_append(cases, key_json(&results->list[i]));
	report_add_string(root, "rocksdb_version", results->rocksdb_version);
	report_add_number(root, "working_set_bytes", run->working_set_bytes);
	report_add_number(root, "memtable_bytes", results->memtable_bytes);
	report_add(root, "cases", cases);
	report_print_json(root);
}

const struct reporter reporter_json = {
	.speed = json_speed,
	.recovery = json_recovery,
	.backups = json_backups,
	.growth = json_growth,
	.commits = json_commits,
	.keys = json_keys,
};
