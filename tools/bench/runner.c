// SPDX-License-Identifier: BSD-3-Clause
#include "runner.h"

#include <stdlib.h>

#include "cli/progress.h"
#include "view.h"

/* A trial, and the subjects that take turns at it. */
struct contest {
	struct trial *trial;
	const struct subject *sides;
	unsigned side_count, rounds;
};

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

struct summary summarise(double *values, unsigned count)
{
	struct summary summary;

	qsort(values, count, sizeof(*values), compare_doubles);
	summary.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
	summary.min = values[0];
	summary.max = values[count - 1];
	summary.spread = summary.median > 0 ? (summary.max - summary.min) / summary.median : 0;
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

/* Leaves a subject with all of its working set to resync, and with what @plan writes, if any. */
static int map_for_a_while(const struct trial *trial, const struct subject *subject,
			   const struct plan *plan)
{
	enum access access = trial->workload.access;
	struct view view;
	int err = 0;

	if (view_open(&view, subject, access, trial->working_set_bytes))
		return -1;
	if (plan)
		err = pass_run(&(struct pass){ .threads = 1 }, &view.subject, plan);
	else if (access == ACCESS_UNPERSISTED)
		err = subject_fill(&view.subject, trial->working_set_bytes);
	return view_close(&view) || err ? -1 : 0;
}

static int time_repair(const struct trial *trial, const struct subject *subject, double *speed)
{
	const struct subject_ops *ops = subject->ops;
	enum operation operation = trial->workload.operation;
	int (*repair)(void *, uint64_t *) = operation == OPERATION_REBUILD ? ops->rebuild
					    : operation == OPERATION_SCRUB ? ops->scrub
									   : ops->resync;
	uint64_t bytes;
	double start;

	if (operation == OPERATION_REBUILD && ops->replace(subject->state))
		return -1;
	if (operation == OPERATION_RESYNC && map_for_a_while(trial, subject, NULL))
		return -1;
	start = now_seconds();
	if (repair(subject->state, &bytes))
		return -1;
	*speed = (double)bytes / (now_seconds() - start);
	return 0;
}

static void deal(struct plan *plan, const struct trial *trial)
{
	plan_shuffle(plan);
	if (plan->workload.operation == OPERATION_DEGRADED_READ)
		plan_keep_lost(plan, &trial->layout);
}

unsigned side_at(unsigned turn, unsigned round, unsigned count)
{
	return (round + (round / count % 2 ? count - turn : turn)) % count;
}

static int time_turn(const struct trial *trial, const struct subject *subject,
		     const struct plan *plan, unsigned threads, double *speed)
{
	struct pass pass = { .threads = threads };

	if (trial_is_repair(trial))
		return time_repair(trial, subject, speed);
	if (pass_run(&pass, subject, plan))
		return -1;
	*speed = (double)(plan->count * plan->workload.request_bytes) / pass.seconds;
	return 0;
}

/* The requests in one turn: an equal share of the round's, in whole batches. */
static size_t turn_requests(const struct trial *trial, const struct plan *plan)
{
	size_t unit = plan->workload.batch ? plan->workload.batch : 1;
	size_t turns = trial->turns ? trial->turns : 1;

	return (plan->count + turns * unit - 1) / (turns * unit) * unit;
}

/* The sides take turns at the same requests. A side's speed in the round is that of its median
 * turn. */
static int time_round(const struct contest *contest, struct plan *plan, unsigned threads,
		      unsigned round, double speeds[SIDE_COUNT][MAX_ROUNDS])
{
	const struct trial *trial = contest->trial;
	double turn_speeds[SIDE_COUNT][MAX_TURNS];
	unsigned turns = 0;
	size_t share;

	deal(plan, trial);
	share = turn_requests(trial, plan);
	for (size_t at = 0; at < plan->count; at += share, turns++) {
		struct plan part = *plan;

		part.requests += at;
		part.count = plan->count - at < share ? plan->count - at : share;
		for (unsigned place = 0; place < contest->side_count; place++) {
			unsigned side = side_at(place, round + turns, contest->side_count);

			if (time_turn(trial, &contest->sides[side], &part, threads,
				      &turn_speeds[side][turns]))
				return -1;
		}
	}
	for (unsigned side = 0; side < contest->side_count; side++)
		speeds[side][round] = summarise(turn_speeds[side], turns).median;
	return 0;
}

struct summary summarise_ratios(const double *ours, const double *theirs, unsigned rounds)
{
	double ratios[MAX_ROUNDS];

	for (unsigned round = 0; round < rounds; round++)
		ratios[round] = ours[round] / theirs[round];
	return summarise(ratios, rounds);
}

static int time_rounds(const struct contest *contest, struct plan *plan)
{
	static double speeds[SIDE_COUNT][MAX_ROUNDS], base[SIDE_COUNT][MAX_ROUNDS];
	static double gains[SIDE_COUNT][MAX_ROUNDS];
	struct trial *trial = contest->trial;
	unsigned rounds = contest->rounds, from = trial->base_threads;

	for (unsigned round = 0; round < rounds; round++) {
		if ((from && time_round(contest, plan, from, round, base)) ||
		    time_round(contest, plan, trial->threads, round, speeds))
			return -1;
		for (unsigned side = 0; side < contest->side_count; side++)
			gains[side][round] = speeds[side][round] / (from ? base[side][round] : 1);
	}
	trial->ratio = summarise_ratios(gains[SIDE_OURS], gains[SIDE_PEER], rounds);
	/* Speeds, not gains: a build that is slower on one thread must not seem the better one. */
	if (contest->side_count > SIDE_BASELINE)
		trial->baseline_ratio =
			summarise_ratios(speeds[SIDE_OURS], speeds[SIDE_BASELINE], rounds);
	for (unsigned side = 0; side < contest->side_count; side++) {
		trial->sides[side].bytes_per_second = summarise(speeds[side], rounds);
		if (from)
			trial->sides[side].gain = summarise(gains[side], rounds);
	}
	return 0;
}

/* A pass of its own, so that reading the clock takes nothing from the throughput. */
static int time_requests(const struct contest *contest, struct plan *plan)
{
	struct trial *trial = contest->trial;
	double *latencies, writes = 0;
	int err = 0;

	deal(plan, trial);
	latencies = (double *)buffer_new(plan->count * sizeof(*latencies));
	for (size_t i = 0; i < plan->count; i++)
		writes += plan->requests[i].data != NULL;
	for (unsigned side = 0; side < contest->side_count && !err; side++) {
		struct pass pass = { .threads = trial->threads, .latencies_ns = latencies };

		err = pass_run(&pass, &contest->sides[side], plan);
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

static int check_sides(const struct contest *contest, const struct plan *plan)
{
	for (unsigned side = 0; side < contest->side_count; side++) {
		contest->trial->checked_bytes = 0;
		if (pass_check(&contest->sides[side], plan, &contest->trial->checked_bytes))
			return -1;
	}
	return 0;
}

/* A resync would mend whatever a persist had missed, so the primary is taken away before one. */
static int check_other_copy(const struct subject *ours, const struct plan *plan)
{
	const struct subject_ops *ops = ours->ops;
	uint64_t bytes = 0;

	return ops->degrade(ours->state) || pass_check(ours, plan, &bytes) ||
	       ops->replace(ours->state) || ops->rebuild(ours->state, &bytes);
}

/* Reading back shows nothing of the redundancy, and no other case would scrub these volumes. */
static int check_redundancy(const struct contest *contest, const struct plan *plan)
{
	const struct layout *layout = &contest->trial->layout;
	const struct subject *ours = &contest->sides[SIDE_OURS];
	uint64_t bytes;

	if (contest->trial->workload.access)
		return check_other_copy(ours, plan);
	return layout->page_bytes || layout->checksums ? ours->ops->scrub(ours->state, &bytes) : 0;
}

static bool has_writes(const struct workload *workload)
{
	return workload->operation == OPERATION_WRITE || workload->operation == OPERATION_MIXED;
}

static int time_all(const struct contest *contest)
{
	const struct trial *trial = contest->trial;
	struct workload workload = trial->workload;
	struct plan plan;
	int err;

	plan_start(&plan, &workload, trial_span_bytes(trial));
	err = time_rounds(contest, &plan);
	plan_free(&plan);
	if (err || trial_is_repair(trial))
		return err;
	if (trial->clocked_requests)
		workload.round_requests = trial->clocked_requests;
	plan_start(&plan, &workload, trial_span_bytes(trial));
	err = time_requests(contest, &plan) ||
	      (has_writes(&workload) &&
	       (check_sides(contest, &plan) || check_redundancy(contest, &plan)));
	plan_free(&plan);
	return err;
}

/* A case without writes is checked on data that is written before it, in requests like its own. */
static int time_without_writes(const struct contest *contest)
{
	const struct subject *end = contest->sides + contest->side_count;
	struct workload workload = contest->trial->workload;
	bool degraded = workload.operation == OPERATION_DEGRADED_READ;
	struct plan known;
	uint64_t bytes;
	int err = 0;

	workload.operation = OPERATION_WRITE;
	plan_start(&known, &workload, trial_span_bytes(contest->trial));
	plan_shuffle(&known);
	for (const struct subject *s = contest->sides; s < end && !err; s++)
		err = pass_run(&(struct pass){ .threads = 1 }, s, &known) ||
		      (degraded && s->ops->degrade && s->ops->degrade(s->state));
	err = err || time_all(contest) || check_sides(contest, &known);
	for (const struct subject *s = contest->sides; s < end && degraded && !err; s++)
		if (s->ops->degrade)
			err = s->ops->replace(s->state) || s->ops->rebuild(s->state, &bytes);
	plan_free(&known);
	return err;
}

/* Some CPUs move zeros faster than real data, so no case may meet a blank medium. */
int subject_fill(const struct subject *subject, uint64_t working_set_bytes)
{
	static const struct workload whole = { .operation = OPERATION_WRITE,
					       .request_bytes = WORKING_SET_UNIT_BYTES };
	struct plan plan;
	int err;

	plan_start(&plan, &whole, working_set_bytes);
	plan_shuffle(&plan);
	err = pass_run(&(struct pass){ .threads = 1 }, subject, &plan);
	plan_free(&plan);
	return err;
}

static int time_resyncs(const struct contest *contest)
{
	const struct subject *end = contest->sides + contest->side_count;
	struct workload workload = contest->trial->workload;
	int err = time_all(contest);
	struct plan known;
	uint64_t bytes;

	workload.operation = OPERATION_WRITE;
	plan_start(&known, &workload, contest->trial->working_set_bytes);
	plan_shuffle(&known);
	for (const struct subject *s = contest->sides; s < end && !err; s++)
		err = map_for_a_while(contest->trial, s, &known) ||
		      s->ops->resync(s->state, &bytes);
	err = err || check_sides(contest, &known) || check_redundancy(contest, &known);
	plan_free(&known);
	return err;
}

static int time_and_check(const struct contest *contest)
{
	return has_writes(&contest->trial->workload) ? time_all(contest)
						     : time_without_writes(contest);
}

/* Each side is resynced afterwards, since a map's record changes how its range is written. */
static int time_in_maps(struct contest contest)
{
	const struct trial *trial = contest.trial;
	struct subject sides[SIDE_COUNT];
	struct view views[SIDE_COUNT];
	unsigned open = 0;
	uint64_t bytes;
	int err;

	for (; open < contest.side_count; open++) {
		if (view_open(&views[open], &contest.sides[open], trial->workload.access,
			      trial_span_bytes(trial)))
			break;
		sides[open] = views[open].subject;
	}
	contest.sides = sides;
	err = open < contest.side_count || time_and_check(&contest);
	while (open--)
		err |= view_close(&views[open]) ||
		       (sides[open].ops->resync &&
			sides[open].ops->resync(sides[open].state, &bytes));
	return err;
}

int trial_run(const struct run *run, struct trial *trial, const struct subject sides[SIDE_COUNT])
{
	unsigned side_count = trial_has_baseline(run, trial) ? SIDE_COUNT : SIDE_BASELINE;
	const struct contest contest = { trial, sides, side_count, run->rounds };
	int err;

	if (trial->workload.operation == OPERATION_RESYNC)
		err = time_resyncs(&contest);
	else
		err = trial->workload.access ? time_in_maps(contest) : time_and_check(&contest);
	trial->measured = !err;
	return err ? -1 : 0;
}
