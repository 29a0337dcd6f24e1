/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Threads whose batches want the same few rows, in opposite orders, all get through, beside single
 * writes, rebuilds and scrubs. Each thread has a plot of its own in each row.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "injury.h"

#define BATCH_THREADS 3
#define THREADS (BATCH_THREADS + 2)
#define ROWS ((size_t)8)
#define PLOT_BYTES ((size_t)301)
/* Each plot is written as two neighbours. */
#define PASS_EXTENTS (2 * ROWS)
/* As many empty extents as let a second pass overlap the first. */
#define PADDING 128

struct worker {
	struct fixture *fix;
	unsigned index;
	struct rng rng;
	pthread_t thread;
	atomic_uint calls;
	char failure[512];
};

static const struct shape shapes[] = { PLAIN_SHAPES, REDUNDANT_SHAPES, STRIP_SHAPES,
				       CHECKED(1, 2, 0), CHECKED(5, 4, 4 * KIB) };
static const unsigned write_flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC_EACH };

static uint64_t row_bytes;
static atomic_bool stopping;

/* Rows that are 34 apart mostly share a lock. The second plot of a row crosses a page. */
static uint64_t plot_offset(const struct worker *worker, size_t row)
{
	return (row / 2 + row % 2 * 34) * row_bytes + 4 * KIB - 450 + worker->index * PLOT_BYTES;
}

static void expect(struct worker *worker, bool holds, const char *otherwise)
{
	if (!holds && !worker->failure[0])
		snprintf(worker->failure, sizeof(worker->failure), "%s", otherwise);
}

/* With NULL for `bytes`, each plot gets new bytes, which are put in the model. */
static void add_pass(struct worker *worker, struct pmraid_iov *iov, bool backwards,
		     const uint8_t *bytes)
{
	for (size_t i = 0; i < ROWS; i++) {
		uint64_t offset = plot_offset(worker, backwards ? ROWS - 1 - i : i);
		const uint8_t *from = bytes ? bytes : worker->fix->model + offset;
		size_t cut = rng_below(&worker->rng, PLOT_BYTES);

		if (!bytes)
			rng_fill(&worker->rng, worker->fix->model + offset, PLOT_BYTES);
		iov[2 * i] = (struct pmraid_iov){ offset, from, cut };
		iov[2 * i + 1] = (struct pmraid_iov){ offset + cut, from + cut, PLOT_BYTES - cut };
	}
}

/* A piece of the first pass that had to wait for its row must still not land on the second's. */
static int write_batch(struct worker *worker, unsigned flags)
{
	struct pmraid_iov iov[2 * PASS_EXTENTS + PADDING] = { { 0 } };
	uint8_t overwritten[PLOT_BYTES];

	rng_fill(&worker->rng, overwritten, sizeof(overwritten));
	add_pass(worker, iov, worker->index % 2, overwritten);
	add_pass(worker, iov + PASS_EXTENTS + PADDING, rng_below(&worker->rng, 2), NULL);
	return pmraid_writev(worker->fix->vol, iov, COUNT_OF(iov), flags);
}

static int write_singly(struct worker *worker, unsigned flags)
{
	int rc = 0;

	for (size_t row = 0; !rc && row < ROWS; row++) {
		uint64_t offset = plot_offset(worker, row);

		rng_fill(&worker->rng, worker->fix->model + offset, PLOT_BYTES);
		rc = pmraid_write(worker->fix->vol, worker->fix->model + offset, PLOT_BYTES, offset,
				  flags);
	}
	return rc;
}

static void check_plots(struct worker *worker)
{
	uint8_t found[ROWS][PLOT_BYTES];
	struct pmraid_read_iov iov[ROWS];

	for (size_t row = 0; row < ROWS; row++)
		iov[row] = (struct pmraid_read_iov){ plot_offset(worker, row), found[row],
						     PLOT_BYTES };
	expect(worker, !pmraid_readv(worker->fix->vol, iov, ROWS), pmraid_errormsg());
	for (size_t row = 0; row < ROWS; row++)
		expect(worker,
		       !memcmp(found[row], worker->fix->model + iov[row].offset, PLOT_BYTES),
		       "a plot does not hold the last bytes that were written to it");
}

/* A thread goes on until all are stopped, so that each has to get through beside the others. */
static void *work(void *arg)
{
	struct worker *worker = arg;

	while (!stopping) {
		unsigned flags = write_flags[rng_below(&worker->rng, COUNT_OF(write_flags))];
		int rc = worker->index < BATCH_THREADS ? write_batch(worker, flags)
						       : write_singly(worker, flags);

		expect(worker, !rc, pmraid_errormsg());
		check_plots(worker);
		worker->calls++;
	}
	return NULL;
}

/* A thread that is deadlocked or starved keeps this waiting, until the test is timed out. */
static void await_calls(struct worker workers[THREADS], unsigned calls)
{
	unsigned wanted[THREADS];

	for (unsigned i = 0; i < THREADS; i++)
		wanted[i] = workers[i].calls + calls;
	for (unsigned i = 0; i < THREADS; i++)
		while (workers[i].calls < wanted[i])
			usleep(1000);
}

static void repair_beside(struct fixture *fix, struct worker workers[THREADS])
{
	unsigned slot = (unsigned)rng_below(&fix->rng, fix->shape.members);

	await_calls(workers, test_rounds(200));
	replace_member(fix, 0);
	if (!shape_survives(&fix->shape, SLOT(slot)))
		return;
	assert_ok(pmraid_fail(fix->vol, slot));
	await_calls(workers, test_rounds(50));
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

static void batches_in_opposite_orders_all_finish(void **state)
{
	static struct worker workers[THREADS];
	struct fixture *fix = *state;

	start_volume(fix, 0);
	row_bytes = zone_info(fix->vol, 0).row_bytes ? zone_info(fix->vol, 0).row_bytes : 64 * KIB;
	stopping = false;
	for (unsigned i = 0; i < THREADS; i++) {
		workers[i] =
			(struct worker){ .fix = fix, .index = i, .rng = { rng_next(&fix->rng) } };
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	repair_beside(fix, workers);
	stopping = true;
	for (unsigned i = 0; i < THREADS; i++)
		assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
	for (unsigned i = 0; i < THREADS; i++)
		if (workers[i].failure[0])
			fail_test("thread %u: %s", i, workers[i].failure);
	model_check(fix, 40 * row_bytes, 0);
	assert_whole(fix);
}

int main(void)
{
	sigbus_setup();
	return RUN_FOR_SHAPES(batches_in_opposite_orders_all_finish, shapes);
}
