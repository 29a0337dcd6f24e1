/* SPDX-License-Identifier: BSD-3-Clause */
/* Scrubs, and the events that tell a program of them. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <time.h>

#include "injury.h"
#include "process.h"

#define TARGET (3 * TEST_CHUNK_BYTES + PAGE_BYTES)
#define KEPT_EVENTS 128

static const struct shape redundant[] = { REDUNDANT_SHAPES, STRIP_SHAPE };
static const struct shape provable[] = { UNSTRIPED(1, 3), UNSTRIPED(1, 4), STRIPED(6, 4),
					 STRIPED(6, 6), PAGED(6, 7, 512) };
static const struct shape unprovable[] = { UNSTRIPED(1, 2), STRIPED(4, 3), STRIPED(5, 4),
					   STRIPED(10, 4), STRIP_SHAPE };
static const struct shape doubly[] = { UNSTRIPED(1, 3), STRIPED(6, 5) };
static const struct shape one_shape[] = { STRIPED(5, 3) };

static void flip_bit(struct fixture *fix, unsigned slot, uint64_t at)
{
	uint8_t byte;

	file_read(fix->members[slot], &byte, 1, at);
	byte ^= (uint8_t)(1U << rng_below(&fix->rng, 8));
	file_write(fix->members[slot], &byte, 1, at);
}

static void a_scrub_proves_which_member_is_wrong(void **state)
{
	struct fixture *fix = *state;
	unsigned members = fix->shape.members;
	struct pmraid_progress found;
	uint64_t at;

	start_volume(fix, 0);
	at = place_of(fix, 0).at;
	/* Data, P and Q, each wrong in another page of one row. */
	for (unsigned slot = 0; slot < members; slot++)
		flip_bit(fix, slot, at + slot * PAGE_BYTES + rng_below(&fix->rng, PAGE_BYTES));
	found = run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_int_equal(found.mismatched_bytes, members * PAGE_BYTES);
	assert_int_equal(found.repaired_bytes, members * PAGE_BYTES);
	assert_int_equal(found.wrong_slots, SLOT(members) - 1);
	assert_int_equal(found.suspect_slots, 0);
	model_check_windows(fix);

	for (unsigned slot = 0; slot < members; slot++) {
		const struct pmraid_event *event;

		scribble(fix->members[slot], at + PAGE_BYTES);
		assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).wrong_slots, SLOT(slot));
		event = &take_events(fix->vol)->last[PMRAID_EVENT_MISMATCH];
		assert_int_equal(event->slot, slot);
		assert_int_equal(event->offset, PAGE_BYTES);
		assert_int_equal(event->len, PAGE_BYTES);
	}
	assert_whole(fix);
}

static void a_scrub_without_proof_says_what_it_trusts(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress found;
	struct place place;
	unsigned suspect;
	uint64_t digest;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	suspect = first_slot(place.guards);
	if (!zone_info(fix->vol, 0).row_bytes && place.slot > suspect)
		suspect = place.slot;
	flip_bit(fix, suspect, place.at + PAGE_BYTES - 1);
	digest = scratch_data_digest(fix->dir.text);
	found = run_scrub(fix, 0);
	assert_int_equal(found.mismatched_bytes, PAGE_BYTES);
	assert_int_equal(found.repaired_bytes, 0);
	assert_int_equal(found.wrong_slots, 0);
	assert_int_equal(found.suspect_slots, SLOT(suspect));
	assert_int_equal(found.trusted_slots,
			 fix->shape.level == PMRAID_LEVEL_10
				 ? SLOT(suspect ^ 1)
				 : SLOT(fix->shape.members) - 1 - SLOT(suspect));
	assert_int_equal(take_events(fix->vol)->last[PMRAID_EVENT_SCRUB_FINISHED].len, PAGE_BYTES);
	assert_int_equal(scratch_data_digest(fix->dir.text), digest);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, PAGE_BYTES);
	fixture_open(fix, 0);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).repaired_bytes, PAGE_BYTES);
	assert_whole(fix);
}

static void a_scrub_proves_nothing_from_two_faults(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress found;
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	if (fix->shape.level == PMRAID_LEVEL_1)
		place.guards = SLOT(1) | SLOT(2);
	for_each_bit (slot, place.guards)
		scribble(fix->members[slot], place.at);
	found = run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_int_equal(found.wrong_slots, 0);
	assert_int_equal(found.suspect_slots, place.guards);

	/* With a member failed, what is left still shows a mismatch. */
	assert_ok(pmraid_fail(fix->vol, first_slot(place.guards)));
	scribble(fix->members[first_slot(place.guards & (place.guards - 1))], place.at);
	found = run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_int_equal(found.mismatched_bytes, PAGE_BYTES);
	assert_int_equal(found.wrong_slots, 0);
	replace_member(fix, first_slot(place.guards));
	assert_whole(fix);
}

static void a_scrub_repairs_poison_up_to_the_last_page(void **state)
{
	struct fixture *fix = *state;
	unsigned members = fix->shape.members;
	struct pmraid_member_info member;

	start_volume(fix, 0);
	fixture_open(fix, 0);
	member = member_info(fix->vol, 0);
	for (unsigned slot = 0; slot < members; slot++) {
		poison_file(fix->members[slot], member.data_offset + slot * PAGE_BYTES);
		poison_file(fix->members[slot],
			    member.data_offset + member.data_bytes - (slot + 1) * PAGE_BYTES);
	}
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_int_equal(poisoned_pages(), 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_BLOCK_REPAIRED], 2 * members);
	assert_whole(fix);
}

static void a_scrub_fails_a_member_that_shrank_unnoticed(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	file_resize(fix->members[1], MEMBER_BYTES - PAGE_BYTES);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_failed_slots(fix, SLOT(1));
	model_check_windows(fix);
}

static void one_scrub_runs_at_a_time_and_a_rebuild_goes_first(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_refused(pmraid_scrub(fix->vol, PMRAID_JOIN_FORCE), EINVAL);
	assert_ok(pmraid_scrub_cancel(fix->vol));
	assert_ok(pmraid_scrub(fix->vol, 0));
	work_partway(fix);
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_SCRUB);
	assert_refused(pmraid_scrub(fix->vol, 0), EBUSY);
	assert_ok(pmraid_scrub_cancel(fix->vol));
	assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_IDLE);
	take_events(fix->vol);

	assert_ok(pmraid_scrub(fix->vol, 0));
	start_replacing(fix, 0);
	while (member_info(fix->vol, 0).rebuilding_path[0]) {
		assert_int_equal(progress_of(fix->vol).activity, PMRAID_ACTIVITY_REBUILD);
		assert_int_equal(pmraid_wait(fix->vol, 0), -ETIMEDOUT);
	}
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_SCRUB_FINISHED], 0);
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_SCRUB_FINISHED], 1);
}

static void a_close_ends_a_slow_scrub_and_leaks_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned descriptors;

	start_volume(fix, 0);
	fixture_close(fix);
	descriptors = count_descriptors();
	fixture_open(fix, 0);
	assert_true(pmraid_event_fd(fix->vol) >= 0);
	replace_member(fix, 0);
	assert_ok(pmraid_limit_rate(fix->vol, 1));
	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_int_equal(pmraid_wait(fix->vol, 100), -ETIMEDOUT);
	fixture_close(fix);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(fix->dir.text), 0);
}

static bool is_readable(int fd, int timeout_ms)
{
	struct pollfd waiting = { .fd = fd, .events = POLLIN };

	return assert_sys(poll(&waiting, 1, timeout_ms)) == 1;
}

static void the_descriptor_is_readable_while_there_are_events(void **state)
{
	static const enum pmraid_event_type expected[] = { PMRAID_EVENT_MEMBER_FAILED,
							   PMRAID_EVENT_REBUILD_STARTED,
							   PMRAID_EVENT_REBUILD_FINISHED,
							   PMRAID_EVENT_SCRUB_STARTED,
							   PMRAID_EVENT_SCRUB_FINISHED };
	struct pmraid_event event = { .sz = sizeof(event) };
	uint64_t start = (uint64_t)time(NULL);
	struct fixture *fix = *state;
	int fd;

	start_volume(fix, 0);
	assert_int_equal(pmraid_event_next(fix->vol, &event), -EAGAIN);
	/* This event comes before there is a descriptor. */
	assert_ok(pmraid_fail(fix->vol, 1));
	fd = pmraid_event_fd(fix->vol);
	assert_true(is_readable(fd, 0));
	assert_int_equal(pmraid_event_fd(fix->vol), fd);
	start_replacing(fix, 1);
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		if (expected[i] == PMRAID_EVENT_SCRUB_STARTED) {
			assert_false(is_readable(fd, 0));
			assert_ok(pmraid_scrub(fix->vol, 0));
		}
		assert_true(is_readable(fd, WAIT_MS));
		assert_ok(pmraid_event_next(fix->vol, &event));
		assert_int_equal(event.type, expected[i]);
		assert_int_equal(event.slot, i < 3 ? 1 : PMRAID_NO_SLOT);
		assert_in_range(event.time_ns / 1000000000, start - 1, time(NULL) + 1);
	}
	assert_false(is_readable(fd, 0));
}

static void events_that_nobody_took_are_counted(void **state)
{
	const unsigned faults = 3 * 50;
	struct fixture *fix = *state;
	const struct tally *events;

	start_volume(fix, 0);
	for (unsigned i = 0; i < faults; i++) {
		uint64_t offset = i % 6 * TEST_CHUNK_BYTES;
		struct place place = place_of(fix, offset);

		poison_file(fix->members[place.slot], place.at);
		model_check(fix, 1, offset);
	}
	events = take_events(fix->vol);
	assert_int_equal(events->count[PMRAID_EVENT_MISSED], 1);
	assert_int_equal(events->last[PMRAID_EVENT_MISSED].len, faults - KEPT_EVENTS);
	assert_int_equal(events->count[PMRAID_EVENT_BLOCK_REPAIRED], KEPT_EVENTS);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_scrub_proves_which_member_is_wrong, provable);
	failed += RUN_FOR_SHAPES(a_scrub_without_proof_says_what_it_trusts, unprovable);
	failed += RUN_FOR_SHAPES(a_scrub_proves_nothing_from_two_faults, doubly);
	failed += RUN_FOR_SHAPES(a_scrub_repairs_poison_up_to_the_last_page, redundant);
	failed += RUN_FOR_SHAPES(a_scrub_fails_a_member_that_shrank_unnoticed, redundant);
	failed += RUN_FOR_SHAPES(one_scrub_runs_at_a_time_and_a_rebuild_goes_first, one_shape);
	failed += RUN_FOR_SHAPES(a_close_ends_a_slow_scrub_and_leaks_nothing, one_shape);
	failed += RUN_FOR_SHAPES(the_descriptor_is_readable_while_there_are_events, one_shape);
	failed += RUN_FOR_SHAPES(events_that_nobody_took_are_counted, one_shape);
	return failed != 0;
}
