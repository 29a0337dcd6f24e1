// SPDX-License-Identifier: BSD-3-Clause
#include "runner.h"

#include <stdlib.h>

#include "cli/message.h"
#include "cli/progress.h"

/* The subjects stay open from one trial to the next if they can: making them takes longest. */
struct stage {
	struct run *run;
	const struct trial *last;
	struct subject sides[SIDE_COUNT];
	uint64_t seed; /* new for each plan, so that none can pass its check on another's data */
};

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

struct subject_setup trial_setup(const struct run *run, const struct trial *trial)
{
	return (struct subject_setup){
		.layout = &trial->layout,
		.working_set_bytes = trial->working_set_bytes,
		.on_tmpfs = run->machine.on_tmpfs,
		.dir = run->machine.dir,
		.named = run->named,
	};
}

static bool is_repair(const struct trial *trial)
{
	return trial->workload.operation == OPERATION_REBUILD ||
	       trial->workload.operation == OPERATION_SCRUB;
}

static int time_repair(const struct subject *subject, enum operation operation, double *speed)
{
	const struct subject_ops *ops = subject->ops;
	uint64_t bytes;
	double start;

	if (operation == OPERATION_REBUILD && ops->replace(subject->state))
		return -1;
	start = now_seconds();
	if ((operation == OPERATION_REBUILD ? ops->rebuild : ops->scrub)(subject->state, &bytes))
		return -1;
	*speed = (double)bytes / (now_seconds() - start);
	return 0;
}

static void deal(struct plan *plan, const struct trial *trial)
{
	plan_shuffle(plan);
	if (trial->workload.operation == OPERATION_DEGRADED_READ)
		plan_keep_lost(plan, &trial->layout);
}

/* The sides take turns at the same requests, and at going first. */
static int time_round(const struct stage *stage, const struct trial *trial, struct plan *plan,
		      unsigned threads, unsigned round, double speeds[SIDE_COUNT][MAX_ROUNDS])
{
	deal(plan, trial);
	for (unsigned turn = 0; turn < SIDE_COUNT; turn++) {
		unsigned side = (turn + round) % SIDE_COUNT;
		struct pass pass = { .threads = threads };
		double *speed = &speeds[side][round];

		if (is_repair(trial)) {
			if (time_repair(&stage->sides[side], trial->workload.operation, speed))
				return -1;
			continue;
		}
		if (pass_run(&pass, &stage->sides[side], plan))
			return -1;
		*speed = (double)(plan->count * plan->workload.request_bytes) / pass.seconds;
	}
	return 0;
}

static int time_rounds(const struct stage *stage, struct trial *trial, struct plan *plan)
{
	double speeds[SIDE_COUNT][MAX_ROUNDS], base[SIDE_COUNT][MAX_ROUNDS];
	double gains[SIDE_COUNT][MAX_ROUNDS], ratios[MAX_ROUNDS];
	unsigned rounds = stage->run->rounds, from = trial->base_threads;

	for (unsigned round = 0; round < rounds; round++) {
		if ((from && time_round(stage, trial, plan, from, round, base)) ||
		    time_round(stage, trial, plan, trial->threads, round, speeds))
			return -1;
		for (unsigned side = 0; side < SIDE_COUNT; side++)
			gains[side][round] = speeds[side][round] / (from ? base[side][round] : 1);
		ratios[round] = gains[SIDE_OURS][round] / gains[SIDE_PEER][round];
	}
	for (unsigned side = 0; side < SIDE_COUNT; side++) {
		trial->sides[side].bytes_per_second = summarise(speeds[side], rounds);
		if (from)
			trial->sides[side].gain = summarise(gains[side], rounds);
	}
	trial->ratio = summarise(ratios, rounds);
	return 0;
}

/* A pass of its own, so that reading the clock takes nothing from the throughput. */
static int time_requests(const struct stage *stage, struct trial *trial, struct plan *plan)
{
	double *latencies, writes = 0;
	int err = 0;

	deal(plan, trial);
	latencies = (double *)buffer_new(plan->count * sizeof(*latencies));
	for (size_t i = 0; i < plan->count; i++)
		writes += plan->requests[i].data != NULL;
	for (unsigned side = 0; side < SIDE_COUNT && !err; side++) {
		struct pass pass = { .threads = trial->threads, .latencies_ns = latencies };

		err = pass_run(&pass, &stage->sides[side], plan);
		trial->sides[side].p50_ns = summarise(latencies, (unsigned)plan->count).median;
		trial->sides[side].p999_ns = latencies[plan->count * 999 / 1000];
		if (side == SIDE_OURS && writes > 0) {
			trial->stored_bytes = (double)pass.stored_bytes / writes;
			trial->fences = (double)pass.fences / writes;
		}
	}
	free(latencies);
	return err;
}

/*
 * Some CPUs move zeros faster than real data, so no case may meet a blank medium. @filling then
 * says what both sides hold.
 */
static int fill(struct stage *stage, const struct trial *trial, struct plan *filling)
{
	static const struct workload whole = { .operation = OPERATION_WRITE,
					       .request_bytes = WORKING_SET_UNIT_BYTES };

	plan_init(filling, &whole, trial->working_set_bytes, stage->seed++);
	plan_shuffle(filling);
	for (const struct subject *s = stage->sides; s < stage->sides + SIDE_COUNT; s++) {
		struct pass pass = { .threads = 1 };

		if (pass_run(&pass, s, filling) ||
		    (trial->workload.operation == OPERATION_DEGRADED_READ &&
		     s->ops->degrade(s->state)))
			return -1;
	}
	return 0;
}

static int measure(struct stage *stage, struct trial *trial)
{
	enum operation operation = trial->workload.operation;
	bool writes = operation == OPERATION_WRITE || operation == OPERATION_MIXED;
	struct plan filling, plan;
	int err = fill(stage, trial, &filling);

	plan_init(&plan, &trial->workload, trial->working_set_bytes, stage->seed++);
	if (!err)
		err = time_rounds(stage, trial, &plan);
	if (!err && !is_repair(trial))
		err = time_requests(stage, trial, &plan);
	for (unsigned side = 0; side < SIDE_COUNT && !err; side++) {
		trial->checked_bytes = 0;
		err = pass_check(&stage->sides[side], writes ? &plan : &filling,
				 &trial->checked_bytes);
	}
	plan_free(&plan);
	plan_free(&filling);
	trial->measured = !err;
	return err;
}

static int close_side(struct subject *subject)
{
	void *state = subject->state;

	subject->state = NULL;
	return state ? subject->ops->close(state) : 0;
}

static int open_side(const struct run *run, const struct trial *trial, struct subject *subject)
{
	struct subject_setup setup = trial_setup(run, trial);
	struct scratch scratch;
	int err;

	if (subject->state)
		return 0;
	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	err = subject->ops->open(&subject->state, scratch.path, &setup);
	return scratch_remove(&scratch) ? -1 : err;
}

static bool same_volume(const struct trial *a, const struct trial *b)
{
	return a->layout.level == b->layout.level && a->layout.members == b->layout.members &&
	       a->working_set_bytes == b->working_set_bytes;
}

static int set_stage(struct stage *stage, const struct trial *trial)
{
	struct subject *ours = &stage->sides[SIDE_OURS], *peer = &stage->sides[SIDE_PEER];
	const struct trial *last = stage->last ? stage->last : trial;
	bool spoilt = last->workload.operation == OPERATION_DEGRADED_READ ||
		      last->working_set_bytes != trial->working_set_bytes;

	stage->last = trial;
	if (((spoilt || !same_volume(last, trial)) && close_side(ours)) ||
	    ((spoilt || last->peer != trial->peer) && close_side(peer)))
		return -1;
	ours->ops = &subject_pmraid;
	peer->ops = trial->peer;
	if (open_side(stage->run, trial, ours) || open_side(stage->run, trial, peer))
		return -1;
	return subject_pmraid_describe(ours->state, &stage->run->volume);
}

int trials_run_on(struct run *run, const struct trials *trials,
		  const struct subject sides[SIDE_COUNT])
{
	struct stage stage = { .run = run, .sides = { sides[SIDE_OURS], sides[SIDE_PEER] } };

	for (unsigned i = 0; i < trials->count; i++)
		if (measure(&stage, &trials->list[i]))
			return -1;
	return 0;
}

int trials_run(struct run *run, const struct trials *trials)
{
	const struct trial *end = trials->list + trials->count;
	struct stage stage = { .run = run };
	int err = 0;

	/* Those that share a volume run together. */
	for (struct trial *first = trials->list; first < end; first++)
		for (struct trial *trial = first; trial < end && !err; trial++)
			if (!trial->measured && trial->peer->open && same_volume(first, trial))
				err = set_stage(&stage, trial) || measure(&stage, trial);
	for (unsigned side = 0; side < SIDE_COUNT; side++)
		err |= close_side(&stage.sides[side]);
	return err ? -1 : 0;
}
