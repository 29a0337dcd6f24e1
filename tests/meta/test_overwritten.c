/* SPDX-License-Identifier: BSD-3-Clause */
/* Members and spares that are overwritten, cut short or deleted while a handle holds them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tamper.h"

#define TARGET (TEST_CHUNK_BYTES + PAGE_BYTES)

static const struct shape redundant[] = { REDUNDANT_SHAPES };
static const struct shape plain[] = { PLAIN_SHAPES };
static const struct shape parity[] = { STRIPED(4, 3), STRIPED(5, 4), STRIPED(6, 5) };
static const struct shape one_parity[] = { STRIPED(5, 3) };
static const struct shape one_shape[] = { UNSTRIPED(1, 2) };

enum accident {
	ZEROED,
	OLDER_COPY,
	ANOTHER_MEMBER,
	ACCIDENT_COUNT
};

/* Return: the slot that holds TARGET, which has met with the accident. */
static unsigned start_and_overwrite(struct fixture *fix, enum accident accident, uint64_t flags)
{
	struct path older;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = place_of(fix, TARGET).slot;
	fixture_close(fix);
	older = fixture_copy_member(fix, slot, "older");
	fixture_open(fix, flags & ~(uint64_t)PMRAID_OPEN_READONLY);
	model_write(fix, FILLED_BYTES, 0, 0);
	if (flags & PMRAID_OPEN_READONLY)
		fixture_open(fix, flags);
	if (accident == ZEROED)
		write_zeros(fix->members[slot], 16 * MIB, 0);
	else if (accident == OLDER_COPY)
		file_copy(older.text, fix->members[slot]);
	else
		copy_in_place(fix->members[slot ^ 1], fix->members[slot]);
	unlink(older.text);
	return slot;
}

static void assert_reported(struct fixture *fix, unsigned slot)
{
	const struct tally *events = take_events(fix->vol);

	assert_int_equal(events->count[PMRAID_EVENT_MEMBER_FAILED], 1);
	assert_int_equal(events->last[PMRAID_EVENT_MEMBER_FAILED].slot, slot);
	assert_non_null(strstr(events->last[PMRAID_EVENT_MEMBER_FAILED].message, "overwritten"));
	assert_failed_slots(fix, SLOT(slot));
}

static void a_close_does_not_vouch_for_an_overwritten_member(void **state)
{
	struct fixture *fix = *state;

	for (enum accident accident = 0; accident < ACCIDENT_COUNT; accident++) {
		unsigned slot = start_and_overwrite(fix, accident, PMRAID_OPEN_NO_THREAD);
		struct path before = fixture_copy_member(fix, slot, "before");
		char heads[2][2 * SUPERBLOCK_AT];

		fixture_close(fix);
		file_read(before.text, heads[0], sizeof(heads[0]), 0);
		file_read(fix->members[slot], heads[1], sizeof(heads[1]), 0);
		assert_memory_equal(heads[0], heads[1], sizeof(heads[0]));
		fixture_open(fix, 0);
		assert_failed_slots(fix, SLOT(slot));
		model_check_windows(fix);
	}
}

static void no_read_returns_overwritten_bytes(void **state)
{
	struct fixture *fix = *state;

	for (unsigned round = 0; round < 2 * ACCIDENT_COUNT; round++) {
		unsigned slot = start_and_overwrite(
			fix, round / 2, round % 2 ? PMRAID_OPEN_READONLY : PMRAID_OPEN_NO_THREAD);

		model_check(fix, PAGE_BYTES, TARGET);
		assert_reported(fix, slot);
		model_check_windows(fix);
	}
}

/* A member's newest fingerprint is then its heartbeat, which has the same count on all members. */
static void no_read_returns_another_members_bytes_after_a_heartbeat(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start_volume(fix, 0);
	slot = place_of(fix, TARGET).slot;
	write_and_await_heartbeat(fix, slot);
	copy_in_place(fix->members[slot ^ 1], fix->members[slot]);
	model_check(fix, PAGE_BYTES, TARGET);
	assert_reported(fix, slot);
}

static void without_redundancy_a_read_fails(void **state)
{
	struct fixture *fix = *state;

	for (enum accident accident = 0; accident < ACCIDENT_COUNT; accident++) {
		char byte;

		start_and_overwrite(fix, accident, PMRAID_OPEN_NO_THREAD);
		assert_refused(pmraid_read(fix->vol, &byte, 1, TARGET), EIO);
		assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_FAILED);
		assert_refused(pmraid_close(fix->vol), EIO);
		fix->vol = NULL;
	}
}

static void no_parity_takes_overwritten_bytes_in(void **state)
{
	struct fixture *fix = *state;

	/*
	 * A write to the overwritten chunk reads it, and on narrow groups so does one to a
	 * neighbour.
	 */
	for (uint64_t offset = PAGE_BYTES; offset <= TARGET; offset += TEST_CHUNK_BYTES) {
		unsigned slot = start_and_overwrite(fix, ZEROED, PMRAID_OPEN_NO_THREAD);

		model_write(fix, PAGE_BYTES, offset, 0);
		model_check_windows(fix);
		assert_reported(fix, slot);
	}
}

static void a_scrub_does_not_spread_overwritten_bytes(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = start_and_overwrite(fix, ZEROED, PMRAID_OPEN_NO_THREAD);

	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).repaired_bytes, 0);
	assert_reported(fix, slot);
	model_check_windows(fix);
}

static void a_running_scrub_does_not_spread_overwritten_bytes(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_scrub(fix->vol, PMRAID_SCRUB_REPAIR));
	assert_refused(pmraid_wait(fix->vol, 0), ETIMEDOUT);
	write_zeros(fix->members[0], MEMBER_BYTES, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(progress_of(fix->vol).mismatched_bytes, 0);
	assert_reported(fix, 0);
	model_check_windows(fix);
}

static void a_rebuild_stops_copying_an_overwritten_member(void **state)
{
	struct fixture *fix = *state;
	struct path old;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	old = start_replacing(fix, 0);
	work_partway(fix);
	write_zeros(old.text, MEMBER_BYTES, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void a_new_member_that_is_overwritten_takes_no_slot(void **state)
{
	struct fixture *fix = *state;
	struct path old;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	old = start_replacing(fix, 0);
	work_partway(fix);
	write_zeros(fix->members[0], 16 * MIB, 0);
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	assert_message_has("overwritten");
	fix->paths[0] = old;
	assert_whole(fix);
}

static void the_service_thread_notices_by_itself(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = start_and_overwrite(fix, ZEROED, 0);
	char head[PAGE_BYTES];

	assert_int_equal(await_event(fix->vol, PMRAID_EVENT_MEMBER_FAILED).slot, slot);
	model_write(fix, FILLED_BYTES, 0, 0);
	file_read(fix->members[slot], head, sizeof(head), member_info(fix->vol, slot).data_offset);
	assert_true(!head[0] && !memcmp(head, head + 1, sizeof(head) - 1));
}

static void a_cut_within_a_page_gives_no_zeros(void **state)
{
	struct fixture *fix = *state;

	for (unsigned write_first = 0; write_first < 2; write_first++) {
		struct place place;

		start_volume(fix, PMRAID_OPEN_NO_THREAD);
		place = place_of(fix, TARGET);
		file_resize(fix->members[place.slot], place.at + 100);
		if (write_first) {
			model_write(fix, 1000, TARGET - TEST_CHUNK_BYTES + 200, 0);
			model_write(fix, 1000, TARGET + 1200, 0);
		}
		model_check(fix, PAGE_BYTES, TARGET);
		assert_failed_slots(fix, SLOT(place.slot));
		assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_RANGE_IN_DOUBT], 0);
		model_check_windows(fix);
	}
}

static void a_cut_within_the_last_page_is_named(void **state)
{
	struct fixture *fix = *state;
	const struct pmraid_event *event;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	file_resize(fix->members[1], MEMBER_BYTES - 100);
	run_scrub(fix, PMRAID_SCRUB_REPAIR);
	event = &take_events(fix->vol)->last[PMRAID_EVENT_RANGE_IN_DOUBT];
	assert_int_equal(event->slot, 1);
	assert_int_equal(event->len, (uint64_t)getpagesize());
	assert_int_equal(event->offset + event->len, member_info(fix->vol, 0).data_bytes);
	assert_failed_slots(fix, SLOT(1));
	model_check_windows(fix);
}

/* Linux sets a file's size before it unmaps the pages, and cp soon makes the file long again. */
static void a_longer_cut_leaves_no_doubt_though_the_last_page_loads(void **state)
{
	struct fixture *fix = *state;
	size_t page = (size_t)getpagesize();
	char line[1024];
	void *start = NULL;
	FILE *maps;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	maps = fopen("/proc/self/maps", "re");
	assert_non_null(maps);
	while (!start && fgets(line, sizeof(line), maps))
		if (strstr(line, fix->members[1]))
			assert_int_equal(sscanf(line, "%p", &start), 1);
	(void)fclose(maps);
	assert_non_null(start);
	assert_true(mmap((char *)start + MEMBER_BYTES - page, page, PROT_READ,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	file_resize(fix->members[1], MEMBER_BYTES / 2);
	run_scrub(fix, 0);
	assert_failed_slots(fix, SLOT(1));
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_RANGE_IN_DOUBT], 0);
}

static void spares_that_are_lost_are_dropped(void **state)
{
	struct fixture *fix = *state;
	struct path spares[4];
	struct pmraid_member_info left = { .sz = sizeof(left) };

	start_volume(fix, 0);
	for (unsigned i = 0; i < COUNT_OF(spares); i++) {
		spares[i] = new_path(fix);
		assert_ok(pmraid_spare_add(fix->vol, spares[i].text, 0));
	}
	assert_sys(unlink(spares[0].text));
	write_zeros(spares[1].text, MIB, 0);
	file_resize(spares[2].text, 20 * MIB);
	for (unsigned i = 0; i < 3; i++)
		assert_string_not_equal(await_event(fix->vol, PMRAID_EVENT_SPARE_DROPPED).path,
					spares[3].text);
	assert_int_equal(volume_info(fix->vol).spare_count, 1);
	assert_ok(pmraid_spare_get_info(fix->vol, 0, &left));
	assert_string_equal(left.path, spares[3].text);
}

static void a_deleted_spare_is_not_rebuilt_on(void **state)
{
	struct fixture *fix = *state;
	struct path spare = new_path(fix);
	const struct tally *events;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_sys(unlink(spare.text));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	events = take_events(fix->vol);
	assert_int_equal(events->count[PMRAID_EVENT_SPARE_DROPPED], 1);
	assert_int_equal(events->count[PMRAID_EVENT_REBUILD_STARTED], 0);
	assert_failed_slots(fix, SLOT(0));
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_close_does_not_vouch_for_an_overwritten_member, redundant);
	failed += RUN_FOR_SHAPES(no_read_returns_overwritten_bytes, redundant);
	failed +=
		RUN_FOR_SHAPES(no_read_returns_another_members_bytes_after_a_heartbeat, one_parity);
	failed += RUN_FOR_SHAPES(without_redundancy_a_read_fails, plain);
	failed += RUN_FOR_SHAPES(no_parity_takes_overwritten_bytes_in, parity);
	failed += RUN_FOR_SHAPES(a_scrub_does_not_spread_overwritten_bytes, redundant);
	failed += RUN_FOR_SHAPES(a_running_scrub_does_not_spread_overwritten_bytes, redundant);
	failed += RUN_FOR_SHAPES(a_rebuild_stops_copying_an_overwritten_member, redundant);
	failed += RUN_FOR_SHAPES(a_new_member_that_is_overwritten_takes_no_slot, redundant);
	failed += RUN_FOR_SHAPES(the_service_thread_notices_by_itself, one_shape);
	failed += RUN_FOR_SHAPES(a_cut_within_a_page_gives_no_zeros, redundant);
	failed += RUN_FOR_SHAPES(a_cut_within_the_last_page_is_named, redundant);
	failed +=
		RUN_FOR_SHAPES(a_longer_cut_leaves_no_doubt_though_the_last_page_loads, one_shape);
	failed += RUN_FOR_SHAPES(spares_that_are_lost_are_dropped, one_shape);
	failed += RUN_FOR_SHAPES(a_deleted_spare_is_not_rebuilt_on, one_shape);
	return failed != 0;
}
