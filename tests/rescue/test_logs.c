/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rescue makes of the logs, the seals and the checksum tables that a wipe has left. */
#include <endian.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "rescued.h"
#include "reshape.h"
#include "tamper.h"

#define LOG_SEED_AT 152
#define BATCH_EXTENTS UINT64_C(128)
#define CELLS_AT (256 * KIB)
#define LANES_AT (4608 * KIB)
#define TABLE_AT (6752 * KIB)
#define DATA_AT (8 * MIB)

static void wipe_all(struct fixture *fix, uint64_t len)
{
	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		write_zeros(fix->members[slot], len, 0);
}

static void wiped_checksums_are_made_anew(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	model_run(fix, 50);
	wipe_all(fix, 7 * MIB);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	close_as_if_killed(fix);
	wipe_all(fix, 7 * MIB);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
	assert_whole(fix);
}

static void copies_that_differ_under_wiped_checksums_are_in_doubt(void **state)
{
	struct fixture *fix = *state;

	fix->shape = (struct shape)CHECKED(1, 2, 0);
	fixture_create(fix);
	for (unsigned crashed = 0; crashed < 2; crashed++) {
		struct pmraid_rescue *plan;

		model_write(fix, FILLED_BYTES, 0, 0);
		if (crashed)
			close_as_if_killed(fix);
		wipe_all(fix, 7 * MIB);
		scribble(fix->members[0], DATA_AT + 8 * KIB);
		plan = must_plan(fix);
		assert_true(plan_loses(plan, 8 * KIB));
		assert_int_equal(apply_and_check(fix, plan).lost_bytes, 4 * KIB);
	}
}

/* Level 5 has the first row's second data chunk on slot 1. */
static void a_block_that_a_repair_had_cleared_is_in_doubt(void **state)
{
	struct fixture *fix = *state;
	/* A checksum that is not looked at, the kind, the offset, the length and the mask. */
	const uint64_t record[8] = { htole64(1), htole64(3), 0, htole64(4 * KIB),
				     htole64(SLOT(1)) };
	struct pmraid_rescue *plan;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 64 * KIB);
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	file_write(fix->members[1], record, sizeof(record), CELLS_AT);
	scribble(fix->members[1], DATA_AT);
	wipe_slots(fix, SLOT(0) | SLOT(2));
	plan = must_plan(fix);
	assert_true(plan_loses(plan, 64 * KIB));
	assert_int_equal(apply_and_check(fix, plan).lost_bytes, 8 * KIB);
}

/* With no seal, slot 1 could be stale for all that the rescue can tell. */
static void assert_slot_1_is_sealed(struct fixture *fix)
{
	struct pmraid_rescue_info info;

	close_as_if_killed(fix);
	wipe_slots(fix, SLOT(1));
	fix->away = SLOT(2);
	info = apply_and_check(fix, must_plan(fix));
	assert_int_equal(info.unknown_slots, 0);
	/* At most the absent chunk of each row whose record would be on slot 1, and the logged. */
	assert_in_range(info.lost_bytes, 0, fix->size / 6 + FILLED_BYTES);
}

static void the_seal_outlasts_a_recovery(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	fixture_open(fix, 0);
	assert_true(volume_info(fix->vol).recovered);
	assert_slot_1_is_sealed(fix);
}

static void the_seal_outlasts_a_readd(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	assert_ok(pmraid_fail(fix->vol, 1));
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_slot_1_is_sealed(fix);
}

/* This thread's batches go through one lane, which is left as the only one with a seal. */
static void a_batch_puts_its_seal_back(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	for (unsigned lane = 0; lane < 8; lane++)
		write_zeros(fix->members[1], 64, LANES_AT + 268 * KIB * lane);
	model_write(fix, FILLED_BYTES / 4, 0, PMRAID_WRITE_ATOMIC);
	assert_slot_1_is_sealed(fix);
}

static void a_rebuilt_member_is_sealed(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	replace_member(fix, 1);
	assert_slot_1_is_sealed(fix);
}

static void a_member_that_a_grow_added_is_sealed(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	grow(fix, MEMBER_BYTES, 2);
	model_write(fix, FILLED_BYTES, fix->size - FILLED_BYTES, 0);
	close_as_if_killed(fix);
	wipe_slots(fix, SLOT(2));
	fix->away = SLOT(3);
	assert_int_equal(apply_and_check(fix, must_plan(fix)).lost_bytes, 0);
}

static bool warns_of_a_batch(struct fixture *fix)
{
	struct pmraid_rescue *plan = must_plan(fix);
	bool warns = strstr(plan_member(plan, fix->members[0]).message, "a batch is half done");

	pmraid_rescue_free(plan);
	return warns;
}

static void lanes_that_are_gone_are_reported_after_a_crash(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	wipe_all(fix, TABLE_AT);
	assert_false(warns_of_a_batch(fix));
	apply_and_check(fix, must_plan(fix));
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	wipe_all(fix, MIB);
	assert_false(warns_of_a_batch(fix));
	write_zeros(fix->members[0], LANES_AT + 4 * KIB, 0);
	assert_false(warns_of_a_batch(fix));
	wipe_all(fix, LANES_AT + 4 * KIB);
	assert_true(warns_of_a_batch(fix));
}

static void lanes_on_an_absent_member_are_reported_after_a_crash(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_10, 4, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_close(fix);
	fix->away = SLOT(1);
	assert_false(warns_of_a_batch(fix));
	fix->away = 0;
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	fix->away = SLOT(1);
	assert_true(warns_of_a_batch(fix));
}

static void an_old_copy_does_not_vouch_for_the_lanes(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_10, 4, 0);
	copy = copy_while_closed(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[0]);
	fix->away = SLOT(1);
	assert_true(warns_of_a_batch(fix));
}

static void a_joiner_does_not_vouch_for_the_lanes(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_10, 4, 0);
	fixture_close(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	start_replacing(fix, 0);
	work_partway(fix);
	close_as_if_killed(fix);
	fix->away = SLOT(1);
	assert_true(warns_of_a_batch(fix));
}

/* A recovery's epoch fails the absent members before it logs the batches again. */
static void a_slot_may_have_failed_after_it_got_a_record(void **state)
{
	struct fixture *fix = *state;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_5, 4, 0);
	copy = copy_while_closed(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	fix->away = SLOT(0);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	fix->away = 0;
	close_as_if_killed(fix);
	fix->away = SLOT(1);
	assert_false(warns_of_a_batch(fix));
	file_copy(copy.text, fix->members[0]);
	assert_true(warns_of_a_batch(fix));
}

static void a_member_that_was_told_to_fail_is_no_old_copy(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 4, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	model_write(fix, FILLED_BYTES, 0, 0);
	close_as_if_killed(fix);
	fix->away = SLOT(1);
	assert_false(warns_of_a_batch(fix));
}

/* Leaves a whole record of a batch that zeroes a word in the middle of slot 1's chunks. */
static void leave_a_batch(struct fixture *fix, unsigned lane)
{
	/* The checksum; the kind and the count; and each offset, with its length and flag. */
	uint64_t record[2 + 2 * BATCH_EXTENTS] = { 0, htole64(4 | BATCH_EXTENTS << 32) };
	uint64_t seed;

	for (uint64_t i = 0; i < BATCH_EXTENTS; i++) {
		record[2 + 2 * i] = htole64((lane * BATCH_EXTENTS + i) * 12 * KIB + 6 * KIB);
		record[3 + 2 * i] = htole64(8 | UINT64_C(1) << 32);
	}
	file_read(fix->members[0], &seed, sizeof(seed), LOG_SEED_AT);
	record[0] = htole64(XXH3_64bits_withSeed(record + 1, sizeof(record) - 8, le64toh(seed)));
	for (unsigned slot = 0; slot < fix->shape.members; slot += 2)
		file_write(fix->members[slot], record, sizeof(record), LANES_AT + 268 * KIB * lane);
}

static void the_list_has_room_for_the_replay_of_every_batch(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_rescue *plan;
	struct path copy;

	fixture_create_as(fix, PMRAID_LEVEL_4, 4, 4 * KIB);
	copy = copy_while_closed(fix, 1);
	model_write(fix, 100, 0, 0);
	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[1]);
	for (unsigned lane = 0; lane < 3; lane++)
		leave_a_batch(fix, lane);
	fix->away = SLOT(3);
	plan = must_plan(fix);
	assert_true(plan_loses(plan, 6 * KIB));
	assert_ok(pmraid_rescue_apply(plan));
	pmraid_rescue_free(plan);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	model_check(fix, 8, 12 * KIB * (3 * BATCH_EXTENTS - 1) + 6 * KIB);
}

int main(void)
{
	static const struct shape checked[] = { CHECKED_SHAPES, CHECKED(5, 3, 0) };
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(copies_that_differ_under_wiped_checksums_are_in_doubt),
		FIXTURE_TEST(a_block_that_a_repair_had_cleared_is_in_doubt),
		FIXTURE_TEST(the_seal_outlasts_a_recovery),
		FIXTURE_TEST(the_seal_outlasts_a_readd),
		FIXTURE_TEST(a_batch_puts_its_seal_back),
		FIXTURE_TEST(a_rebuilt_member_is_sealed),
		FIXTURE_TEST(a_member_that_a_grow_added_is_sealed),
		FIXTURE_TEST(lanes_that_are_gone_are_reported_after_a_crash),
		FIXTURE_TEST(an_old_copy_does_not_vouch_for_the_lanes),
		FIXTURE_TEST(a_joiner_does_not_vouch_for_the_lanes),
		FIXTURE_TEST(a_slot_may_have_failed_after_it_got_a_record),
		FIXTURE_TEST(a_member_that_was_told_to_fail_is_no_old_copy),
		FIXTURE_TEST(lanes_on_an_absent_member_are_reported_after_a_crash),
		FIXTURE_TEST(the_list_has_room_for_the_replay_of_every_batch),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) |
	       RUN_FOR_SHAPES(wiped_checksums_are_made_anew, checked);
}
