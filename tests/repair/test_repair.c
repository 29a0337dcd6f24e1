/* SPDX-License-Identifier: BSD-3-Clause */
/* Fail, replace, spares and re-add. */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "injury.h"

#define MOST_SPARES 8

static const struct shape redundant[] = { REDUNDANT_SHAPES, STRIP_SHAPE, CHECKED(1, 2, 0),
					  CHECKED(5, 4, 4 * KIB) };
static const struct shape plain[] = { PLAIN_SHAPES };
static const struct shape every[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, PAGED(6, 7, 512) };
static const struct shape single[] = { UNSTRIPED(1, 2), STRIPED(4, 3), STRIPED(5, 4),
				       STRIPED(10, 4) };
static const struct shape one_shape[] = { STRIPED(5, 3) };
static const struct shape two_way[] = { UNSTRIPED(1, 2) };

static unsigned any_slot(struct fixture *fix)
{
	return (unsigned)rng_below(&fix->rng, fix->shape.members);
}

static void members_can_be_failed_only_within_the_tolerance(void **state)
{
	struct fixture *fix = *state;
	uint64_t failed = 0;

	start_volume(fix, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		if (shape_survives(&fix->shape, failed | SLOT(slot))) {
			assert_ok(pmraid_fail(fix->vol, slot));
			assert_ok(pmraid_fail(fix->vol, slot));
			assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MEMBER_FAILED],
					 1);
			failed |= SLOT(slot);
		} else {
			assert_refused(pmraid_fail(fix->vol, slot), EBUSY);
		}
		assert_failed_slots(fix, failed);
		model_run(fix, 10);
	}
	fixture_open(fix, 0);
	assert_failed_slots(fix, failed);
	assert_int_equal(volume_info(fix->vol).tolerates_now, 0);
	/* Replace them all at once. */
	for_each_bit (slot, failed)
		start_replacing(fix, slot);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

/* Without a service thread, work is done only in pmraid_wait(). */
static void a_rebuild_runs_beside_io_and_reports_the_truth(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = any_slot(fix);
	struct pmraid_member_info member;
	const struct tally *events;
	unsigned steps = 0;
	int result;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, slot));
	start_replacing(fix, slot);
	assert_int_equal(progress_of(fix->vol).done_bytes, 0);
	do {
		struct pmraid_progress progress = progress_of(fix->vol);
		struct pmraid_info info = volume_info(fix->vol);

		member = member_info(fix->vol, slot);
		assert_int_equal(info.state, PMRAID_STATE_REBUILDING);
		assert_int_equal(info.tolerates_now, info.tolerates - 1);
		assert_int_equal(member.state, PMRAID_MEMBER_REBUILDING);
		assert_string_equal(member.rebuilding_path, fix->members[slot]);
		assert_int_equal(progress.activity, PMRAID_ACTIVITY_REBUILD);
		assert_int_equal(progress.slot, slot);
		assert_int_equal(progress.total_bytes, member.data_bytes);
		assert_int_equal(progress.done_bytes, member.rebuilt_bytes);
		model_run(fix, 3);
		steps++;
	} while ((result = pmraid_wait(fix->vol, 0)) == -ETIMEDOUT);
	assert_ok(result);
	assert_true(steps > 1);
	assert_int_equal(progress_of(fix->vol).copied_bytes, member.data_bytes);
	assert_string_equal(member_info(fix->vol, slot).rebuilding_path, "");
	events = take_events(fix->vol);
	assert_int_equal(events->count[PMRAID_EVENT_REBUILD_STARTED], 1);
	assert_int_equal(events->count[PMRAID_EVENT_REBUILD_FINISHED], 1);
	assert_int_equal(events->last[PMRAID_EVENT_REBUILD_FINISHED].slot, slot);
	assert_whole(fix);
}

static void replacing_a_working_member_never_lowers_the_redundancy(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = any_slot(fix);
	struct pmraid_examination old = { .sz = sizeof(old) };
	struct path old_path;
	int result;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	old_path = start_replacing(fix, slot);
	do {
		struct pmraid_info info = volume_info(fix->vol);

		assert_int_equal(info.tolerates_now, info.tolerates);
		assert_string_equal(member_info(fix->vol, slot).path, old_path.text);
		model_run(fix, 3);
	} while ((result = pmraid_wait(fix->vol, 0)) == -ETIMEDOUT);
	assert_ok(result);
	assert_string_equal(member_info(fix->vol, slot).path, fix->members[slot]);
	model_run(fix, 10);
	assert_whole(fix);

	/* The old member cannot pass for its successor. */
	assert_ok(pmraid_examine(old_path.text, &old));
	fix->paths[slot] = old_path;
	assert_true(fixture_try_open(fix, 0) < 0);
}

static void another_member_may_fail_during_a_live_replacement(void **state)
{
	struct fixture *fix = *state;

	/* The victim is a neighbour, and then the member that is being replaced. */
	for (unsigned victim = 0; victim < 2; victim++) {
		struct path path;

		start_volume(fix, PMRAID_OPEN_NO_THREAD);
		path = start_replacing(fix, 1);
		work_partway(fix);
		file_resize(victim ? path.text : fix->members[0], 0);
		model_write(fix, FILLED_BYTES, 0, 0);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_failed_slots(fix, victim ? 0 : SLOT(0));
		model_check_windows(fix);
	}
	assert_whole(fix);
}

static void a_rebuild_ends_cleanly_if_the_last_good_copy_fails(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress progress;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	start_replacing(fix, 0);
	work_partway(fix);
	file_resize(fix->members[1], 0);
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	progress = progress_of(fix->vol);
	assert_int_equal(progress.error, -EIO);
	assert_true(progress.message[0]);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_REBUILD_FAILED], 1);
	assert_int_not_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_ACTIVE);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_FAILED);
	pmraid_close(fix->vol);
	fix->vol = NULL;
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), EIO);
}

static void a_new_member_that_fails_costs_nothing(void **state)
{
	struct fixture *fix = *state;
	struct path old;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	old = start_replacing(fix, 0);
	work_partway(fix);
	file_resize(fix->members[0], 0);
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	assert_failed_slots(fix, 0);
	model_run(fix, 10);
	fix->paths[0] = old;
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void failing_a_slot_takes_its_member_and_then_the_successor(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	start_replacing(fix, 0);
	work_partway(fix);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_REBUILDING);
	model_run(fix, 10);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_failed_slots(fix, SLOT(0));
	assert_string_equal(member_info(fix->vol, 0).rebuilding_path, "");
	model_run(fix, 10);
	/* The rebuild that was given up is not held against the next. */
	replace_member(fix, 0);
	assert_whole(fix);
}

static void a_writable_map_and_a_replacement_exclude_each_other(void **state)
{
	struct fixture *fix = *state;
	struct path refused = new_path(fix);
	void *map;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_map(fix->vol, &map, FILLED_BYTES, 0, PMRAID_MAP_WRITE));
	assert_refused(pmraid_replace(fix->vol, 0, refused.text, 0), EBUSY);
	assert_false(file_exists(refused.text));
	assert_ok(pmraid_unmap(fix->vol, map));
	start_replacing(fix, 0);
	assert_refused(pmraid_map(fix->vol, &map, FILLED_BYTES, 0, PMRAID_MAP_WRITE), EBUSY);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_ok(pmraid_map(fix->vol, &map, FILLED_BYTES, 0, PMRAID_MAP_WRITE));
	model_compare(fix, map, FILLED_BYTES, 0);
}

static void new_members_do_not_revive_a_failed_volume(void **state)
{
	struct fixture *fix = *state;
	struct path new_file = new_path(fix);
	uint8_t page[PAGE_BYTES];

	start_volume(fix, 0);
	file_resize(fix->members[0], 0);
	file_resize(fix->members[1], 0);
	assert_refused(pmraid_read(fix->vol, page, PAGE_BYTES, 0), EIO);
	for (unsigned slot = 0; slot < 2; slot++) {
		assert_refused(pmraid_replace(fix->vol, slot, new_file.text, PMRAID_JOIN_FORCE),
			       EIO);
		assert_false(file_exists(new_file.text));
		file_resize(fix->members[slot], MEMBER_BYTES);
	}
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_FAILED);
	pmraid_close(fix->vol);
	fix->vol = NULL;
	assert_true(fixture_try_open(fix, PMRAID_OPEN_DEGRADED) < 0);
}

static void a_new_file_is_like_the_others(void **state)
{
	struct fixture *fix = *state;
	uid_t owner = geteuid() ? geteuid() : 12345;
	gid_t group = geteuid() ? getegid() : 23456;
	struct stat status;

	start_volume(fix, 0);
	for (unsigned slot = 1; slot < fix->shape.members; slot++) {
		assert_sys(chown(fix->members[slot], owner, group));
		assert_sys(chmod(fix->members[slot], 0660));
	}
	assert_ok(pmraid_fail(fix->vol, 0));
	replace_member(fix, 0);
	assert_sys(stat(fix->members[0], &status));
	assert_int_equal(status.st_size, MEMBER_BYTES);
	assert_true((uint64_t)status.st_blocks * 512 >= MEMBER_BYTES);
	assert_int_equal(status.st_mode & 07777, 0660);
	assert_int_equal(status.st_uid, owner);
	assert_int_equal(status.st_gid, group);
}

static struct path make_foreign_member(struct fixture *fix)
{
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .level = PMRAID_LEVEL_0,
					   .member_bytes = MEMBER_BYTES };
	struct path path = new_path(fix);
	const char *member = path.text;
	struct pmraid *other;

	assert_ok(pmraid_create(&other, &member, 1, &opts));
	assert_ok(pmraid_close(other));
	return path;
}

static void refused_repairs_change_nothing(void **state)
{
	struct fixture *fix = *state;
	struct path foreign = make_foreign_member(fix);
	struct path absent = new_path(fix);
	struct path alias = new_path(fix);
	struct path small = new_path(fix);
	struct path used = new_path(fix);
	uint64_t digest;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	file_resize(small.text, MEMBER_BYTES - MIB);
	file_resize(used.text, MEMBER_BYTES);
	scribble(used.text, 0);
	assert_sys(link(fix->members[1], alias.text));
	digest = scratch_digest(fix->dir.text);

	assert_refused(pmraid_replace(fix->vol, 0, foreign.text, 0), EEXIST);
	assert_refused(pmraid_replace(fix->vol, 0, used.text, 0), EEXIST);
	assert_refused(pmraid_replace(fix->vol, 0, small.text, PMRAID_JOIN_FORCE), EINVAL);
	assert_refused(pmraid_replace(fix->vol, 0, absent.text, PMRAID_SCRUB_REPAIR), EINVAL);
	assert_refused(pmraid_replace(fix->vol, 0, NULL, 0), EINVAL);
	assert_true(pmraid_replace(fix->vol, 0, alias.text, PMRAID_JOIN_FORCE) < 0);
	assert_true(pmraid_replace(fix->vol, fix->shape.members, absent.text, 0) < 0);
	assert_true(pmraid_fail(fix->vol, fix->shape.members) < 0);
	assert_refused(pmraid_readd(fix->vol, foreign.text, PMRAID_JOIN_FORCE), EINVAL);
	assert_refused(pmraid_readd(fix->vol, used.text, 0), EINVAL);
	assert_refused(pmraid_readd(fix->vol, alias.text, 0), EALREADY);
	assert_true(pmraid_readd(fix->vol, absent.text, 0) < 0);
	assert_refused(pmraid_spare_add(fix->vol, foreign.text, 0), EEXIST);
	assert_true(pmraid_spare_add(fix->vol, alias.text, PMRAID_JOIN_FORCE) < 0);
	assert_refused(pmraid_spare_remove(fix->vol, alias.text), ENOENT);
	assert_int_equal(scratch_digest(fix->dir.text), digest);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	digest = scratch_digest(fix->dir.text);
	assert_refused(pmraid_fail(fix->vol, 1), EROFS);
	assert_refused(pmraid_replace(fix->vol, 0, absent.text, 0), EROFS);
	assert_refused(pmraid_readd(fix->vol, fix->members[0], 0), EROFS);
	assert_refused(pmraid_spare_add(fix->vol, absent.text, 0), EROFS);
	assert_refused(pmraid_scrub(fix->vol, PMRAID_SCRUB_REPAIR), EROFS);
	assert_int_equal(scratch_digest(fix->dir.text), digest);

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	scribble(used.text, 16 * MIB);
	assert_ok(pmraid_replace(fix->vol, 0, used.text, PMRAID_JOIN_FORCE));
	assert_refused(pmraid_replace(fix->vol, 0, absent.text, 0), EBUSY);
	assert_false(file_exists(absent.text));
	assert_ok(pmraid_wait(fix->vol, -1));
	fix->paths[0] = used;
	assert_whole(fix);
}

static void open_directory(struct fixture *fix, uint64_t flags)
{
	const char *dir = fix->dir.text;

	fixture_close(fix);
	assert_ok(open_members(&fix->vol, &dir, 1, flags));
}

static void a_spare_takes_a_failed_slot_by_itself(void **state)
{
	struct pmraid_member_info info = { .sz = sizeof(info) };
	struct fixture *fix = *state;
	struct path spare = new_path(fix);
	unsigned slot = any_slot(fix);

	start_volume(fix, 0);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	model_run(fix, 10);
	open_directory(fix, 0);
	model_run(fix, 10);
	open_directory(fix, 0);
	assert_ok(pmraid_spare_get_info(fix->vol, 0, &info));
	assert_int_equal(info.state, PMRAID_MEMBER_SPARE);
	assert_string_equal(info.path, spare.text);
	assert_refused(pmraid_spare_get_info(fix->vol, 1, &info), ERANGE);

	file_resize(fix->members[slot], 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	/* Not pmraid_wait(), which might do the work. */
	for (int ms = 0; volume_info(fix->vol).state != PMRAID_STATE_HEALTHY; ms++) {
		assert_true(ms < WAIT_MS / 4);
		usleep(1000);
	}
	assert_string_equal(member_info(fix->vol, slot).path, spare.text);
	assert_int_equal(volume_info(fix->vol).spare_count, 0);
	fix->paths[slot] = spare;
	assert_whole(fix);
}

static void spares_are_limited_removable_and_usable_by_name(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;
	struct path spares[MOST_SPARES + 1];

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned i = 0; i <= MOST_SPARES; i++) {
		spares[i] = new_path(fix);
		assert_int_equal(pmraid_spare_add(fix->vol, spares[i].text, 0) < 0,
				 i == MOST_SPARES);
	}
	assert_false(file_exists(spares[MOST_SPARES].text));
	for (unsigned i = 2; i < MOST_SPARES; i++) {
		assert_ok(pmraid_spare_remove(fix->vol, spares[i].text));
		assert_refused(pmraid_examine(spares[i].text, &found), ENODATA);
	}
	assert_int_equal(volume_info(fix->vol).spare_count, 2);
	assert_ok(pmraid_replace(fix->vol, 0, spares[1].text, 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->paths[0] = spares[1];
	fix->paths[1] = spares[0];
	assert_whole(fix);
}

/* Return: the bytes that the re-add copied. */
static uint64_t readd(struct fixture *fix, unsigned slot)
{
	assert_failed_slots(fix, SLOT(slot));
	fix->away = 0;
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	return progress_of(fix->vol).copied_bytes;
}

static void readd_copies_only_what_was_missed(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = any_slot(fix);

	start_volume(fix, 0);
	assert_ok(pmraid_fail(fix->vol, slot));
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_in_range(readd(fix, slot), 1, 2 * MIB);
	assert_whole(fix);

	/* The member is absent this time, and over several handles. */
	fixture_take_away(fix, slot);
	model_write(fix, 100 * KIB, 1, PMRAID_WRITE_ATOMIC);
	fixture_open(fix, 0);
	model_write(fix, 100 * KIB, fix->size - 100 * KIB, PMRAID_WRITE_FRESH);
	fixture_open(fix, 0);
	assert_in_range(readd(fix, slot), 1, 2 * MIB);
	assert_whole(fix);
}

static void readd_copies_everything_to_an_old_copy(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = any_slot(fix);
	struct path copy;

	start_volume(fix, 0);
	fixture_close(fix);
	copy = fixture_copy_member(fix, slot, "copy");
	fixture_open(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_fail(fix->vol, slot));
	fix->paths[slot] = copy;
	assert_int_equal(readd(fix, slot), member_info(fix->vol, slot).data_bytes);
	assert_whole(fix);
}

static void readd_needs_force_for_a_member_written_alone(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest;

	start_volume(fix, 0);
	fixture_take_away(fix, 0);
	assert_ok(pmraid_zero(fix->vol, PAGE_BYTES, fix->size - PAGE_BYTES, 0));
	fix->away = 0;
	fixture_take_away(fix, 1);
	model_write(fix, PAGE_BYTES, 0, 0);
	digest = scratch_digest(fix->dir.text);
	assert_true(pmraid_readd(fix->vol, fix->members[1], 0) < 0);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], PMRAID_JOIN_FORCE));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->away = 0;
	assert_whole(fix);
}

static void a_rebuild_resumes_where_a_close_left_it(void **state)
{
	struct fixture *fix = *state;
	uint64_t done;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	start_replacing(fix, 0);
	work_partway(fix);
	done = progress_of(fix->vol).done_bytes;
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_REBUILDING);
	model_check_windows(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(member_info(fix->vol, 0).rebuilt_bytes, done);
	model_run(fix, 20);
	fixture_open(fix, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void a_half_built_member_that_missed_writes_is_not_resumed_blindly(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	start_replacing(fix, 0);
	work_partway(fix);
	fix->away = SLOT(0);
	fixture_open(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	fix->away = 0;
	fixture_open(fix, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	if (member_info(fix->vol, 0).state != PMRAID_MEMBER_ACTIVE) {
		assert_ok(pmraid_replace(fix->vol, 0, fix->members[0], PMRAID_JOIN_FORCE));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	assert_whole(fix);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	assert_sys(clock_gettime(CLOCK_MONOTONIC, &now));
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void a_rebuild_keeps_to_its_rate_and_tells_the_time_left(void **state)
{
	const uint64_t rate = 4 * MIB;
	struct fixture *fix = *state;
	struct pmraid_progress progress;
	uint64_t start;

	start_volume(fix, 0);
	assert_ok(pmraid_limit_rate(fix->vol, rate));
	start = now_ms();
	start_replacing(fix, 0);
	do {
		assert_int_equal(pmraid_wait(fix->vol, 50), -ETIMEDOUT);
		progress = progress_of(fix->vol);
		/* The rebuild may be a second ahead of its rate, but no more. */
		assert_true(progress.done_bytes <= rate * (now_ms() - start + 1000) / 1000);
	} while (!progress.seconds_left || progress.done_bytes < rate);
	assert_int_equal(progress.rate_limit, rate);
	assert_in_range(progress.bytes_per_second, 1, 2 * rate);
	assert_true(progress.seconds_left >=
		    (progress.total_bytes - progress.done_bytes) / rate / 2);

	/* Lifting the limit ends even a long pause. */
	assert_ok(pmraid_limit_rate(fix->vol, 1));
	assert_int_equal(pmraid_wait(fix->vol, 300), -ETIMEDOUT);
	assert_ok(pmraid_limit_rate(fix->vol, 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(members_can_be_failed_only_within_the_tolerance, every);
	failed += RUN_FOR_SHAPES(a_rebuild_runs_beside_io_and_reports_the_truth, redundant);
	failed += RUN_FOR_SHAPES(replacing_a_working_member_never_lowers_the_redundancy, every);
	failed += RUN_FOR_SHAPES(another_member_may_fail_during_a_live_replacement, redundant);
	failed += RUN_FOR_SHAPES(a_rebuild_ends_cleanly_if_the_last_good_copy_fails, single);
	failed += RUN_FOR_SHAPES(a_new_member_that_fails_costs_nothing, every);
	failed += RUN_FOR_SHAPES(failing_a_slot_takes_its_member_and_then_the_successor, single);
	failed += RUN_FOR_SHAPES(a_writable_map_and_a_replacement_exclude_each_other, plain);
	failed += RUN_FOR_SHAPES(new_members_do_not_revive_a_failed_volume, one_shape);
	failed += RUN_FOR_SHAPES(a_new_file_is_like_the_others, one_shape);
	failed += RUN_FOR_SHAPES(refused_repairs_change_nothing, one_shape);
	failed += RUN_FOR_SHAPES(a_spare_takes_a_failed_slot_by_itself, redundant);
	failed += RUN_FOR_SHAPES(spares_are_limited_removable_and_usable_by_name, one_shape);
	failed += RUN_FOR_SHAPES(readd_copies_only_what_was_missed, redundant);
	failed += RUN_FOR_SHAPES(readd_copies_everything_to_an_old_copy, redundant);
	failed += RUN_FOR_SHAPES(readd_needs_force_for_a_member_written_alone, two_way);
	failed += RUN_FOR_SHAPES(a_rebuild_resumes_where_a_close_left_it, redundant);
	failed += RUN_FOR_SHAPES(a_half_built_member_that_missed_writes_is_not_resumed_blindly,
				 single);
	failed += RUN_FOR_SHAPES(a_rebuild_keeps_to_its_rate_and_tells_the_time_left, one_shape);
	return failed != 0;
}
