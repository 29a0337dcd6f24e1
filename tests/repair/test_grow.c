/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing a volume: a longer last zone, and further zones. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corrupt.h"
#include "process.h"
#include "reshape.h"
#include "tamper.h"
#include "tmpfs.h"

#define LARGER_BYTES (38 * MIB)

/* Its fragments are so small that a few more MiB outgrow the room for the table. */
#define CROWDED_SHAPE CHECKED(5, 4, 512)

static const struct shape every[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, STRIP_SHAPE, CHECKED_SHAPES };
static const struct shape some[] = { UNSTRIPED(1, 2), STRIPED(5, 3) };
static const struct shape crowded[] = { CROWDED_SHAPE };

/* Makes the files larger, with rubbish at both ends of the new part. */
static void enlarge_with_rubbish(struct fixture *fix, unsigned first, unsigned count, uint64_t from)
{
	for (unsigned slot = first; slot < first + count; slot++) {
		file_resize(fix->members[slot], LARGER_BYTES);
		scribble(fix->members[slot], from);
		scribble(fix->members[slot], LARGER_BYTES - PAGE_BYTES);
	}
}

static void assert_grown(struct fixture *fix, uint64_t old_size)
{
	const struct tally *events = take_events(fix->vol);

	assert_int_equal(events->count[PMRAID_EVENT_GROWN], 1);
	assert_int_equal(events->last[PMRAID_EVENT_GROWN].offset, old_size);
	assert_int_equal(events->last[PMRAID_EVENT_GROWN].len, fix->size - old_size);
	model_check_all(fix);
	model_write(fix, 100 * KIB, old_size - 50 * KIB, 0);
	model_write(fix, 8 * KIB, old_size - 4 * KIB, PMRAID_WRITE_ATOMIC);
	model_run(fix, 30);
	fixture_open(fix, 0);
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	model_check(fix, 100 * KIB, old_size - 50 * KIB);
	assert_whole(fix);
}

static void members_that_have_become_larger_give_zeros(void **state)
{
	struct fixture *fix = *state;
	uint64_t old_size;

	start_volume(fix, 0);
	old_size = fix->size;
	assert_refused(pmraid_grow(fix->vol, NULL), EALREADY);
	enlarge_with_rubbish(fix, 0, fix->shape.members, MEMBER_BYTES);
	grow(fix, 0, 0);
	assert_int_equal(member_info(fix->vol, fix->shape.members - 1).data_bytes,
			 LARGER_BYTES - 8 * MIB);
	assert_refused(pmraid_grow(fix->vol, NULL), EALREADY);
	assert_grown(fix, old_size);
}

static void new_members_make_a_zone_of_zeros(void **state)
{
	struct fixture *fix = *state;
	unsigned count = fix->shape.members;
	uint64_t old_size;

	start_volume(fix, 0);
	old_size = fix->size;
	/* One exists, and the others are made. */
	enlarge_with_rubbish(fix, count, 1, 8 * MIB);
	assert_refused(try_grow(fix, 0, count, 0), EEXIST);
	assert_false(file_exists(fix->members[count + 1]));
	assert_ok(try_grow(fix, 0, count, PMRAID_JOIN_FORCE));
	finish_grow(fix);
	assert_int_equal(fix->shape.members, 2 * count);
	assert_int_equal(file_size(fix->members[count + 1]), MEMBER_BYTES);
	assert_grown(fix, old_size);
}

static void a_size_enlarges_files_or_leaves_a_margin(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	file_resize(fix->members[0], 64 * MIB);
	grow(fix, LARGER_BYTES, 0);
	assert_int_equal(file_size(fix->members[0]), 64 * MIB);
	assert_int_equal(file_size(fix->members[1]), LARGER_BYTES);
	assert_int_equal(member_info(fix->vol, 0).data_bytes, LARGER_BYTES - 8 * MIB);
	assert_refused(try_grow(fix, MEMBER_BYTES, 0, 0), EINVAL);
	assert_message_has("cannot shrink");

	/* The member is now watched up to its new end. */
	file_resize(fix->members[1], MEMBER_BYTES);
	model_check_all(fix);
	await_event(fix->vol, PMRAID_EVENT_MEMBER_FAILED);
	assert_refused(pmraid_readd(fix->vol, fix->members[1], 0), EINVAL);
	replace_member(fix, 1);
	assert_whole(fix);
}

static void members_replaced_by_larger_ones_give_their_room(void **state)
{
	struct fixture *fix = *state;
	uint64_t old_size;

	start_volume(fix, 0);
	old_size = fix->size;
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		assert_refused(pmraid_grow(fix->vol, NULL), EALREADY);
		fix->paths[slot] = new_path(fix);
		file_resize(fix->members[slot], LARGER_BYTES);
		scribble(fix->members[slot], 34 * MIB);
		assert_ok(pmraid_replace(fix->vol, slot, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	grow(fix, 0, 0);
	assert_grown(fix, old_size);
}

static uint64_t table_offset(struct fixture *fix)
{
	uint64_t offset;

	file_read(fix->members[0], &offset, sizeof(offset), 512 + 40);
	return offset;
}

static void a_table_that_outgrows_its_place_moves_behind_the_data(void **state)
{
	struct fixture *fix = *state;
	uint64_t old_size = 0;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	/* The second time, the new space is where the table was. */
	for (uint64_t bytes = 48 * MIB; bytes <= 56 * MIB; bytes += 8 * MIB) {
		struct pmraid_member_info member;

		old_size = fix->size;
		(void)take_events(fix->vol);
		assert_ok(try_grow(fix, bytes, 0, 0));
		/* These change entries that have been copied already. */
		while (pmraid_wait(fix->vol, 0) == -ETIMEDOUT)
			model_write(fix, 3 * KIB, rng_below(&fix->rng, FILLED_BYTES), 0);
		finish_grow(fix);
		member = member_info(fix->vol, 0);
		assert_int_equal(table_offset(fix), member.data_offset + member.data_bytes);
		assert_in_range(table_offset(fix) + volume_info(fix->vol).checksum_bytes,
				bytes - 3 * MIB, bytes);
	}
	assert_grown(fix, old_size);

	/* Poison there is cleared, and the entries are made again. */
	fixture_open(fix, 0);
	fix->corrupted = true;
	poison_file(fix->members[0], table_offset(fix));
	model_check_windows(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_int_equal(poisoned_pages(), 0);
	(void)run_scrub(fix, PMRAID_SCRUB_REPAIR);
	replace_member(fix, 1);
	assert_whole(fix);

	/* A member without room for the table is not whole. */
	file_resize(fix->members[2], table_offset(fix));
	assert_refused(fixture_try_open(fix, 0), ENXIO);
}

static void a_member_that_is_away_stops_a_longer_zone_but_not_a_new_one(void **state)
{
	struct fixture *fix = *state;
	unsigned count = fix->shape.members;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(try_grow(fix, LARGER_BYTES, 0, 0));
	assert_refused(try_grow(fix, LARGER_BYTES, 0, 0), EBUSY);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_GROW);
	work_partway(fix);
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), ENXIO);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_GROW_FAILED], 1);
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	assert_refused(try_grow(fix, LARGER_BYTES, 0, 0), ENXIO);

	grow(fix, MEMBER_BYTES, count);
	model_write(fix, 64 * KIB, 0, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_in_range(progress_of(fix->vol).copied_bytes, 1, MIB);
	assert_whole(fix);
}

static void a_failed_member_is_not_zeroed_for_a_new_zone(void **state)
{
	struct fixture *fix = *state;
	unsigned count = fix->shape.members;
	struct pmraid_examination found = { .sz = sizeof(found) };

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	fix->paths[count] = fix->paths[0];
	assert_refused(try_grow(fix, 0, count, 0), EEXIST);
	assert_message_has("slot 0");
	/* Not even by force, once it is all that could bring the volume back. */
	file_resize(fix->members[1], MIB);
	assert_refused(try_grow(fix, 0, count, PMRAID_JOIN_FORCE), EIO);
	assert_ok(pmraid_examine(fix->members[0], &found));
	assert_refused(pmraid_close(fix->vol), EIO);
	fix->vol = NULL;
}

static void a_member_that_is_swapped_meanwhile_calls_it_off(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	enlarge_with_rubbish(fix, 0, fix->shape.members, MEMBER_BYTES);
	assert_ok(pmraid_grow(fix->vol, NULL));
	work_partway(fix);
	fix->paths[0] = new_path(fix);
	file_resize(fix->members[0], LARGER_BYTES);
	scribble(fix->members[0], MEMBER_BYTES);
	assert_ok(pmraid_replace(fix->vol, 0, fix->members[0], 0));
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EAGAIN);
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	grow(fix, 0, 0);
	model_check_all(fix);
	assert_whole(fix);
}

static void new_members_that_are_lost_or_not_needed_leave_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned count = fix->shape.members;
	unsigned descriptors;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	descriptors = count_descriptors();
	for (unsigned accident = 0; accident < 3; accident++) {
		assert_ok(try_grow(fix, 0, count, 0));
		work_partway(fix);
		if (accident == 0) {
			assert_sys(unlink(fix->members[count]));
			assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
		} else if (accident == 1) {
			write_zeros(fix->members[count], MIB, 0);
			assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
		} else {
			fixture_open(fix, PMRAID_OPEN_NO_THREAD);
		}
		assert_int_equal(pmraid_size(fix->vol), fix->size);
		assert_false(file_exists(fix->members[count]));
		assert_false(file_exists(fix->members[count + 1]));
		assert_int_equal(count_descriptors(), descriptors);
	}
	assert_whole(fix);
}

static void poison_in_the_new_space_is_cleared(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	enlarge_with_rubbish(fix, 0, fix->shape.members, MEMBER_BYTES);
	assert_ok(pmraid_grow(fix->vol, NULL));
	poison_file(fix->members[1], 35 * MIB);
	finish_grow(fix);
	assert_int_equal(poisoned_pages(), 0);
	model_check_all(fix);
	assert_whole(fix);
}

static void lost_ranges_stay_lost_when_the_lost_map_gets_another_scale(void **state)
{
	struct fixture *fix = *state;
	char byte;

	fix->shape = (struct shape)UNSTRIPED(LINEAR, 1);
	start_volume(fix, 0);
	poison_file(fix->members[0], 8 * MIB + 192 * KIB);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 192 * KIB), EIO);
	/* Past 2 GiB its regions double. Only a long run has room for that. */
	grow(fix, test_is_long() ? 2100 * MIB : LARGER_BYTES, 0);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 192 * KIB), EIO);
	model_check(fix, 64 * KIB, 128 * KIB);
}

static void maps_outlast_a_grow(void **state)
{
	struct fixture *fix = *state;
	bool stores = fix->shape.level == PMRAID_LEVEL_1;
	unsigned count = fix->shape.members;
	uint64_t old_size;
	void *before, *after;

	start_volume(fix, 0);
	old_size = fix->size;
	assert_ok(pmraid_map(fix->vol, &before, old_size, 0, stores ? PMRAID_MAP_WRITE : 0));
	grow(fix, LARGER_BYTES, 0);
	grow(fix, MEMBER_BYTES, count);
	assert_ok(pmraid_map(fix->vol, &after, fix->size, 0, stores ? PMRAID_MAP_WRITE : 0));
	model_write(fix, 8 * KIB, old_size - 4 * KIB, 0);
	if (stores) {
		memset(fix->model + fix->size - 100, 7, 100);
		assert_ok(pmraid_copy(fix->vol, (char *)after + fix->size - 100,
				      fix->model + fix->size - 100, 100));
		fix->model[5] = ((uint8_t *)before)[5] ^= 1;
		assert_ok(pmraid_persist(fix->vol, before, 64));
	}
	assert_ok(pmraid_fail(fix->vol, 1));
	model_compare(fix, before, old_size, 0);
	model_compare(fix, after, fix->size, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	fixture_open(fix, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
}

static void a_tool_grows_a_volume_that_is_held(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_grow_opts opts = { .sz = sizeof(opts),
					 .members = fix->members + fix->shape.members,
					 .member_count = fix->shape.members };
	struct pmraid *tool;

	start_volume(fix, 0);
	assert_ok(open_members(&tool, fix->members, fix->shape.members, PMRAID_OPEN_CONTROL));
	assert_ok(pmraid_grow(tool, &opts));
	assert_ok(pmraid_wait(tool, WAIT_MS));
	assert_int_equal(pmraid_size(tool), 2 * fix->size);
	assert_ok(pmraid_close(tool));
	finish_grow(fix);
	assert_whole(fix);
}

static void a_spare_that_is_made_fits_the_larger_zone(void **state)
{
	struct fixture *fix = *state;
	struct path spare = new_path(fix);

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	grow(fix, LARGER_BYTES, 2);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	assert_ok(pmraid_fail(fix->vol, 3));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_string_equal(member_info(fix->vol, 3).path, spare.text);
	assert_failed_slots(fix, 0);
}

static void mistakes_change_nothing(void **state)
{
	struct fixture *fix = *state;
	struct path spare = new_path(fix);
	const char *names[2] = { fix->members[2], fix->members[2] };
	struct pmraid_grow_opts opts = { .sz = sizeof(opts), .members = names, .member_count = 2 };
	uint64_t digest;

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	digest = scratch_digest(fix->dir.text);
	assert_refused(pmraid_grow(fix->vol, &opts), EINVAL);
	assert_message_has("twice");
	names[1] = fix->members[0];
	assert_refused(pmraid_grow(fix->vol, &opts), EINVAL);
	assert_message_has("slot 0");
	names[1] = spare.text;
	assert_refused(pmraid_grow(fix->vol, &opts), EINVAL);
	assert_message_has("spare");
	names[1] = NULL;
	assert_refused(pmraid_grow(fix->vol, &opts), EINVAL);
	assert_refused(try_grow(fix, 0, 1, 0), EINVAL);
	assert_message_has("attach");
	assert_refused(try_grow(fix, MIB, 0, 0), EINVAL);
	assert_refused(try_grow(fix, 0, 0, PMRAID_SCRUB_REPAIR), EINVAL);
	assert_refused(try_grow(fix, LARGER_BYTES, 0, 0), EBUSY);
	assert_message_has("spare");
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_ok(pmraid_spare_remove(fix->vol, spare.text));
	digest = scratch_digest(fix->dir.text);
	assert_refused(try_grow(fix, UINT64_C(1) << 49, 0, 0), ENOSPC);
	assert_refused(try_grow(fix, UINT64_C(1) << 49, 2, 0), ENOSPC);
	assert_refused(pmraid_grow(NULL, NULL), EINVAL);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_refused(try_grow(fix, LARGER_BYTES, 0, 0), EROFS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(lost_ranges_stay_lost_when_the_lost_map_gets_another_scale),
		FIXTURE_TEST(a_spare_that_is_made_fits_the_larger_zone),
		FIXTURE_TEST(mistakes_change_nothing),
	};
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(members_that_have_become_larger_give_zeros, every);
	failed += RUN_FOR_SHAPES(new_members_make_a_zone_of_zeros, every);
	failed += RUN_FOR_SHAPES(a_size_enlarges_files_or_leaves_a_margin, some);
	failed += RUN_FOR_SHAPES(members_replaced_by_larger_ones_give_their_room, some);
	failed += RUN_FOR_SHAPES(a_table_that_outgrows_its_place_moves_behind_the_data, crowded);
	failed += RUN_FOR_SHAPES(a_member_that_is_away_stops_a_longer_zone_but_not_a_new_one, some);
	failed += RUN_FOR_SHAPES(a_failed_member_is_not_zeroed_for_a_new_zone, some);
	failed += RUN_FOR_SHAPES(a_member_that_is_swapped_meanwhile_calls_it_off, some);
	failed += RUN_FOR_SHAPES(new_members_that_are_lost_or_not_needed_leave_nothing, some);
	failed += RUN_FOR_SHAPES(poison_in_the_new_space_is_cleared, some);
	failed += RUN_FOR_SHAPES(maps_outlast_a_grow, some);
	failed += RUN_FOR_SHAPES(a_tool_grows_a_volume_that_is_held, some);
	failed += cmocka_run_group_tests(tests, NULL, NULL);
	return failed != 0;
}
