/* SPDX-License-Identifier: BSD-3-Clause */
/* Rescues with members whose first MiB was zeroed, and the rescue copy that makes them possible. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rescued.h"
#include "reshape.h"
#include "tamper.h"

#define COPY_BYTES (64 * KIB)
#define COPY_AT (8 * MIB - COPY_BYTES)

static uint64_t all_slots(const struct fixture *fix)
{
	return SLOT(fix->shape.members) - 1;
}

static void wiped_members_lose_nothing(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (unsigned round = 0; round < 2; round++) {
		uint64_t wiped = round ? all_slots(fix) : 1 + rng_below(&fix->rng, all_slots(fix));
		struct pmraid_rescue_info info;

		model_run(fix, 50);
		wipe_slots(fix, wiped);
		assert_true(fixture_try_open(fix, 0) < 0);
		if (!shape_survives(&fix->shape, wiped))
			assert_message_has("pmraid recover --force");
		info = apply_and_check(fix, must_plan(fix));
		assert_int_equal(info.lost_bytes, 0);
		assert_int_equal(info.empty_slots, 0);
	}
	assert_whole(fix);
}

/* A plain group logs its writes only while a member is replaced, and never retires them. */
static void a_replace_leaves_no_doubt(void **state)
{
	struct fixture *fix = *state;

	fix->shape = (struct shape)STRIPED(0, 2);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	unlink(start_replacing(fix, 0).text);
	work_partway(fix);
	for (uint64_t at = 0; at < fix->size; at += 2 * TEST_CHUNK_BYTES)
		model_write(fix, 100, at, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	wipe_slots(fix, all_slots(fix));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
}

static void a_wiped_member_that_had_failed_stays_out(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;

	start_volume(fix, 0);
	fixture_take_away(fix, 1);
	model_run(fix, 50);
	fix->away = 0;
	wipe_slots(fix, all_slots(fix));
	info = apply_and_check(fix, must_plan(fix));
	assert_int_equal(info.lost_bytes, 0);
	assert_int_equal(info.empty_slots, SLOT(1));
}

static void a_wiped_old_copy_is_not_taken_for_current(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	start_volume(fix, 0);
	copy = copy_while_closed(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_close(fix);
	file_copy(copy.text, fix->members[0]);
	wipe_slots(fix, all_slots(fix));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).empty_slots, SLOT(0));
}

/* Writes as release 0.1 does: it leaves each rescue copy as it was, and zeroes the lanes' heads. */
static void write_as_the_release(struct fixture *fix, uint64_t away)
{
	char(*copies)[COPY_BYTES] = must_alloc(fix->shape.members * COPY_BYTES);

	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		file_read(fix->members[slot], copies[slot], COPY_BYTES, COPY_AT);
	fix->away = away;
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	model_write(fix, FILLED_BYTES / 2, 12345, 0);
	fixture_close(fix);
	for_each_bit (slot, all_slots(fix) & ~away) {
		file_write(fix->members[slot], copies[slot], COPY_BYTES, COPY_AT);
		for (unsigned lane = 0; lane < 8; lane++)
			write_zeros(fix->members[slot], 64, (4608 + lane * 268) * KIB);
	}
	fix->away = 0;
	free(copies);
}

static void copies_that_the_release_left_behind_are_checked(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	write_as_the_release(fix, 0);
	wipe_slots(fix, all_slots(fix) & ~SLOT(0));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);

	/* Each rescue copy says that all is well, and so does the stale member's superblock. */
	for (unsigned round = 0; round < 2; round++) {
		unsigned stale = (unsigned)rng_below(&fix->rng, fix->shape.members);

		write_as_the_release(fix, SLOT(stale));
		wipe_slots(fix, all_slots(fix) & ~(round ? SLOT(stale) : 0));
		assert_in_range(apply_and_check(fix, must_plan(fix)).lost_bytes, 1, FILLED_BYTES);
		restore(fix);
		fixture_open(fix, 0);
	}
}

static void with_no_redundancy_such_copies_prove_nothing(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue_info info;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	write_as_the_release(fix, SLOT(0));
	wipe_slots(fix, all_slots(fix));
	fix->away = SLOT(2);
	info = apply_and_check(fix, must_plan(fix));
	assert_int_equal(info.unknown_slots, SLOT(0) | SLOT(1));
	assert_int_equal(info.lost_bytes, fix->size);
}

static void a_stale_member_does_not_pass_beside_another_groups_copies(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_10, 4, 16 * KIB);
	write_as_the_release(fix, SLOT(0));
	wipe_slots(fix, SLOT(2) | SLOT(3));
	fix->away = SLOT(1);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).unknown_slots, SLOT(0));
}

static void a_member_with_no_copy_or_another_owner_is_not_taken(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	uint64_t digest;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	wipe_slots(fix, SLOT(0) | SLOT(1));
	write_zeros(fix->members[0], COPY_BYTES, COPY_AT);
	plan = must_plan(fix);
	assert_non_null(strstr(plan_member(plan, fix->members[0]).message, "no rescue copy"));

	/* A file system is made on it while the user reads the plan. */
	file_write(fix->members[1], "\x53\xef", 2, 1080);
	digest = scratch_digest(fix->dir.text);
	assert_refused(pmraid_rescue_apply(plan), EIO);
	assert_message_has("has changed");
	pmraid_rescue_free(plan);
	fix->away = SLOT(0);
	assert_refused(try_plan(fix, NULL, &plan), ENXIO);
	assert_message_has("neither a superblock nor zeros");
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static bool has_a_rescue_copy(const char *path, uint64_t data_offset)
{
	char magic[8];

	file_read(path, magic, sizeof(magic), data_offset - COPY_BYTES);
	return !memcmp(magic, "PMRAIDSB", sizeof(magic));
}

/* The checksums of small fragments push the data, and so the copy, past the usual metadata. */
static void wipe_create_and_replace_erase_the_copy(void **state)
{
	struct fixture *fix = *state;
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_CREATE_FORCE,
						 .level = PMRAID_LEVEL_1 };
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct pmraid *other;

	fix->shape = (struct shape)CHECKED(5, 5, 512);
	fixture_create(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
	wipe_slots(fix, all_slots(fix));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	fixture_close(fix);
	assert_ok(pmraid_examine(fix->members[0], &found));
	assert_true(found.data_offset > 8 * MIB);

	wipe_slots(fix, SLOT(1));
	assert_ok(pmraid_wipe(fix->members, 2, 0));
	assert_ok(pmraid_create(&other, &fix->members[2], 2, &opts));
	assert_true(has_a_rescue_copy(fix->members[4], found.data_offset));
	assert_ok(pmraid_fail(other, 0));
	assert_ok(pmraid_limit_rate(other, 1));
	assert_ok(pmraid_spare_add(other, fix->members[4], PMRAID_JOIN_FORCE));
	assert_ok(pmraid_close(other));
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_false(has_a_rescue_copy(fix->members[slot], found.data_offset));
}

static void a_member_that_was_replaced_is_not_taken(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	struct path old;
	const char *path;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	old = start_replacing(fix, 0);
	path = old.text;
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fixture_close(fix);
	write_zeros(path, MIB, 0);
	assert_refused(pmraid_rescue_plan(&plan, &path, 1, NULL), ENXIO);
	assert_message_has("has no slot");
}

static void what_was_persisted_through_a_map_survives(void **state)
{
	struct fixture *fix = *state;
	void *addr;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	assert_ok(pmraid_map(fix->vol, &addr, 2 * MIB, 0, PMRAID_MAP_WRITE));
	rng_fill(&fix->rng, fix->model, FILLED_BYTES);
	memcpy(addr, fix->model, FILLED_BYTES);
	assert_ok(pmraid_persist(fix->vol, addr, FILLED_BYTES / 2));
	close_as_if_killed(fix);
	wipe_slots(fix, all_slots(fix));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	assert_whole(fix);
}

static void members_that_are_wiped_under_a_writer_come_back(void **state)
{
	struct fixture *fix = *state;
	char byte;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	model_run(fix, 50);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		write_zeros(fix->members[slot], MIB, 0);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EIO);
	(void)pmraid_close(fix->vol);
	fix->vol = NULL;
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	assert_whole(fix);
}

/* The record of the torn row was on its parity member, which is the last on level 4. */
static void the_rows_of_wiped_cells_are_in_doubt_after_a_crash(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_4, 3, 64 * KIB);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_take_away(fix, 1);
	model_write(fix, 4 * KIB, 0, 0);
	close_as_if_killed(fix);
	scribble(fix->members[2], 8 * MIB);
	write_zeros(fix->members[0], 4608 * KIB, 0);
	write_zeros(fix->members[2], 4608 * KIB, 0);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, fix->size / 2);
}

static void poison_once(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	const struct fixture *fix = arg;

	assert_int_equal(total_bytes, fix->size);
	if (done_bytes == MIB)
		poison_mappings(fix->members[0], 12 * MIB);
}

static void poison_on_one_wiped_copy_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	const struct pmraid_rescue_opts opts = { .sz = sizeof(opts),
						 .progress = poison_once,
						 .progress_arg = fix };
	struct pmraid_rescue *plan;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, FILLED_BYTES, 4 * MIB, 0);
	wipe_slots(fix, all_slots(fix));
	sigbus_use_library();
	assert_ok(pmraid_rescue_plan(&plan, fix->members, 2, &opts));
	assert_int_equal(poisoned_pages(), 1);
	assert_int_equal(apply_and_check(fix, plan).lost_bytes, 0);
}

static void a_volume_that_has_grown_comes_back(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	grow(fix, 2 * MEMBER_BYTES, 0);
	grow(fix, MEMBER_BYTES, fix->shape.members);
	assert_ok(pmraid_rename(fix->vol, "renamed", 0));
	model_write(fix, FILLED_BYTES, fix->size - FILLED_BYTES, 0);
	wipe_slots(fix, all_slots(fix));
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	assert_string_equal(volume_info(fix->vol).name, "renamed");
}

static void a_detached_copy_is_not_taken(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	struct path gone;
	const char *path;

	fixture_create_as(fix, PMRAID_LEVEL_1, 3, 0);
	assert_ok(pmraid_detach(fix->vol, 0));
	gone = note_detached(fix, 0);
	path = gone.text;
	model_write(fix, FILLED_BYTES, 0, 0);
	wipe_slots(fix, all_slots(fix));
	write_zeros(path, MIB, 0);
	assert_true(pmraid_rescue_plan(&plan, &path, 1, NULL) < 0);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
}

int main(void)
{
	static const struct shape all[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, STRIP_SHAPE,
					    CHECKED_SHAPES };
	static const struct shape released[] = { UNSTRIPED(1, 2), STRIPED(5, 4), STRIPED(6, 5),
						 STRIPED(10, 4) };
	static const struct shape grown[] = { UNSTRIPED(1, 2), CHECKED(5, 3, 0) };
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(with_no_redundancy_such_copies_prove_nothing),
		FIXTURE_TEST(a_stale_member_does_not_pass_beside_another_groups_copies),
		FIXTURE_TEST(a_member_with_no_copy_or_another_owner_is_not_taken),
		SLOW_FIXTURE_TEST(wipe_create_and_replace_erase_the_copy),
		FIXTURE_TEST(a_member_that_was_replaced_is_not_taken),
		FIXTURE_TEST(a_replace_leaves_no_doubt),
		FIXTURE_TEST(a_detached_copy_is_not_taken),
		FIXTURE_TEST(the_rows_of_wiped_cells_are_in_doubt_after_a_crash),
		FIXTURE_TEST(poison_on_one_wiped_copy_loses_nothing),
		FIXTURE_TEST(what_was_persisted_through_a_map_survives),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) |
	       RUN_FOR_SHAPES(wiped_members_lose_nothing, all) |
	       RUN_FOR_SHAPES(members_that_are_wiped_under_a_writer_come_back, released) |
	       RUN_FOR_SHAPES(a_volume_that_has_grown_comes_back, grown) |
	       RUN_FOR_SHAPES(a_wiped_member_that_had_failed_stays_out, released) |
	       RUN_FOR_SHAPES(a_wiped_old_copy_is_not_taken_for_current, released) |
	       RUN_FOR_SHAPES(copies_that_the_release_left_behind_are_checked, released);
}
