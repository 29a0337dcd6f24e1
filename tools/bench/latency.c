// SPDX-License-Identifier: BSD-3-Clause
#include "latency.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "batches.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "pinned.h"

#define MOST_WRITES 32768
/* A writer that is starved must not hold up the run. */
#define MOST_SECONDS 1.0
/* The neighbour goes through this many requests again and again. */
#define NEIGHBOUR_REQUESTS 30000
/*
 * Writes that race must not overlap, so the writer has the first of every so many blocks, and the
 * neighbour the others. They meet in every row. Even in FEW_ROWS_BYTES the neighbour then has more
 * blocks than the 128 extents within which pmraid_writev() refuses a repeat.
 */
#define STRIDE_BLOCKS 4

/* One thread's requests, and how far it got with them. */
struct part {
	struct plan plan;
	size_t distinct; /* after so many, the requests repeat */
	size_t done;
	double seconds;
	int err;
};

struct duet {
	const struct subject *subject;
	struct part writer, neighbour;
	double *latencies_ns;
	atomic_bool started, ended;
};

struct figures {
	double p50_ns[MAX_ROUNDS], p999_ns[MAX_ROUNDS], longest_ns[MAX_ROUNDS];
	double speed[MAX_ROUNDS], neighbour_speed[MAX_ROUNDS];
};

/* Draws @count writes to @owned blocks of each stride, from its @first on. */
static void draw_part(struct part *part, const struct trial *trial, size_t count, unsigned first,
		      unsigned owned)
{
	struct workload workload = trial->workload;
	size_t len = workload.request_bytes;
	struct plan *plan = &part->plan;

	workload.round_requests = count;
	plan_start(plan, &workload, trial->company.span_bytes / STRIDE_BLOCKS * owned);
	plan_shuffle(plan);
	part->distinct = plan->count;
	for (struct request *r = plan->requests; r < plan->requests + plan->count; r++) {
		uint64_t block = r->offset / len;

		r->offset = (block / owned * STRIDE_BLOCKS + first + block % owned) * len;
	}
	plan->requests = must_have(reallocarray(plan->requests, count, sizeof(*plan->requests)));
	for (; plan->count < count; plan->count++)
		plan->requests[plan->count] = plan->requests[plan->count - part->distinct];
}

static int write_one(const struct subject *subject, const struct plan *plan, size_t index)
{
	const struct request *request = &plan->requests[index];

	return subject->ops->write(subject->state, request->data, plan->workload.request_bytes,
				   request->offset, 0);
}

static void *be_writer(void *arg)
{
	struct duet *duet = arg;
	struct part part = duet->writer; /* a copy, which shares no cache line with the neighbour */
	double start, last;

	while (!atomic_load(&duet->started))
		sched_yield();
	start = last = now_seconds();
	for (part.done = 0;
	     part.done < part.plan.count && part.seconds < MOST_SECONDS && !part.err;) {
		double now;

		part.err = write_one(duet->subject, &part.plan, part.done);
		wait_for_stores();
		now = now_seconds();
		duet->latencies_ns[part.done++] = (now - last) * 1e9;
		part.seconds = now - start;
		last = now;
	}
	atomic_store(&duet->ended, true);
	duet->writer = part;
	return NULL;
}

static void *be_neighbour(void *arg)
{
	struct duet *duet = arg;
	struct part part = duet->neighbour;
	struct batches batches;
	double start;

	batches_init_writes(&batches, duet->subject, &part.plan, 0, part.plan.count);
	atomic_store(&duet->started, true);
	start = now_seconds();
	do {
		size_t at = part.done % part.plan.count;
		size_t count = batches_next(&batches, at, part.plan.count);

		part.err = batches.call_requests > 1 ? batches_call(&batches, at, count)
						     : write_one(duet->subject, &part.plan, at);
		part.done += count;
	} while (!part.err && !atomic_load(&duet->ended));
	part.seconds = now_seconds() - start;
	batches_free(&batches);
	duet->neighbour = part;
	return NULL;
}

static int play_duet(struct duet *duet)
{
	bool alone = !duet->neighbour.plan.workload.batch;
	pthread_t writer, neighbour;
	int err;

	atomic_store(&duet->started, alone);
	err = pinned_start(&writer, 0, be_writer, duet);
	if (!err) {
		if (!alone)
			err = pinned_start(&neighbour, 1, be_neighbour, duet);
		if (err)
			atomic_store(&duet->started, true);
		else if (!alone)
			pthread_join(neighbour, NULL);
		pthread_join(writer, NULL);
	}
	if (err)
		complain("cannot start a thread: %s; raise ulimit -u", strerror(err));
	return err || duet->writer.err || duet->neighbour.err ? -1 : 0;
}

static double speed_of(const struct part *part)
{
	return part->done ? (double)(part->done * part->plan.workload.request_bytes) / part->seconds
			  : 0;
}

static void note_round(struct figures *figures, unsigned round, const struct duet *duet)
{
	struct summary latencies = summarise(duet->latencies_ns, (unsigned)duet->writer.done);

	figures->p50_ns[round] = latencies.median;
	figures->p999_ns[round] = duet->latencies_ns[duet->writer.done * 999 / 1000];
	figures->longest_ns[round] = latencies.max;
	figures->speed[round] = speed_of(&duet->writer);
	figures->neighbour_speed[round] = speed_of(&duet->neighbour);
}

static int check_part(const struct subject *subject, const struct part *part, uint64_t *bytes)
{
	struct plan written = part->plan;

	written.count = part->done < part->distinct ? part->done : part->distinct;
	written.workload.batch = 0;
	return pass_check(subject, &written, bytes);
}

static int run_round(const struct run *run, struct trial *trial, const struct subject *sides,
		     unsigned round, struct figures *figures)
{
	size_t writes = trial->working_set_bytes / trial->workload.request_bytes;
	struct part writer = { 0 }, neighbour = { 0 };
	double *latencies_ns;
	int err = 0;

	if (writes > MOST_WRITES)
		writes = MOST_WRITES;
	latencies_ns = (double *)buffer_new(writes * sizeof(*latencies_ns));
	draw_part(&writer, trial, writes, 0, 1);
	draw_part(&neighbour, trial, NEIGHBOUR_REQUESTS, 1, STRIDE_BLOCKS - 1);
	neighbour.plan.workload.batch = trial->company.neighbour_batch;
	for (unsigned turn = 0; turn < run_sides(run) && !err; turn++) {
		unsigned side = side_at(turn, round, run_sides(run));
		struct duet duet = { .subject = &sides[side],
				     .writer = writer,
				     .neighbour = neighbour,
				     .latencies_ns = latencies_ns };
		uint64_t bytes = 0;

		err = play_duet(&duet);
		if (!err)
			note_round(&figures[side], round, &duet);
		if (!err && round == run->rounds - 1)
			err = check_part(duet.subject, &duet.writer, &bytes) ||
			      check_part(duet.subject, &duet.neighbour, &bytes);
		if (side == SIDE_OURS)
			trial->checked_bytes = bytes;
	}
	plan_free(&writer.plan);
	plan_free(&neighbour.plan);
	free(latencies_ns);
	return err;
}

int latency_run(const struct run *run, struct trial *trial, const struct subject sides[SIDE_COUNT])
{
	static struct figures figures[SIDE_COUNT];
	const double *ours = figures[SIDE_OURS].speed;
	unsigned rounds = run->rounds;

	for (unsigned round = 0; round < rounds; round++)
		if (run_round(run, trial, sides, round, figures))
			return -1;
	trial->ratio = summarise_ratios(ours, figures[SIDE_PEER].speed, rounds);
	if (run->baseline)
		trial->baseline_ratio =
			summarise_ratios(ours, figures[SIDE_BASELINE].speed, rounds);
	for (unsigned side = 0; side < run_sides(run); side++)
		trial->sides[side] = (struct side_result){
			.bytes_per_second = summarise(figures[side].speed, rounds),
			.p50_ns = summarise(figures[side].p50_ns, rounds).median,
			.p999_ns = summarise(figures[side].p999_ns, rounds).median,
			.longest_ns = summarise(figures[side].longest_ns, rounds).median,
			.neighbour_bytes_per_second =
				summarise(figures[side].neighbour_speed, rounds).median,
		};
	trial->measured = true;
	return 0;
}
