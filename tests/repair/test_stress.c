/* SPDX-License-Identifier: BSD-3-Clause */
/* Repair under pressure: beside threads that read and write, and in a process that is killed. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "injury.h"
#include "process.h"

#define WORKERS 3
/*
 * Workers own cells in turn. A cell is no whole number of words, so neighbours share words, lines
 * and rows.
 */
#define CELL_BYTES (20 * KIB + 3)
#define CELLS_IN_AREA (4 * WORKERS)
#define AREAS 4 /* spread over the volume, so that a rebuild passes through them */
#define CALLS_IN_A_LIFE 64

struct worker {
	struct fixture *fix;
	unsigned index;
	struct rng rng;
	pthread_t thread;
	atomic_bool stop;
	atomic_uint calls;
	char failure[512];
};

static const struct shape shapes[] = { REDUNDANT_SHAPES, UNSTRIPED(1, 3), STRIPED(0, 2),
				       STRIP_SHAPE, CHECKED_SHAPES };
static const struct shape killed_shapes[] = { UNSTRIPED(1, 2), STRIPED(5, 3) };

static uint64_t area_start(const struct fixture *fix, uint64_t area)
{
	return area * (fix->size / AREAS);
}

static void call_once(struct worker *worker)
{
	static const unsigned flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	struct fixture *fix = worker->fix;
	struct rng *rng = &worker->rng;
	uint64_t cell = rng_below(rng, CELLS_IN_AREA / WORKERS) * WORKERS + worker->index;
	uint64_t start = area_start(fix, rng_below(rng, AREAS)) + cell * CELL_BYTES;
	uint64_t offset = start + rng_below(rng, CELL_BYTES);
	size_t len = 1 + rng_below(rng, start + CELL_BYTES - offset);
	uint8_t buf[CELL_BYTES];
	int result = 0;

	if (rng_below(rng, 2)) {
		rng_fill(rng, fix->model + offset, len);
		result = pmraid_write(fix->vol, fix->model + offset, len, offset,
				      flags[rng_below(rng, COUNT_OF(flags))]);
	}
	if (!result)
		result = pmraid_read(fix->vol, buf, CELL_BYTES, start);
	if (result || memcmp(buf, fix->model + start, CELL_BYTES) != 0)
		(void)snprintf(worker->failure, sizeof(worker->failure), "cell at %" PRIu64 ": %s",
			       start, result ? pmraid_errormsg() : "wrong bytes");
	atomic_fetch_add_explicit(&worker->calls, 1, memory_order_relaxed);
}

static void *live_briefly(void *arg)
{
	struct worker *worker = arg;

	for (unsigned i = 0; i < CALLS_IN_A_LIFE && !worker->failure[0]; i++)
		call_once(worker);
	return NULL;
}

/* All but the first worker keep starting new threads. */
static void *work(void *arg)
{
	struct worker *worker = arg;
	pthread_t thread;

	while (!atomic_load(&worker->stop) && !worker->failure[0]) {
		if (!worker->index)
			live_briefly(worker);
		else if (pthread_create(&thread, NULL, live_briefly, worker) ||
			 pthread_join(thread, NULL))
			(void)snprintf(worker->failure, sizeof(worker->failure), "no new thread");
		usleep(500); /* leaves the repair a processor */
	}
	return NULL;
}

static struct worker workers[WORKERS];
static unsigned workers_running;

static void stop_workers(void)
{
	for (; workers_running; workers_running--) {
		atomic_store(&workers[workers_running - 1].stop, true);
		pthread_join(workers[workers_running - 1].thread, NULL);
	}
}

static void scrub_clean(struct fixture *fix)
{
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

/* Each injury leaves the volume whole again. */
static void fail_and_replace(struct fixture *fix, uint64_t slots)
{
	for_each_bit (slot, slots)
		assert_ok(pmraid_fail(fix->vol, slot));
	for_each_bit (slot, slots)
		replace_member(fix, slot);
}

static void fail_and_readd(struct fixture *fix, uint64_t slots)
{
	for (unsigned again = 0; again < 4; again++) {
		for_each_bit (slot, slots) {
			assert_ok(pmraid_fail(fix->vol, slot));
			usleep((useconds_t)rng_below(&fix->rng, 3000));
		}
		for_each_bit (slot, slots)
			assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
}

static void truncate_and_replace(struct fixture *fix, uint64_t slots)
{
	for_each_bit (slot, slots)
		file_resize(fix->members[slot], 0);
	for_each_bit (slot, slots)
		replace_member(fix, slot);
}

/* No scribbling, which could land after the repair. Clearing zeroes the page, so a miss shows. */
static void poison_and_scrub(struct fixture *fix, uint64_t slots)
{
	uint64_t at = member_info(fix->vol, 0).data_offset;

	for (unsigned page = 0; page < 16; page++) {
		for_each_bit (slot, slots)
			poison_mappings(fix->members[slot], at + page * PAGE_BYTES);
		usleep((useconds_t)rng_below(&fix->rng, 1000));
	}
	scrub_clean(fix);
	assert_int_equal(poisoned_pages(), 0);
}

static void replace_live(struct fixture *fix, uint64_t slots)
{
	(void)slots;
	replace_member(fix, (unsigned)rng_below(&fix->rng, fix->shape.members));
}

/* Picks as many victims as the level can do without. */
static uint64_t pick_victims(struct fixture *fix)
{
	uint64_t slots = 0;

	for (unsigned draw = 0; draw < 3; draw++) {
		uint64_t more = slots | SLOT(rng_below(&fix->rng, fix->shape.members));

		if (shape_survives(&fix->shape, more))
			slots = more;
	}
	return slots;
}

static int injure_beside_workers(void *arg)
{
	static void (*const injuries[])(struct fixture *fix, uint64_t slots) = {
		fail_and_replace, fail_and_readd, truncate_and_replace,
		poison_and_scrub, replace_live,
	};
	struct fixture *fix = arg;
	uint64_t first = rng_below(&fix->rng, COUNT_OF(injuries));

	start_volume(fix, 0);
	for (unsigned i = 0; i < WORKERS; i++) {
		workers[i] = (struct worker){ .fix = fix, .index = i };
		workers[i].rng = rng_stream(rng_next(&fix->rng));
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
		workers_running++;
	}
	for (unsigned round = 0; round < test_rounds(COUNT_OF(injuries)); round++) {
		injuries[(first + round) % COUNT_OF(injuries)](fix, pick_victims(fix));
		assert_failed_slots(fix, 0);
	}
	stop_workers();
	for (unsigned i = 0; i < WORKERS; i++) {
		assert_string_equal(workers[i].failure, "");
		assert_true(atomic_load(&workers[i].calls) > 0);
	}
	for (unsigned area = 0; area < AREAS; area++)
		model_check(fix, CELLS_IN_AREA * CELL_BYTES, area_start(fix, area));
	assert_whole(fix);
	return 0;
}

/* Runs in a child, so that a failed assertion leaves no thread behind. */
static void threads_see_the_right_data_through_every_repair(void **state)
{
	assert_int_equal(child_run(injure_beside_workers, *state), 0);
}

struct attempt {
	struct fixture *fix;
	struct path successor;
	unsigned kill_at;
};

static int replace_until_killed(void *arg)
{
	const struct attempt *attempt = arg;
	struct fixture *fix = attempt->fix;

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_write(fix->vol, fix->model, FILLED_BYTES, 0, 0));
	msync_kill_at(attempt->kill_at);
	assert_ok(pmraid_replace(fix->vol, 0, attempt->successor.text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	return 0;
}

/* Return: whether the rebuild resumed by itself. */
static bool finish_replacing(struct fixture *fix, const struct path *successor)
{
	const char *dir = fix->dir.text;
	bool resumed;

	assert_ok(open_members(&fix->vol, &dir, 1, PMRAID_OPEN_NO_THREAD));
	model_check_windows(fix);
	resumed = member_info(fix->vol, 0).rebuilding_path[0];
	if (!resumed && strcmp(member_info(fix->vol, 0).path, successor->text))
		assert_ok(pmraid_replace(fix->vol, 0, successor->text, PMRAID_JOIN_FORCE));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_string_equal(member_info(fix->vol, 0).path, successor->text);
	unlink(fix->members[0]);
	fix->paths[0] = *successor;
	assert_failed_slots(fix, 0);
	/* A member that was called whole must now serve. */
	fix->away = SLOT(1);
	fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
	model_check_windows(fix);
	fix->away = 0;
	fixture_open(fix, 0);
	return resumed;
}

/* Each msync is a step. Unless there is time, a run takes some of them, and the seed says which. */
static void a_replacement_killed_at_any_step_resumes_or_starts_again(void **state)
{
	struct attempt attempt = { .fix = *state };
	struct fixture *fix = *state;
	unsigned resumed = 0;
	int status;

	msync_use(fix);
	start_volume(fix, 0);
	do {
		uint64_t stride = test_is_long() ? 1 : 4 + attempt.kill_at / 2;

		attempt.kill_at += 1 + (unsigned)rng_below(&fix->rng, stride);
		attempt.successor = new_path(fix);
		if (rng_below(&fix->rng, 2))
			assert_ok(pmraid_fail(fix->vol, 0));
		fixture_close(fix);
		rng_fill(&fix->rng, fix->model, FILLED_BYTES);
		status = child_run(replace_until_killed, &attempt);
		assert_true(status == 0 || status == -SIGKILL);
		resumed += finish_replacing(fix, &attempt.successor);
	} while (status);
	assert_true(resumed > 0);
	assert_whole(fix);
}

static int create_until_killed(void *arg)
{
	const struct attempt *attempt = arg;

	msync_kill_at(attempt->kill_at);
	return fixture_try_create(attempt->fix, 0) != 0;
}

static void a_create_killed_at_any_step_leaves_a_whole_volume_or_none(void **state)
{
	struct attempt attempt = { .fix = *state };
	struct fixture *fix = *state;
	int status;

	msync_use(fix);
	do {
		attempt.kill_at++;
		status = child_run(create_until_killed, &attempt);
		assert_true(status == 0 || status == -SIGKILL);
		if (fixture_try_open(fix, 0)) {
			assert_int_equal(status, -SIGKILL);
			continue;
		}
		assert_failed_slots(fix, 0);
		model_check_windows(fix);
		fixture_close(fix);
	} while (status);
	assert_true(attempt.kill_at > 1);
}

static int die_with_a_batch_in_the_log(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	assert_ok(pmraid_zero(fix->vol, 1, FILLED_BYTES, 0));
	msync_kill_at(1);
	model_write(fix, PAGE_BYTES, 0, PMRAID_WRITE_ATOMIC);
	return 0;
}

static int die_after_a_write(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	assert_ok(pmraid_zero(fix->vol, 1, FILLED_BYTES, 0));
	return raise(SIGKILL);
}

static void a_forced_create_replays_no_old_record(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .flags = PMRAID_CREATE_FORCE,
					   .level = fix->shape.level,
					   .chunk_bytes = fix->shape.chunk_bytes };

	msync_use(fix);
	assert_int_equal(child_run(die_with_a_batch_in_the_log, fix), -SIGKILL);
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).recovered_batches, 1);
	fixture_close(fix);

	assert_int_equal(child_run(die_with_a_batch_in_the_log, fix), -SIGKILL);
	assert_ok(pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts));
	fixture_close(fix);
	assert_int_equal(child_run(die_after_a_write, fix), -SIGKILL);
	fixture_open(fix, 0);
	assert_true(volume_info(fix->vol).recovered);
	assert_int_equal(volume_info(fix->vol).recovered_batches, 0);
	model_check_windows(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(threads_see_the_right_data_through_every_repair, shapes);
	failed += RUN_FOR_SHAPES(a_replacement_killed_at_any_step_resumes_or_starts_again,
				 killed_shapes);
	failed += RUN_FOR_SHAPES(a_create_killed_at_any_step_leaves_a_whole_volume_or_none,
				 killed_shapes);
	failed += RUN_FOR_SHAPES(a_forced_create_replays_no_old_record, killed_shapes);
	return failed != 0;
}
