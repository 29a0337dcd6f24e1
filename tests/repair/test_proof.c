/* SPDX-License-Identifier: BSD-3-Clause */
/* Repairs beside a member whose bytes are wrong without an error, and repairs that lose data. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tamper.h"

#define SPOILED_ROWS 6

static const struct shape provable[] = { UNSTRIPED(1, 3), STRIPED(6, 4), STRIPED(6, 6),
					 PAGED(6, 5, KIB) };
static const struct shape three_copies[] = { UNSTRIPED(1, 3) };
static const struct shape four_copies[] = { UNSTRIPED(1, 4) };
static const struct shape singly[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(10, 4) };

/* Spoils a member in enough rows that it has held data, P and Q. */
static void spoil(struct fixture *fix, unsigned slot)
{
	uint64_t start = member_info(fix->vol, slot).data_offset;

	for (uint64_t row = 0; row < SPOILED_ROWS; row++)
		scribble(fix->members[slot], start + row * TEST_CHUNK_BYTES + PAGE_BYTES);
}

static void a_new_member_gets_what_the_others_prove(void **state)
{
	struct fixture *fix = *state;

	/* The member that is wrong is the one replaced, and then another. */
	for (unsigned replaced = 0; replaced < 2; replaced++) {
		const struct tally *events;

		start_volume(fix, PMRAID_OPEN_NO_THREAD);
		spoil(fix, 0);
		replace_member(fix, replaced);
		events = take_events(fix->vol);
		assert_int_equal(events->count[PMRAID_EVENT_MISMATCH], SPOILED_ROWS);
		assert_int_equal(events->last[PMRAID_EVENT_MISMATCH].slot, 0);
		assert_whole(fix);
	}
}

static void a_failed_slot_gets_what_the_others_prove(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 3));
	spoil(fix, 0);
	replace_member(fix, 3);
	assert_whole(fix);
}

static void a_poisoned_block_gets_what_the_others_prove(void **state)
{
	struct fixture *fix = *state;
	uint64_t at;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	at = place_of(fix, 0).at;
	scribble(fix->members[1], at);
	poison_file(fix->members[0], at);
	model_write(fix, 8, 0, 0);
	assert_whole(fix);
}

static void recovery_does_not_spread_a_wrong_copy(void **state)
{
	struct fixture *fix = *state;
	uint64_t at;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	at = place_of(fix, PAGE_BYTES).at;
	model_write(fix, 8, 0, 0);
	close_as_if_killed(fix);
	scribble(fix->members[0], at);
	fixture_open(fix, 0);
	assert_true(volume_info(fix->vol).recovered);
	assert_whole(fix);
}

static void a_rebuild_that_loses_data_is_not_healthy(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct place place;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(place.guards)));
	poison_file(fix->members[place.slot], place.at);
	replace_member(fix, first_slot(place.guards));
	assert_non_null(strstr(take_events(fix->vol)->last[PMRAID_EVENT_REBUILD_FINISHED].message,
			       "4096 bytes of the volume are lost"));
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	assert_ok(pmraid_next_lost(fix->vol, 0, &lost));
	fixture_open(fix, 0);
	assert_refused(pmraid_read(fix->vol, &place, 1, lost.offset), EIO);
	assert_message_has("lost to bad blocks");
	model_write(fix, lost.len, lost.offset, 0);
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_new_member_gets_what_the_others_prove, provable);
	failed += RUN_FOR_SHAPES(a_failed_slot_gets_what_the_others_prove, four_copies);
	failed += RUN_FOR_SHAPES(a_poisoned_block_gets_what_the_others_prove, four_copies);
	failed += RUN_FOR_SHAPES(recovery_does_not_spread_a_wrong_copy, three_copies);
	failed += RUN_FOR_SHAPES(a_rebuild_that_loses_data_is_not_healthy, singly);
	return failed != 0;
}
