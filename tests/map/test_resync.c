/* SPDX-License-Identifier: BSD-3-Clause */
/* The resync makes a mirror's copies equal after an unmap, a close or a kill, and nobody waits. */
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

#include "mapped.h"
#include "process.h"

#define MOST_RECORDS 128
#define MOST_STALE_RANGES 1024

static const struct shape mirrors[] = { MIRROR_SHAPES };

/* Maps all of a new volume, and leaves stores all over it. */
static struct view start_scattered(struct fixture *fix, uint64_t flags)
{
	struct view view;

	start_volume(fix, flags);
	view = view_map(fix, fix->size, 0, PMRAID_MAP_WRITE);
	view_scatter(fix, view);
	return view;
}

static void assert_resync_left(struct pmraid *vol, uint64_t bytes)
{
	struct pmraid_progress progress = progress_of(vol);

	assert_int_equal(volume_info(vol).mapped_bytes, bytes);
	assert_int_equal(volume_info(vol).resync_bytes, bytes);
	assert_int_equal(progress.activity, PMRAID_ACTIVITY_RESYNC);
	assert_int_equal(progress.total_bytes - progress.done_bytes, bytes);
}

static void an_unmap_leaves_its_range_to_the_resync(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	view_scatter(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, MAPPED_BYTES);
	assert_int_equal(volume_info(fix->vol).resync_bytes, 0);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_IDLE);
	view_unmap(fix, view);
	assert_resync_left(fix->vol, MAPPED_BYTES);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), secondaries(fix));
	model_check(fix, MAPPED_BYTES, 0);
	assert_resynced(fix);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_IDLE);
}

static void the_service_thread_resyncs_unasked(void **state)
{
	struct fixture *fix = *state;

	fix->shape = mirrors[0];
	view_unmap(fix, start_scattered(fix, 0));
	for (unsigned waited_ms = 0; volume_info(fix->vol).mapped_bytes; waited_ms++) {
		assert_true(waited_ms < WAIT_MS);
		poll(NULL, 0, 1);
	}
	assert_int_equal(slots_behind(fix, fix->size, 0), 0);
}

static void a_close_leaves_the_resync_to_the_next_writer(void **state)
{
	struct fixture *fix = *state;
	uint64_t others;

	view_scatter(fix, start_mapped(fix, 0));
	others = secondaries(fix);
	/* The close unmaps, and the service thread may see that before it stops. */
	assert_ok(pmraid_limit_rate(fix->vol, 1));
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_RESYNC);
	assert_in_range(volume_info(fix->vol).resync_bytes, MAPPED_BYTES - PAGE_BYTES,
			MAPPED_BYTES);
	assert_int_equal(volume_info(fix->vol).needs_recovery, 0);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check(fix, MAPPED_BYTES, 0);
	view_check(fix, view_map(fix, MAPPED_BYTES, 0, 0));
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), others);
	fixture_open(fix, 0);
	assert_resynced(fix);
}

static int store_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	memcpy(view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE).addr, fix->model, MAPPED_BYTES);
	return raise(SIGKILL);
}

static void a_killed_programs_stores_are_resynced(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	fixture_close(fix);
	model_renew(fix, MAPPED_BYTES, 0);
	assert_int_equal(child_run(store_and_die, fix), -SIGKILL);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_READONLY), EUCLEAN);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_true(volume_info(fix->vol).recovered);
	assert_resync_left(fix->vol, MAPPED_BYTES);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), secondaries(fix));
	model_check(fix, MAPPED_BYTES, 0);
	assert_resynced(fix);
}

/* At this rate the resync would take hours. */
static void neither_an_unmap_nor_a_close_waits(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_scattered(fix, 0);
	assert_ok(pmraid_limit_rate(fix->vol, KIB));
	view_unmap(fix, view);
	assert_refused(pmraid_wait(fix->vol, 50), ETIMEDOUT);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_RESYNC);
	assert_true(volume_info(fix->vol).resync_bytes > fix->size / 2);
	fixture_close(fix);
	assert_int_not_equal(slots_behind(fix, fix->size / 2, fix->size / 2), 0);
	fixture_open(fix, 0);
	assert_resynced(fix);
}

static sem_t may_go_on;

static void hold_the_service_thread(void)
{
	while (sem_wait(&may_go_on))
		;
}

static void an_open_does_not_wait(void **state)
{
	struct fixture *fix = *state;
	uint64_t behind;

	fix->shape = mirrors[0];
	msync_use(fix);
	start_scattered(fix, PMRAID_OPEN_NO_THREAD);
	fixture_close(fix);
	assert_sys(sem_init(&may_go_on, 0, 0));
	msync_in_background_runs(hold_the_service_thread);
	fixture_open(fix, 0);
	behind = slots_behind(fix, MIB, fix->size - MIB);
	assert_sys(sem_post(&may_go_on));
	assert_int_not_equal(behind, 0);
	assert_resynced(fix);
}

static void resync_until(struct fixture *fix, uint64_t bytes_left)
{
	while (volume_info(fix->vol).resync_bytes > bytes_left)
		assert_refused(pmraid_wait(fix->vol, 0), ETIMEDOUT);
}

static int resync_half_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	resync_until(fix, fix->size / 2);
	return raise(SIGKILL);
}

static void the_next_open_goes_on_from_where_it_had_got_to(void **state)
{
	struct fixture *fix = *state;
	uint64_t left;

	start_scattered(fix, PMRAID_OPEN_NO_THREAD);
	fixture_close(fix);
	assert_int_equal(child_run(resync_half_and_die, fix), -SIGKILL);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	left = volume_info(fix->vol).resync_bytes;
	assert_in_range(left, fix->size / 3, fix->size * 2 / 3);
	assert_int_equal(slots_behind(fix, fix->size - left, 0), 0);

	resync_until(fix, left - 3 * MIB);
	left = volume_info(fix->vol).resync_bytes;
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_resync_left(fix->vol, left);
	assert_resynced(fix);
}

static void the_resync_runs_under_a_new_map(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_scattered(fix, PMRAID_OPEN_NO_THREAD);

	view_unmap(fix, view);
	view = view_map(fix, MAPPED_BYTES, HUGE_BYTES, PMRAID_MAP_WRITE);
	view_check(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(slots_behind(fix, fix->size, 0), 0);
	assert_int_equal(volume_info(fix->vol).resync_bytes, 0);
	assert_int_equal(volume_info(fix->vol).mapped_bytes, MAPPED_BYTES);
	view_scatter(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void an_unmap_behind_the_resync_is_not_missed(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view_unmap(fix, start_scattered(fix, PMRAID_OPEN_NO_THREAD));
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	resync_until(fix, fix->size / 2);
	view_scatter(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

/* The lost primary alone has some stores, and the others were left unequal by half a resync. */
static void the_copies_end_up_equal_if_the_primary_is_lost_first(void **state)
{
	struct fixture *fix = *state;
	unsigned primary;

	view_unmap(fix, start_scattered(fix, PMRAID_OPEN_NO_THREAD));
	primary = first_slot(primaries(fix));
	resync_until(fix, fix->size / 2);
	fix->away = SLOT(primary);
	fixture_open(fix, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD);
	model_check(fix, fix->size / 2, 0);
	assert_ok(pmraid_read(fix->vol, fix->model, fix->size, 0));
	model_write(fix, 1, 0, 0); /* until which a member that is absent may yet turn up */
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_int_equal(slots_behind(fix, fix->size, 0), SLOT(primary));
	assert_ok(pmraid_readd(fix->vol, fix->members[primary], 0));
	assert_resynced(fix);
}

static void nothing_outvotes_the_primary(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress scrub;
	struct view view;

	fix->shape = (struct shape)THREE_WAY;
	view = start_mapped(fix, 0);
	scribble(fix->members[first_slot(primaries(fix))], copy_at(fix, MIB));
	memcpy(fix->model + MIB, view.addr + MIB, PAGE_BYTES);
	scribble(fix->members[first_slot(primaries(fix))], copy_at(fix, MAPPED_BYTES));
	scrub = run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_int_equal(scrub.mismatched_bytes, PAGE_BYTES);
	assert_int_equal(scrub.skipped_bytes, MAPPED_BYTES);
	assert_int_equal(slots_behind(fix, fix->size, 0), secondaries(fix));
	view_unmap(fix, view);
	/* This scrub lets the resync go first, and so leaves nothing out. */
	scrub = run_scrub(fix, 0);
	assert_int_equal(scrub.mismatched_bytes + scrub.skipped_bytes, 0);
	assert_resynced(fix);
}

/* Small chunks let maps be single pages, so that none of these is another's neighbour. */
static void there_may_be_more_ranges_than_records(void **state)
{
	static struct view views[MOST_STALE_RANGES + MOST_RECORDS];
	const uint64_t apart = 9 * PAGE_BYTES;
	struct fixture *fix = *state;

	fix->shape = (struct shape)STRIPED(10, 4);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		/* 401 has no factor in common with the count, so each place comes once. */
		uint64_t place = (i + 1) * 401 % COUNT_OF(views);

		views[i] = view_map(fix, PAGE_BYTES, place * apart, PMRAID_MAP_WRITE);
		view_scatter(fix, views[i]);
	}
	for (size_t i = 0; i < COUNT_OF(views); i++)
		if (i % 8)
			view_unmap(fix, views[i]);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	for (size_t i = 0; i < COUNT_OF(views); i++)
		if (i % 8)
			assert_int_equal(slots_behind(fix, PAGE_BYTES, views[i].offset), 0);
		else
			view_scatter(fix, views[i]);
	fixture_open(fix, 0);
	assert_resynced(fix);

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		struct view view = view_map(fix, PAGE_BYTES, views[i].offset, PMRAID_MAP_WRITE);

		view_scatter(fix, view);
		view_unmap(fix, view);
	}
	assert_resynced(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_service_thread_resyncs_unasked),
		FIXTURE_TEST(neither_an_unmap_nor_a_close_waits),
		SLOW_FIXTURE_TEST(an_open_does_not_wait),
		FIXTURE_TEST(an_unmap_behind_the_resync_is_not_missed),
		FIXTURE_TEST(nothing_outvotes_the_primary),
		FIXTURE_TEST(there_may_be_more_ranges_than_records),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(an_unmap_leaves_its_range_to_the_resync, mirrors);
	failed += RUN_FOR_SHAPES(a_close_leaves_the_resync_to_the_next_writer, mirrors);
	failed += RUN_FOR_SHAPES(a_killed_programs_stores_are_resynced, mirrors);
	failed += RUN_FOR_SHAPES(the_next_open_goes_on_from_where_it_had_got_to, mirrors);
	failed += RUN_FOR_SHAPES(the_resync_runs_under_a_new_map, mirrors);
	failed += RUN_FOR_SHAPES(the_copies_end_up_equal_if_the_primary_is_lost_first, mirrors);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
