/* SPDX-License-Identifier: BSD-3-Clause */
/* Any number of threads may share a handle. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

#define THREADS 4
#define AREA_BYTES (128 * KIB)
#define AREA_WORDS (AREA_BYTES / 8)
/* Rows this far apart share a lock, in a volume of 4 KiB chunks or a mirror. */
#define FAR_BYTES (12 * MIB)

/* ThreadSanitizer defines these. Some races on the data are the very thing under test. */
void AnnotateIgnoreReadsBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreReadsEnd(const char *file, int line) __attribute__((weak));

struct run {
	struct fixture *fix;
	unsigned operations;
	size_t cell_bytes;
	uint8_t *shared;
	atomic_uint writers;
	atomic_uint new_words_seen;
};

struct worker {
	struct run *run;
	void (*body)(struct worker *worker);
	unsigned index;
	struct rng rng;
	uint64_t *buf;
	pthread_t thread;
	char failure[512];
};

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_5, .members = 4, .chunk_bytes = 4 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_5,
	  .members = 4,
	  .chunk_bytes = 8 * KIB,
	  .page_bytes = 4 * KIB,
	  .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 4 * KIB, .page_bytes = KIB },
	{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 4 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5,
	  .members = 4,
	  .chunk_bytes = 8 * KIB,
	  .page_bytes = 4 * KIB,
	  .checksums = true,
	  .quick = true },
};

static const unsigned write_flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };

static void *start_worker(void *arg)
{
	struct worker *worker = arg;

	worker->body(worker);
	return NULL;
}

static void run_workers(struct run *run, void (*body)(struct worker *worker))
{
	struct worker workers[THREADS] = { 0 };

	for (unsigned i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .run = run,
					      .body = body,
					      .index = i,
					      .rng = { rng_next(&run->fix->rng) },
					      .buf = must_alloc(AREA_BYTES) };
		assert_int_equal(
			pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]), 0);
	}
	for (unsigned i = 0; i < THREADS; i++) {
		assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
		free(workers[i].buf);
	}
	for (unsigned i = 0; i < THREADS; i++)
		if (workers[i].failure[0])
			fail_test("thread %u: %s", i, workers[i].failure);
}

static void expect(struct worker *worker, bool holds, const char *otherwise)
{
	if (!holds && !worker->failure[0])
		snprintf(worker->failure, sizeof(worker->failure), "%s", otherwise);
}

static void worker_write(struct worker *worker, const void *buf, size_t len, uint64_t offset)
{
	unsigned flags = write_flags[rng_below(&worker->rng, COUNT_OF(write_flags))];
	int result = pmraid_write(worker->run->fix->vol, buf, len, offset, flags);

	expect(worker, result == 0, pmraid_errormsg());
}

static void worker_read(struct worker *worker, size_t len, uint64_t offset)
{
	int result = pmraid_read(worker->run->fix->vol, worker->buf, len, offset);

	expect(worker, result == 0, pmraid_errormsg());
}

/* Runs @round healthy, and again after each loss that the level tolerates. */
static void healthy_then_degraded(struct fixture *fix, void (*round)(struct fixture *fix))
{
	fixture_create(fix);
	round(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		if (!shape_survives(&fix->shape, fix->away | SLOT(slot)))
			continue;
		fixture_take_away(fix, slot);
		round(fix);
	}
	fixture_close(fix); /* which looks for false alarms */
}

/* The threads own cells in turn, so that they share rows, cache lines and even words. */
static void write_own_cells(struct worker *worker)
{
	struct run *run = worker->run;

	for (unsigned i = 0; i < run->operations; i++) {
		uint64_t turn = rng_below(&worker->rng, AREA_BYTES / run->cell_bytes / THREADS);
		uint64_t offset = (turn * THREADS + worker->index) * run->cell_bytes +
				  rng_below(&worker->rng, 2) * FAR_BYTES;
		uint8_t *cell = run->fix->model + offset;

		worker_read(worker, run->cell_bytes, offset);
		expect(worker, memcmp(worker->buf, cell, run->cell_bytes) == 0,
		       "a neighbour's write changed this thread's bytes");
		rng_fill(&worker->rng, cell, run->cell_bytes);
		worker_write(worker, cell, run->cell_bytes, offset);
	}
}

static void disjoint_round(struct fixture *fix)
{
	static const size_t cells[] = { 61, 1001, 4096, 13001 };

	for (size_t i = 0; i < COUNT_OF(cells); i++) {
		struct run run = { fix, test_rounds(500), .cell_bytes = cells[i] };

		run_workers(&run, write_own_cells);
	}
	model_check(fix, AREA_BYTES, FAR_BYTES);
	model_check_windows(fix);
	model_check_redundancy(fix);
}

static void writers_that_share_rows_keep_their_own_bytes(void **state)
{
	healthy_then_degraded(*state, disjoint_round);
}

/* A word that shows where it belongs, and whose bytes all depend on its version. */
static uint64_t versioned_word(uint64_t index, uint8_t version)
{
	return version * UINT64_C(0x0101010101010101) ^ index << 8;
}

/* However the threads are scheduled, a reader must meet a writer at work. */
static bool must_go_on(struct run *run, bool writer, unsigned done)
{
	if (!writer)
		return atomic_load(&run->writers);
	return !atomic_load(&run->new_words_seen) && done < 100 * run->operations;
}

static void write_or_check_words(struct worker *worker)
{
	struct run *run = worker->run;
	bool writer = worker->index < THREADS / 2;
	uint64_t half = AREA_WORDS / 2;

	for (unsigned i = 0; i < run->operations || must_go_on(run, writer, i); i++) {
		uint64_t count = 1 + rng_below(&worker->rng, 2048);
		uint64_t first = (worker->index % 2) * half + rng_below(&worker->rng, half - count);
		/* An odd buffer must not make the copy tear the volume's words. */
		uint64_t skew = rng_below(&worker->rng, 8);

		if (writer) {
			for (uint64_t w = 0; w < count; w++)
				worker->buf[w] = versioned_word(first + w, (uint8_t)(1 + i % 255));
			memmove((uint8_t *)worker->buf + skew, worker->buf, count * 8);
			worker_write(worker, (uint8_t *)worker->buf + skew, count * 8, first * 8);
			continue;
		}
		if (AnnotateIgnoreReadsBegin)
			AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
		expect(worker,
		       !pmraid_read(run->fix->vol, (uint8_t *)worker->buf + skew, count * 8,
				    first * 8),
		       "a racing read failed");
		if (AnnotateIgnoreReadsEnd)
			AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
		memmove(worker->buf, (uint8_t *)worker->buf + skew, count * 8);
		for (uint64_t w = 0; w < count; w++)
			expect(worker,
			       worker->buf[w] == versioned_word(first + w, (uint8_t)worker->buf[w]),
			       "a word was neither old nor new");
		atomic_fetch_add(&run->new_words_seen, (uint8_t)worker->buf[0] != 0);
	}
	if (writer)
		atomic_fetch_sub(&run->writers, 1);
}

static void racing_round(struct fixture *fix)
{
	struct run run = { fix, test_rounds(2000), .writers = THREADS / 2 };
	uint64_t *words = must_alloc(AREA_BYTES);

	for (uint64_t w = 0; w < AREA_WORDS; w++)
		words[w] = versioned_word(w, 0);
	assert_ok(pmraid_write(fix->vol, words, AREA_BYTES, 0, 0));
	free(words);
	run_workers(&run, write_or_check_words);
	assert_true(atomic_load(&run.new_words_seen) > 0);
}

static void racing_reads_see_each_word_old_or_new(void **state)
{
	healthy_then_degraded(*state, racing_round);
}

__attribute__((no_sanitize("thread"))) static void scribble(volatile uint8_t *bytes, uint8_t value)
{
	for (size_t at = 0; at < AREA_BYTES; at += 61)
		bytes[at] = value;
}

/* One thread keeps changing the buffer that the others write, all to the same area. */
static void write_anywhere_or_scribble(struct worker *worker)
{
	struct run *run = worker->run;

	if (worker->index == 0) {
		while (atomic_load(&run->writers))
			scribble(run->shared, (uint8_t)rng_next(&worker->rng));
		return;
	}
	for (unsigned i = 0; i < run->operations; i++) {
		size_t len = rng_below(&worker->rng, AREA_BYTES / 2);

		worker_write(worker, run->shared + rng_below(&worker->rng, AREA_BYTES - len), len,
			     1 + rng_below(&worker->rng, AREA_BYTES - len));
	}
	atomic_fetch_sub(&run->writers, 1);
}

static void overlapping_round(struct fixture *fix)
{
	struct run run = { fix, test_rounds(300), .shared = must_alloc(AREA_BYTES),
			   .writers = THREADS - 1 };

	rng_fill(&fix->rng, run.shared, AREA_BYTES);
	run_workers(&run, write_anywhere_or_scribble);
	free(run.shared);
	/* The area's bytes are unspecified, but every way of reading them must agree. */
	assert_ok(pmraid_read(fix->vol, fix->model + 1, AREA_BYTES, 1));
	model_check_windows(fix);
	model_check_redundancy(fix);
}

static void overlapping_writes_of_a_changing_buffer_keep_the_redundancy(void **state)
{
	struct fixture *fix = *state;

	healthy_then_degraded(fix, overlapping_round);
}

static void fail_a_read(struct worker *worker)
{
	expect(worker, !*pmraid_errormsg(), "a new thread has another's message");
	expect(worker, pmraid_read(worker->run->fix->vol, worker->buf, 1, UINT64_MAX) == -ERANGE,
	       "a read past the end was not refused");
}

static void each_thread_has_its_own_message(void **state)
{
	struct run run = { .fix = *state };
	char before[1024];

	fixture_create_as(run.fix, PMRAID_LEVEL_0, 1, 0);
	assert_refused(pmraid_zero(run.fix->vol, 1, 0, 1U << 31), EINVAL);
	snprintf(before, sizeof(before), "%s", pmraid_errormsg());
	run_workers(&run, fail_a_read);
	assert_string_equal(pmraid_errormsg(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = { FIXTURE_TEST(each_thread_has_its_own_message) };
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	failed += RUN_FOR_SHAPES(writers_that_share_rows_keep_their_own_bytes, shapes);
	failed += RUN_FOR_SHAPES(racing_reads_see_each_word_old_or_new, shapes);
	/* From the second shape on: level 0 has no redundancy to keep, and no locks. */
	failed += run_for_shapes("overlapping_writes_of_a_changing_buffer_keep_the_redundancy",
				 overlapping_writes_of_a_changing_buffer_keep_the_redundancy,
				 shapes + 1, COUNT_OF(shapes) - 1);
	return failed;
}
