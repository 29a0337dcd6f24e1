// SPDX-License-Identifier: BSD-3-Clause
/* The report for programs: one JSON object, printed only if the whole run succeeds. */
#include <stdio.h>

#include "cli/message.h"
#include "cli/names.h"
#include "cli/report.h"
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

static struct json_object *case_json(const struct case_result *result)
{
	struct json_object *object = report_object();
	struct json_object *speeds = report_object(), *ratios = report_object();

	for (unsigned id = 0; id < SUBJECT_COUNT; id++) {
		report_add(speeds, subjects[id]->name, summary_json(&result->bytes_per_second[id]));
		if (id != SUBJECT_PMRAID)
			report_add(ratios, subjects[id]->name, summary_json(&result->ratio[id]));
	}
	report_add_string(object, "operation", operation_name(result->workload->operation));
	report_add_number(object, "request_bytes", result->workload->request_bytes);
	report_add_number(object, "checked_bytes", result->checked_bytes);
	report_add(object, "bytes_per_second", speeds);
	report_add(object, "ratio", ratios);
	return object;
}

static struct json_object *level_json(const struct level_result *result)
{
	struct json_object *object = report_object(), *cases = report_array();

	for (unsigned i = 0; i < WORKLOAD_COUNT; i++)
		report_append(cases, case_json(&result->cases[i]));
	report_add_string(object, "level", level_name(result->layout->level));
	report_add_number(object, "members", result->layout->members);
	report_add_number(object, "data_members", result->layout->data_members);
	report_add_number(object, "chunk_bytes", result->volume.chunk_bytes);
	report_add(object, "cases", cases);
	return object;
}

static struct json_object *medium_json(const struct machine *machine,
				       const struct volume_facts *volume)
{
	struct json_object *object = report_object();

	report_add_string(object, "type", machine->on_tmpfs ? "tmpfs" : "dax");
	report_add_string(object, "directory", machine->dir);
	report_add_bool(object, "emulated", volume->emulated);
	return object;
}

static struct json_object *root_json(const struct run *run, const struct volume_facts *volume)
{
	struct json_object *root = report_object();

	report_add_string(root, "version", pmraid_version());
	report_add(root, "medium", medium_json(&run->machine, volume));
	report_add_string(root, "cpu", run->machine.cpu);
	report_add_string(root, "kernel", volume->kernel);
	return root;
}

static void json_finish(const struct run *run, const struct level_result *results, unsigned count)
{
	struct json_object *root = root_json(run, &results[0].volume), *levels = report_array();

	for (unsigned i = 0; i < count; i++)
		report_append(levels, level_json(&results[i]));
	report_add_number(root, "cache_bytes", run->machine.cache_bytes);
	report_add_bool(root, "cache_assumed", run->machine.cache_assumed);
	report_add_number(root, "working_set_bytes", run->working_set_bytes);
	report_add_bool(root, "outgrows_cache", run_outgrows_cache(run));
	report_add_number(root, "rounds", run->rounds);
	report_add(root, "levels", levels);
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
	report_add_number(root, "rounds", run->rounds);
	report_add(root, "volumes", volumes);
	report_print_json(root);
}

const struct reporter reporter_json = { .finish = json_finish, .recovery = json_recovery };
