/* SPDX-License-Identifier: BSD-3-Clause */
/* Faults at run time that the redundancy covers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "injury.h"
#include "process.h"

/* The metadata, as doc/format.md lays it out. */
#define SUPERBLOCK_BYTES (64 * KIB)
#define AT_DIRTY_MAP (128 * KIB)
#define AT_CELLS (256 * KIB)
#define CELL_BYTES (68 * KIB)
#define CELLS 64
#define AT_LANES (4608 * KIB)
#define LANE_BYTES (268 * KIB)
#define LANES 8

#define MOST_FAULTS 100 /* in a minute, on one member */
#define TARGET (2 * TEST_CHUNK_BYTES + PAGE_BYTES)

static const struct shape redundant[] = { REDUNDANT_SHAPES, STRIP_SHAPES, CHECKED_SHAPES };
static const struct shape plain[] = { PLAIN_SHAPES };
static const struct shape every[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, STRIP_SHAPE, CHECKED_SHAPES };
static const struct shape mirrors[] = { UNSTRIPED(1, 2), UNSTRIPED(1, 3), STRIPED(10, 4),
					CHECKED(1, 2, 0) };
static const struct shape doubly[] = { UNSTRIPED(1, 3), STRIPED(6, 5), PAGED(6, 7, 512),
				       CHECKED(6, 5, KIB) };

static const unsigned write_flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };

static void read_through_poison(struct fixture *fix, uint64_t offset)
{
	struct place place = place_of(fix, offset);
	struct block_runs block = runs_of_block(fix, offset);
	const struct pmraid_event *event;
	uint8_t page[PAGE_BYTES];

	poison_file(fix->members[place.slot], place.at);
	model_check(fix, 100, fix->shape.page_bytes ? offset : offset + 1001);
	assert_int_equal(poisoned_pages(), 0);
	file_read(fix->members[place.slot], page, PAGE_BYTES, place.at);
	for (const struct block_run *run = block.runs; run < block.runs + block.count; run++)
		model_compare(fix, page + run->into, run->len, run->offset);

	event = &take_events(fix->vol)->last[PMRAID_EVENT_BLOCK_REPAIRED];
	assert_int_equal(event->type, PMRAID_EVENT_BLOCK_REPAIRED);
	assert_int_equal(event->slot, place.slot);
	assert_int_equal(event->offset, place.at - member_info(fix->vol, 0).data_offset);
	assert_int_equal(event->len, PAGE_BYTES);
	assert_string_equal(event->path, fix->members[place.slot]);
}

static void a_read_repairs_the_poison_it_hits(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	/* Never poison the page after the last one, which would count as the same fault. */
	for (uint64_t offset = 0; offset < FILLED_BYTES;
	     offset += TEST_CHUNK_BYTES + 2 * PAGE_BYTES)
		read_through_poison(fix, offset);
	/* Again as the first thing that a handle does, and with several faults in one call. */
	fixture_open(fix, 0);
	for (uint64_t offset = 0; offset < 9 * PAGE_BYTES; offset += 3 * PAGE_BYTES)
		poison_slots(fix, SLOT(place_of(fix, offset).slot), place_of(fix, offset).at);
	model_check(fix, FILLED_BYTES, 0);
	assert_int_equal(poisoned_pages(), 0);
	assert_whole(fix);
}

static void a_read_only_handle_reads_round_poison_and_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	uint64_t digest;

	start_volume(fix, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	place = place_of(fix, TARGET);
	poison_file(fix->members[place.slot], place.at);
	digest = scratch_digest(fix->dir.text);
	model_check_windows(fix);
	run_scrub(fix, 0);
	model_check_windows(fix);
	fixture_close(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void write_one_way(struct fixture *fix, unsigned way, unsigned flags)
{
	const struct pmraid_iov iov[] = { { TARGET + 8, fix->model + TARGET + 8, 300 },
					  { 1, fix->model + 1, PAGE_BYTES } };

	if (way == 0) {
		model_write(fix, 63, TARGET + 1001, flags);
	} else if (way == 1) {
		model_write(fix, PAGE_BYTES, TARGET, flags);
	} else if (way == 2) {
		model_write(fix, 12 * TEST_CHUNK_BYTES, 0, flags);
	} else if (way == 3) {
		memset(fix->model + TARGET - 5, 0, 257);
		assert_ok(pmraid_zero(fix->vol, 257, TARGET - 5, flags));
	} else {
		for (size_t i = 0; i < COUNT_OF(iov); i++)
			rng_fill(&fix->rng, fix->model + iov[i].offset, iov[i].len);
		assert_ok(pmraid_writev(fix->vol, iov, COUNT_OF(iov), flags));
	}
}

/* Each slot in turn: the data written, its copy or parity, and the bystanders in its row. */
static void every_kind_of_write_survives_poison_in_its_row(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		if (fix->shape.level == PMRAID_LEVEL_10 && slot / 2 != place.slot / 2)
			continue;
		for (unsigned kind = 0; kind < 5 * COUNT_OF(write_flags); kind++) {
			poison_file(fix->members[slot], place.at);
			write_one_way(fix, kind % 5, write_flags[kind / 5]);
			if (slot == place.slot || place.guards & SLOT(slot))
				assert_int_equal(poisoned_pages(), 0);
			model_check(fix, FILLED_BYTES, 0);
			assert_int_equal(poisoned_pages(), 0);
			/* These bytes come from the copy or parity that the write left. */
			read_through_poison(fix, TARGET);
		}
		/*
		 * Reopening forgets the faults, which would add up to a member that keeps failing.
		 */
		fixture_open(fix, 0);
	}
	assert_whole(fix);
}

static void double_redundancy_survives_any_two_faults_in_a_row(void **state)
{
	struct fixture *fix = *state;
	uint64_t at;

	start_volume(fix, 0);
	at = place_of(fix, TARGET).at;
	for (unsigned one = 0; one < fix->shape.members; one++) {
		for (unsigned other = 0; other < one; other++) {
			poison_slots(fix, SLOT(one) | SLOT(other), at);
			write_one_way(fix, 0, write_flags[other % COUNT_OF(write_flags)]);
			model_check(fix, FILLED_BYTES, 0);
			assert_int_equal(poisoned_pages(), 0);
		}
	}
	assert_ok(pmraid_fail(fix->vol, 0));
	poison_file(fix->members[1], at);
	model_check(fix, FILLED_BYTES, 0);
	poison_file(fix->members[2], at + PAGE_BYTES);
	replace_member(fix, 0);
	assert_whole(fix);
}

static void poison_in_the_logs_costs_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned before;

	start_volume(fix, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		for (unsigned lane = 0; lane < LANES; lane++)
			for (uint64_t into = 0; into <= PAGE_BYTES; into += PAGE_BYTES)
				poison_file(fix->members[slot],
					    AT_LANES + lane * LANE_BYTES + into);
	before = poisoned_pages();
	model_write(fix, 3 * PAGE_BYTES, TARGET, PMRAID_WRITE_ATOMIC);
	assert_true(poisoned_pages() < before);

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		for (unsigned cell = 0; cell < CELLS; cell++)
			poison_file(fix->members[slot], AT_CELLS + cell * CELL_BYTES);
	before = poisoned_pages();
	model_run(fix, 100);
	assert_true(poisoned_pages() < before || !volume_info(fix->vol).tolerates);
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).recovered, 0);
	assert_whole(fix);
}

static void poison_in_superblocks_and_the_dirty_map_costs_nothing(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (unsigned slot = 1; slot < fix->shape.members; slot++) {
		poison_file(fix->members[slot], 0);
		poison_file(fix->members[slot], SUPERBLOCK_BYTES);
		poison_file(fix->members[slot], AT_DIRTY_MAP);
	}
	assert_ok(pmraid_fail(fix->vol, 0));
	model_run(fix, 30);
	fixture_open(fix, 0);
	assert_failed_slots(fix, SLOT(0));
	assert_ok(pmraid_examine(fix->members[1], &found));
	assert_int_equal(found.valid_copies, 2);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void assert_failure_is_recorded(struct fixture *fix, unsigned slot)
{
	const struct tally *events = take_events(fix->vol);

	assert_failed_slots(fix, SLOT(slot));
	assert_int_equal(events->count[PMRAID_EVENT_MEMBER_FAILED], 1);
	assert_int_equal(events->last[PMRAID_EVENT_MEMBER_FAILED].slot, slot);
	assert_string_equal(events->last[PMRAID_EVENT_MEMBER_FAILED].path, fix->members[slot]);
	assert_int_equal(events->count[PMRAID_EVENT_VOLUME_FAILED], 0);
	fixture_open(fix, 0);
	assert_failed_slots(fix, SLOT(slot));
	model_run(fix, 20);
	model_check_windows(fix);
}

static void a_member_that_shrinks_is_failed_and_recorded(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (unsigned way = 0; way <= COUNT_OF(write_flags); way++) {
		struct place place = place_of(fix, TARGET);
		unsigned slot = way == 1 ? first_slot(place.guards) : place.slot;
		uint64_t size = way % 2 ? 0 : place.at;

		file_resize(fix->members[slot], size);
		if (way < COUNT_OF(write_flags))
			model_write(fix, 3 * PAGE_BYTES, TARGET - PAGE_BYTES - 1, write_flags[way]);
		model_check(fix, FILLED_BYTES, 0);
		assert_failure_is_recorded(fix, slot);
		assert_int_equal(file_size(fix->members[slot]), size);
		replace_member(fix, slot);
		assert_int_equal(file_size(fix->members[slot]), MEMBER_BYTES);
	}
	assert_whole(fix);
}

static void a_member_whose_msync_fails_is_failed_and_recorded(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	msync_use(fix);
	start_volume(fix, 0);
	slot = place_of(fix, TARGET).slot;
	msync_fail_once(fix->members[slot]);
	model_write(fix, PAGE_BYTES, TARGET, write_flags[rng_below(&fix->rng, 3)]);
	assert_failure_is_recorded(fix, slot);
	/* Any of the member's pages may not have reached the disk. */
	scribble(fix->members[slot], member_info(fix->vol, slot).data_offset + 16 * MIB);
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void a_member_that_keeps_failing_is_failed_and_recorded(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	unsigned faults;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	for (faults = 0; member_info(fix->vol, place.slot).state == PMRAID_MEMBER_ACTIVE;
	     faults++) {
		assert_true(faults <= MOST_FAULTS);
		take_events(fix->vol);
		poison_file(fix->members[place.slot], place.at);
		model_check(fix, PAGE_BYTES, TARGET);
	}
	assert_int_equal(faults, MOST_FAULTS + 1);
	assert_failure_is_recorded(fix, place.slot);
}

static void losing_too_many_members_gives_errors_not_signals(void **state)
{
	struct fixture *fix = *state;
	uint8_t page[PAGE_BYTES] = { 0 };
	const struct pmraid_iov writes[] = { { TARGET, page, 9 }, { TARGET + 64, page, 9 } };
	const struct pmraid_read_iov reads[] = { { TARGET, page, 9 },
						 { TARGET + 64, page + 9, 9 } };
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	for_each_bit (slot, place.guards | SLOT(place.slot))
		file_resize(fix->members[slot], 0);
	assert_refused(pmraid_read(fix->vol, page, PAGE_BYTES, TARGET), EIO);
	for (size_t i = 0; i < COUNT_OF(write_flags); i++)
		assert_refused(pmraid_write(fix->vol, fix->model, 9, TARGET, write_flags[i]), EIO);
	for (size_t i = 0; i < COUNT_OF(write_flags); i++)
		assert_refused(pmraid_writev(fix->vol, writes, 2, write_flags[i]), EIO);
	assert_refused(pmraid_readv(fix->vol, reads, 2), EIO);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_FAILED);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_VOLUME_FAILED], 1);
	pmraid_close(fix->vol);
	fix->vol = NULL;
}

static void a_failed_msync_with_no_other_copy_fails_the_write(void **state)
{
	struct fixture *fix = *state;

	msync_use(fix);
	start_volume(fix, 0);
	msync_fail_once(fix->members[place_of(fix, TARGET).slot]);
	for (unsigned again = 0; again < 2; again++)
		assert_refused(pmraid_write(fix->vol, fix->model, PAGE_BYTES, TARGET, 0), EIO);
	pmraid_close(fix->vol);
	fix->vol = NULL;
}

static void fault_in_own_buffer(struct fixture *fix)
{
	const size_t len = 3 * PAGE_BYTES;
	uint8_t *buf = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(buf != MAP_FAILED);
	for (size_t way = 0; way <= COUNT_OF(write_flags); way++) {
		rng_fill(&fix->rng, buf, len);
		poison_address(buf + PAGE_BYTES, PROT_READ | PROT_WRITE);
		sigbus_expect(buf + PAGE_BYTES);
		if (way < COUNT_OF(write_flags)) {
			assert_ok(pmraid_write(fix->vol, buf, len, TARGET + way, write_flags[way]));
			assert_false(sigbus_is_expected());
			memcpy(fix->model + TARGET + way, buf, len);
		} else {
			assert_ok(pmraid_read(fix->vol, buf, len, TARGET));
			assert_false(sigbus_is_expected());
			model_compare(fix, buf, len, TARGET);
		}
		model_check(fix, FILLED_BYTES, 0);
	}
	munmap(buf, len);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MEMBER_FAILED], 0);
}

static void a_fault_in_the_callers_buffer_is_the_callers(void **state)
{
	start_volume(*state, 0);
	fault_in_own_buffer(*state);
	assert_whole(*state);
}

static int keep_own_handler(void *arg)
{
	struct fixture *fix = arg;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_SIGBUS_HANDLER);
	fixture_open(fix, PMRAID_OPEN_NO_SIGBUS_HANDLER);
	read_through_poison(fix, 0);
	read_through_poison(fix, TARGET); /* the signal was not left blocked */
	fault_in_own_buffer(fix);
	slot = place_of(fix, TARGET).slot;
	file_resize(fix->members[slot], 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_failed_slots(fix, SLOT(slot));
	replace_member(fix, slot);
	/* The service thread meets this poison. */
	poison_file(fix->members[slot], place_of(fix, TARGET).at);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_int_equal(poisoned_pages(), 0);
	model_check_windows(fix);
	fixture_close(fix);
	return sigbus_is_own() ? 0 : 1;
}

static void a_program_may_keep_sigbus_and_pass_faults_on(void **state)
{
	assert_int_equal(child_run(keep_own_handler, *state), 0);
}

static void check_map(struct fixture *fix, const void *map)
{
	model_compare(fix, map, FILLED_BYTES, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	model_compare(fix, map, FILLED_BYTES, 0);
}

static void a_mirror_map_stays_right_through_poison_failure_and_replacement(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	void *map;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	assert_ok(pmraid_map(fix->vol, &map, FILLED_BYTES, 0, 0));
	for_each_bit (slot, place.guards | SLOT(place.slot)) {
		struct path old;

		poison_file(fix->members[slot], place.at);
		check_map(fix, map);
		assert_failed_slots(fix, 0);

		assert_ok(pmraid_fail(fix->vol, slot));
		check_map(fix, map);
		old = start_replacing(fix, slot);
		check_map(fix, map);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		scribble(old.text, place.at);
		check_map(fix, map);
	}
	for_each_bit (slot, place.guards | SLOT(place.slot)) {
		replace_member(fix, slot);
		check_map(fix, map);
	}
	assert_whole(fix);
}

static void a_deleted_member_does_not_count_as_a_copy(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, 4096, 0, 0);
	assert_sys(unlink(fix->members[1]));
	assert_refused(pmraid_fail(fix->vol, 0), EBUSY);
	assert_int_equal(member_info(fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	assert_ok(pmraid_replace(fix->vol, 1, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	fixture_take_away(fix, 0);
	model_check(fix, 4096, 0);
}

static void a_deleted_last_copy_can_still_be_replaced(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_0, 1, 0);
	model_write(fix, 4096, 0, 0);
	assert_sys(unlink(fix->members[0]));
	assert_ok(pmraid_replace(fix->vol, 0, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	fixture_open(fix, 0);
	model_check(fix, 4096, 0);
}

int main(void)
{
	const struct CMUnitTest deletions[] = {
		FIXTURE_TEST(a_deleted_member_does_not_count_as_a_copy),
		FIXTURE_TEST(a_deleted_last_copy_can_still_be_replaced),
	};
	/* This test comes first, while the library has not yet had a reason to set its handler. */
	int failed = RUN_FOR_SHAPES(a_program_may_keep_sigbus_and_pass_faults_on, redundant);

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_read_repairs_the_poison_it_hits, redundant);
	failed += RUN_FOR_SHAPES(a_read_only_handle_reads_round_poison_and_changes_nothing,
				 redundant);
	failed += RUN_FOR_SHAPES(every_kind_of_write_survives_poison_in_its_row, redundant);
	failed += RUN_FOR_SHAPES(double_redundancy_survives_any_two_faults_in_a_row, doubly);
	failed += RUN_FOR_SHAPES(poison_in_the_logs_costs_nothing, every);
	failed += RUN_FOR_SHAPES(poison_in_superblocks_and_the_dirty_map_costs_nothing, redundant);
	failed += RUN_FOR_SHAPES(a_member_that_shrinks_is_failed_and_recorded, redundant);
	failed += RUN_FOR_SHAPES(a_member_whose_msync_fails_is_failed_and_recorded, redundant);
	failed += RUN_FOR_SHAPES(a_member_that_keeps_failing_is_failed_and_recorded, redundant);
	failed += RUN_FOR_SHAPES(losing_too_many_members_gives_errors_not_signals, every);
	failed += RUN_FOR_SHAPES(a_failed_msync_with_no_other_copy_fails_the_write, plain);
	failed += RUN_FOR_SHAPES(a_fault_in_the_callers_buffer_is_the_callers, every);
	failed += RUN_FOR_SHAPES(a_mirror_map_stays_right_through_poison_failure_and_replacement,
				 mirrors);
	failed += cmocka_run_group_tests(deletions, NULL, NULL);
	return failed != 0;
}
