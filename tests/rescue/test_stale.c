/* SPDX-License-Identifier: BSD-3-Clause */
/* Rescues with members that have failed, are old copies, or were being rebuilt. */
#include <errno.h>
#include <string.h>

#include "rescued.h"
#include "reshape.h"
#include "tamper.h"

#define REGION_BYTES (64 * KIB) /* of the dirty map, on members of this size */
#define WRITES 12

static unsigned random_slot(struct fixture *fix, uint64_t except)
{
	unsigned slot;

	do
		slot = (unsigned)rng_below(&fix->rng, fix->shape.members);
	while (except & SLOT(slot));
	return slot;
}

/* Fails as many members as the level tolerates, on request or by their absence. */
static uint64_t leave_behind(struct fixture *fix)
{
	for (;;) {
		unsigned slot = random_slot(fix, fix->away);

		if (!shape_survives(&fix->shape, fix->away | SLOT(slot)))
			return fix->away;
		if (rng_below(&fix->rng, 2))
			assert_ok(pmraid_fail(fix->vol, slot));
		fixture_take_away(fix, slot);
		model_write(fix, 100, rng_below(&fix->rng, FILLED_BYTES), 0);
	}
}

static void only_what_was_missed_is_lost(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;
	struct pmraid_rescue *plan;
	uint64_t offsets[WRITES];
	unsigned slots[WRITES];
	uint64_t stale, digest;
	unsigned dead;

	fixture_create(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
	for (unsigned i = 0; i < WRITES; i++) {
		offsets[i] = rng_below(&fix->rng, fix->size - 8 * KIB);
		slots[i] = place_of(fix, offsets[i]).slot;
	}
	fixture_open(fix, 0);
	stale = leave_behind(fix);
	for (unsigned i = 0; i < WRITES; i++)
		model_write(fix, 1 + rng_below(&fix->rng, 8 * KIB), offsets[i],
			    i % 3 ? 0 : PMRAID_WRITE_ATOMIC);
	if (rng_below(&fix->rng, 2))
		close_as_if_killed(fix);
	dead = random_slot(fix, stale);
	fix->away = SLOT(dead);
	assert_true(fixture_try_open(fix, PMRAID_OPEN_DEGRADED) < 0);
	assert_message_has("pmraid recover --force");

	digest = scratch_digest(fix->dir.text);
	plan = must_plan(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	for (unsigned i = 0; i < WRITES && !plan_info(plan).joined; i++)
		assert_int_equal(plan_loses(plan, offsets[i]),
				 !!((stale | SLOT(dead)) & SLOT(slots[i])));
	info = apply_and_check(fix, plan);
	assert_int_equal(info.unknown_slots, 0);
	assert_in_range(info.lost_bytes, 1, (2 * WRITES + 4) * REGION_BYTES * fix->shape.members);
	restore(fix);
}

/* The dirty map was on the copy that is gone. */
static void a_mirror_with_only_a_stale_copy_is_all_in_doubt(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;
	struct pmraid_rescue *plan;
	char old[4096], found[sizeof(old)];

	start_volume(fix, 0);
	memcpy(old, fix->model, sizeof(old));
	assert_ok(pmraid_fail(fix->vol, 1));
	model_write(fix, FILLED_BYTES, 0, 0);
	fix->away = SLOT(0);
	plan = must_plan(fix);
	assert_non_null(strstr(plan_member(plan, fix->members[1]).message, "unknown"));
	assert_ok(pmraid_rescue_read(plan, found, sizeof(found), 0));
	assert_memory_equal(found, old, sizeof(old));
	info = apply_and_check(fix, plan);
	assert_int_equal(info.unknown_slots, SLOT(1));
	if (fix->shape.level == PMRAID_LEVEL_1)
		assert_int_equal(info.lost_bytes, fix->size);
	else
		assert_in_range(info.lost_bytes, fix->size / 2, fix->size * 3 / 4);
	restore(fix);
}

static void rescue_with_an_old_copy(struct fixture *fix, struct path copy)
{
	struct pmraid_rescue_info info;

	file_copy(copy.text, fix->members[1]);
	fix->away = SLOT(2);
	info = apply_and_check(fix, must_plan(fix));
	assert_int_equal(info.unknown_slots, SLOT(1));
	assert_int_equal(info.lost_bytes, fix->size / 2);
}

static void the_current_members_outlast_an_old_copy(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_5, 4, 64 * KIB);
	copy = copy_while_closed(fix, 1);
	model_run(fix, 100);
	fixture_close(fix);
	rescue_with_an_old_copy(fix, copy);
	restore(fix);
}

static void a_lagging_copy_is_not_taken_for_current(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_5, 4, 64 * KIB);
	write_and_await_heartbeat(fix, 1);
	copy = fixture_copy_member(fix, 1, "copy");
	model_write(fix, FILLED_BYTES, 0, 0);
	write_and_await_heartbeat(fix, 0);
	write_and_await_heartbeat(fix, 0);
	close_as_if_killed(fix);
	rescue_with_an_old_copy(fix, copy);
}

/* The copy has the old size in its superblock, and no checksums where they now belong. */
static void a_copy_from_before_a_grow_can_be_taken(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	fix->shape = (struct shape){
		.level = PMRAID_LEVEL_5, .members = 5, .page_bytes = KIB, .checksums = true
	};
	start_volume(fix, 0);
	copy = copy_while_closed(fix, 1);
	grow(fix, 2 * MEMBER_BYTES, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_close(fix);
	file_copy(copy.text, fix->members[1]);
	file_resize(fix->members[1], 2 * MEMBER_BYTES);
	fix->away = SLOT(2);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).unknown_slots, SLOT(1));
	restore(fix);
}

/* Slot 4 is in the second zone, so the first keeps its dirty map and loses nothing. */
static void other_zones_are_left_as_they_are(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	uint64_t first_zone;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	first_zone = fix->size;
	grow(fix, MEMBER_BYTES, 3);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_ok(pmraid_fail(fix->vol, 4));
	model_write(fix, 2 * FILLED_BYTES, first_zone - FILLED_BYTES, 0);
	fix->away = SLOT(5);
	plan = must_plan(fix);
	assert_int_equal(plan_member(plan, fix->members[0]).use, PMRAID_RESCUE_UNUSED);
	assert_in_range(apply_and_check(fix, plan).lost_bytes, 1, FILLED_BYTES);
	model_check(fix, FILLED_BYTES, first_zone - FILLED_BYTES);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_in_range(progress_of(fix->vol).copied_bytes, 1, FILLED_BYTES);
	restore(fix);
}

static void too_many_ranges_are_joined(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_4, 4, 4 * KIB);
	copy = copy_while_closed(fix, 1);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_close(fix);
	file_copy(copy.text, fix->members[1]);
	fix->away = SLOT(3);
	info = apply_and_check(fix, must_plan(fix));
	assert_true(info.joined);
	assert_int_equal(info.range_count, 1024);
	restore(fix);
}

static void a_rebuild_that_was_cut_short_counts(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;
	struct pmraid_rescue *plan;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, FILLED_BYTES, fix->size - FILLED_BYTES, 0);
	assert_ok(pmraid_fail(fix->vol, 1));
	start_replacing(fix, 1);
	work_partway(fix);
	model_write(fix, FILLED_BYTES / 2, 0, 0);
	fix->away = SLOT(0);
	plan = must_plan(fix);
	assert_false(plan_loses(plan, 0));
	assert_int_equal(plan_member(plan, fix->members[1]).use, PMRAID_RESCUE_STALE);
	info = apply_and_check(fix, plan);
	assert_in_range(info.lost_bytes, 1, fix->size * 3 / 4);
	restore(fix);
}

static void the_least_stale_copy_is_taken(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;

	fixture_create_as(fix, PMRAID_LEVEL_1, 4, 0);
	assert_ok(pmraid_fail(fix->vol, 3));
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_ok(pmraid_fail(fix->vol, 2));
	fix->away = SLOT(1);
	plan = must_plan(fix);
	assert_int_equal(plan_member(plan, fix->members[2]).use, PMRAID_RESCUE_STALE);
	assert_int_equal(plan_info(plan).empty_slots, SLOT(0) | SLOT(1) | SLOT(3));
	pmraid_rescue_free(plan);
}

static void a_split_brain_needs_a_winner(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	struct pmraid *loser;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	fixture_close(fix);
	assert_ok(open_members(&loser, &fix->members[1], 1, PMRAID_OPEN_DEGRADED));
	for (unsigned i = 0; i < 3; i++)
		assert_ok(pmraid_write(loser, "the other side", 14, 0, 0));
	assert_ok(pmraid_close(loser));
	fixture_take_away(fix, 1);
	model_write(fix, FILLED_BYTES, 0, 0);
	fix->away = 0;
	wipe_slots(fix, SLOT(0));
	assert_refused(try_plan(fix, NULL, &plan), ENOTUNIQ);
	assert_ok(try_plan(fix, fix->members[0], &plan));
	assert_int_equal(plan_member(plan, fix->members[1]).use, PMRAID_RESCUE_UNUSED);
	assert_int_equal(apply_and_check(fix, plan).lost_bytes, 0);
}

static void a_stale_member_that_was_overwritten_is_not_believed(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 64 * KIB);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_take_away(fix, 1);
	model_write(fix, 100, 8 * MIB, 0);
	fixture_close(fix);
	fix->away = SLOT(2);
	file_resize(fix->members[1], 8 * MIB);
	assert_refused(try_plan(fix, NULL, &plan), ENXIO);
	assert_message_has("is too short");
	file_resize(fix->members[1], MEMBER_BYTES);
	apply_and_check(fix, must_plan(fix));
}

static void a_volume_that_needs_no_rescue_is_left_alone(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	uint64_t digest;
	char byte;

	fixture_create_as(fix, PMRAID_LEVEL_6, 4, 0);
	assert_ok(pmraid_fail(fix->vol, 1));
	fixture_close(fix);
	fix->away = SLOT(2);
	digest = scratch_digest(fix->dir.text);
	plan = must_plan(fix);
	assert_false(plan_info(plan).needed);
	assert_refused(pmraid_rescue_read(plan, &byte, 1, 0), EINVAL);
	assert_ok(pmraid_rescue_apply(plan));
	pmraid_rescue_free(plan);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void bad_calls_are_refused(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_opts opts = { .sz = sizeof(opts), .flags = 1 };
	struct pmraid_rescue_member member = { .sz = sizeof(member) };
	struct pmraid_rescue *plan, *second;
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	uint64_t len;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	assert_refused(pmraid_rescue_plan(&plan, fix->members, 3, NULL), EBUSY);
	assert_null(plan);
	assert_ok(pmraid_fail(fix->vol, 1));
	fixture_close(fix);
	assert_refused(pmraid_rescue_plan(NULL, fix->members, 2, NULL), EINVAL);
	assert_refused(pmraid_rescue_plan(&plan, NULL, 0, NULL), EINVAL);
	assert_refused(pmraid_rescue_plan(&plan, fix->members, 2, &opts), EINVAL);
	assert_refused(pmraid_rescue_plan(&plan, fix->members, 1, NULL), ENXIO);
	assert_refused(pmraid_rescue_apply(NULL), EINVAL);
	pmraid_rescue_free(NULL);

	assert_ok(pmraid_rescue_plan(&plan, fix->members, 2, NULL));
	assert_refused(pmraid_rescue_plan(&second, fix->members, 2, NULL), EBUSY);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), EBUSY);
	assert_refused(pmraid_rescue_get_info(plan, NULL), EINVAL);
	assert_refused(pmraid_rescue_get_member(plan, 2, &member), ERANGE);
	assert_refused(pmraid_rescue_next_lost(plan, 0, &lost), ENOENT);
	assert_refused(pmraid_rescue_next_lost(NULL, 0, &lost), EINVAL);
	assert_refused(pmraid_rescue_read(plan, &len, sizeof(len), fix->size), ERANGE);
	assert_ok(pmraid_rescue_apply(plan));
	assert_refused(pmraid_rescue_apply(plan), EINVAL);
	assert_refused(pmraid_rescue_read(plan, &len, sizeof(len), 0), EINVAL);
	pmraid_rescue_free(plan);
}

int main(void)
{
	static const struct shape parity[] = { STRIPED(4, 3),	 STRIPED(5, 4),
					       STRIPED(6, 5),	 STRIP_SHAPES,
					       CHECKED(6, 5, 0), CHECKED(5, 4, 4 * KIB) };
	static const struct shape mirrors[] = { UNSTRIPED(1, 2), STRIPED(10, 4), CHECKED(1, 2, 0) };
	static const struct shape rebuilt[] = { UNSTRIPED(1, 2), STRIPED(5, 4), CHECKED(5, 3, 0) };
	const struct CMUnitTest tests[] = {
		SLOW_FIXTURE_TEST(the_current_members_outlast_an_old_copy),
		SLOW_FIXTURE_TEST(a_lagging_copy_is_not_taken_for_current),
		SLOW_FIXTURE_TEST(too_many_ranges_are_joined),
		SLOW_FIXTURE_TEST(a_copy_from_before_a_grow_can_be_taken),
		SLOW_FIXTURE_TEST(other_zones_are_left_as_they_are),
		FIXTURE_TEST(the_least_stale_copy_is_taken),
		FIXTURE_TEST(a_split_brain_needs_a_winner),
		FIXTURE_TEST(a_stale_member_that_was_overwritten_is_not_believed),
		FIXTURE_TEST(a_volume_that_needs_no_rescue_is_left_alone),
		FIXTURE_TEST(bad_calls_are_refused),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) |
	       RUN_FOR_SHAPES(only_what_was_missed_is_lost, parity) |
	       RUN_FOR_SHAPES(a_mirror_with_only_a_stale_copy_is_all_in_doubt, mirrors) |
	       RUN_FOR_SHAPES(a_rebuild_that_was_cut_short_counts, rebuilt);
}
