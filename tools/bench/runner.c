// SPDX-License-Identifier: BSD-3-Clause
#include "runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "scratch.h"

/* Each plan has a seed of its own, so that no case can pass its check on another's data. */
#define FILL_SEED 0
#define CASE_SEED(index) ((index) + 1)

const struct subject_ops *const subjects[SUBJECT_COUNT] = {
	[SUBJECT_RAW] = &subject_raw,
	[SUBJECT_PMRAID] = &subject_pmraid,
};

struct subject {
	const struct subject_ops *ops;
	void *state; /* NULL until it is open */
};

static int play(const struct subject *subject, const struct plan *plan)
{
	const struct request *request = plan->requests, *end = request + plan->count;
	size_t len = plan->workload.request_bytes;
	int err = 0;

	if (plan->workload.operation == OPERATION_WRITE)
		for (; request < end && !err; request++)
			err = subject->ops->write(subject->state, request->data, len,
						  request->offset);
	else
		for (; request < end && !err; request++)
			err = subject->ops->read(subject->state, plan->buffer, len,
						 request->offset);
	return err;
}

/* Compares the whole working set with what the plan's writes stored. */
static int check(const struct subject *subject, const struct plan *plan)
{
	size_t len = plan->workload.request_bytes;

	for (size_t i = 0; i < plan->count; i++) {
		const struct request *request = &plan->requests[i];

		if (subject->ops->read(subject->state, plan->buffer, len, request->offset))
			return -1;
		if (memcmp(plan->buffer, request->data, len) != 0) {
			complain("%s read back other bytes than the %zu written at offset %" PRIu64
				 "; this is a bug or faulty memory, so please report it",
				 subject->ops->name, len, request->offset);
			return -1;
		}
	}
	return 0;
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Sorts @values. */
struct summary summarise(double *values, unsigned count)
{
	struct summary summary;

	qsort(values, count, sizeof(*values), compare_doubles);
	summary.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
	summary.min = values[0];
	summary.max = values[count - 1];
	summary.spread = (summary.max - summary.min) / summary.median;
	return summary;
}

/* The subjects take turns at the same requests, so that a change in the load meets them all. */
static int time_rounds(const struct run *run, const struct subject *opened, struct plan *plan,
		       struct case_result *result)
{
	double speeds[SUBJECT_COUNT][MAX_ROUNDS], ratios[SUBJECT_COUNT][MAX_ROUNDS];

	for (unsigned round = 0; round < run->rounds; round++) {
		plan_shuffle(plan);
		for (unsigned id = 0; id < SUBJECT_COUNT; id++) {
			double start = now_seconds();

			if (play(&opened[id], plan))
				return -1;
			speeds[id][round] =
				(double)run->working_set_bytes / (now_seconds() - start);
		}
		for (unsigned id = 0; id < SUBJECT_COUNT; id++)
			ratios[id][round] = speeds[SUBJECT_PMRAID][round] / speeds[id][round];
	}
	for (unsigned id = 0; id < SUBJECT_COUNT; id++) {
		result->bytes_per_second[id] = summarise(speeds[id], run->rounds);
		result->ratio[id] = summarise(ratios[id], run->rounds);
	}
	return 0;
}

static int run_case(const struct run *run, const struct subject *opened, unsigned index,
		    struct case_result *result)
{
	struct plan plan;
	int err;

	*result = (struct case_result){ .workload = &workloads[index] };
	if (plan_init(&plan, result->workload, run->working_set_bytes, CASE_SEED(index)))
		return -1;
	err = time_rounds(run, opened, &plan, result);
	if (plan.workload.operation == OPERATION_WRITE) {
		for (unsigned id = 0; id < SUBJECT_COUNT && !err; id++)
			err = check(&opened[id], &plan);
		result->checked_bytes = plan.count * plan.workload.request_bytes;
	}
	plan_free(&plan);
	return err;
}

/* Some CPUs move zeros faster than real data, so no case may meet a blank medium. */
static int fill(const struct run *run, const struct subject *opened)
{
	static const struct workload filling = { OPERATION_WRITE, WORKING_SET_UNIT_BYTES };
	struct plan plan;
	int err = 0;

	if (plan_init(&plan, &filling, run->working_set_bytes, FILL_SEED))
		return -1;
	plan_shuffle(&plan);
	for (unsigned id = 0; id < SUBJECT_COUNT && !err; id++)
		err = play(&opened[id], &plan);
	plan_free(&plan);
	return err;
}

static struct subject_setup setup_for(const struct run *run, const struct layout *layout)
{
	return (struct subject_setup){
		.layout = layout,
		.working_set_bytes = run->working_set_bytes,
		.on_tmpfs = run->machine.on_tmpfs,
	};
}

static int open_subject(const struct run *run, const struct layout *layout, struct subject *subject)
{
	struct subject_setup setup = setup_for(run, layout);
	struct scratch scratch;
	int err;

	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	err = subject->ops->open(&subject->state, scratch.path, &setup);
	return scratch_remove(&scratch) ? -1 : err;
}

uint64_t run_footprint_bytes(const struct run *run, const struct layout *layout)
{
	struct subject_setup setup = setup_for(run, layout);
	uint64_t bytes = 0;

	for (unsigned id = 0; id < SUBJECT_COUNT; id++)
		bytes += subjects[id]->footprint_bytes(&setup);
	return bytes;
}

int run_level(const struct run *run, const struct layout *layout, struct level_result *result)
{
	struct subject opened[SUBJECT_COUNT] = { 0 };
	int err = 0;

	result->layout = layout;
	for (unsigned id = 0; id < SUBJECT_COUNT && !err; id++) {
		opened[id].ops = subjects[id];
		err = open_subject(run, layout, &opened[id]);
	}
	if (!err)
		err = subject_pmraid_describe(opened[SUBJECT_PMRAID].state, &result->volume);
	if (!err)
		err = fill(run, opened);
	for (unsigned index = 0; index < WORKLOAD_COUNT && !err; index++)
		err = run_case(run, opened, index, &result->cases[index]);

	for (unsigned id = 0; id < SUBJECT_COUNT; id++)
		if (opened[id].state && opened[id].ops->close(opened[id].state))
			err = -1;
	return err;
}
