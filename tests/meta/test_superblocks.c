/* SPDX-License-Identifier: BSD-3-Clause */
/* One of a member's two superblocks is destroyed, and superblocks that are made to mislead. */
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tamper.h"

/* See doc/format.md. */
#define CRC_AT 8
#define LENGTH_AT 12
#define SEQUENCE_AT 40
/* Damage within this time of other damage counts as the same overwrite. */
#define OVERWRITE_SECONDS 5

static const struct shape some[] = { STRIPED(0, 2), UNSTRIPED(1, 2), STRIPED(6, 4) };
static const struct shape singly[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(10, 4) };
static const struct shape one_shape[] = { UNSTRIPED(1, 2) };

static unsigned valid_copies(const char *path)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_ok(pmraid_examine(path, &found));
	return found.valid_copies;
}

static void assert_found(struct fixture *fix, uint64_t damaged, uint64_t repaired)
{
	struct pmraid_progress found = run_scrub(fix, 0);

	assert_int_equal(found.damaged_superblock_slots, damaged);
	assert_int_equal(found.repaired_superblock_slots, repaired);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MISMATCH], damaged != 0);
}

static void a_scrub_reports_and_repairs_a_bad_copy(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (uint64_t copy = 0; copy < 2; copy++) {
		uint64_t epoch;

		fixture_close(fix);
		scribble(fix->members[1], copy * SUPERBLOCK_AT);
		fixture_open(fix, PMRAID_OPEN_READONLY);
		assert_found(fix, SLOT(1), 0);
		assert_int_equal(valid_copies(fix->members[1]), 1);
		fixture_open(fix, 0);
		epoch = volume_info(fix->vol).epoch;
		assert_found(fix, SLOT(1), SLOT(1));
		assert_int_equal(valid_copies(fix->members[1]), 2);
		assert_found(fix, 0, 0);
		/* Each scrub records its result, and the repair needs no epoch of its own. */
		assert_int_equal(volume_info(fix->vol).epoch, epoch + 2);
	}
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void a_scrub_repairs_a_copy_damaged_while_open(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned round = 0; round < 4; round++) {
		uint64_t at = round % 2 * SUPERBLOCK_AT;

		if (round < 2)
			write_zeros(fix->members[0], 64, at + 128);
		else
			poison_file(fix->members[0], at);
		model_check_windows(fix);
		assert_found(fix, SLOT(0), SLOT(0));
		assert_int_equal(valid_copies(fix->members[0]), 2);
	}
	assert_whole(fix);
}

static uint64_t newer_copy_at(const char *path)
{
	uint64_t sequences[2];

	for (unsigned copy = 0; copy < 2; copy++)
		file_read(path, &sequences[copy], sizeof(sequences[0]),
			  copy * SUPERBLOCK_AT + SEQUENCE_AT);
	return sequences[1] > sequences[0] ? SUPERBLOCK_AT : 0;
}

/* An epoch writes both copies, so the one that it writes first ends up the older. */
static void an_epoch_overwrites_the_bad_copy_first(void **state)
{
	struct fixture *fix = *state;
	uint64_t destroyed;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	destroyed = newer_copy_at(fix->members[0]);
	scribble(fix->members[0], destroyed);
	fixture_close(fix);
	assert_int_equal(valid_copies(fix->members[0]), 2);
	assert_int_not_equal(newer_copy_at(fix->members[0]), destroyed);
}

static void the_second_to_go_fails_the_member_despite_an_epoch_between(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	write_zeros(fix->members[0], SUPERBLOCK_AT, 0);
	model_write(fix, 8, 0, 0);
	write_zeros(fix->members[0], 16 * MIB, SUPERBLOCK_AT);
	fixture_open(fix, 0);
	assert_failed_slots(fix, SLOT(0));
	model_check_windows(fix);
}

static void copies_damaged_long_apart_fail_no_member(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	scribble(fix->members[0], 0);
	assert_ok(pmraid_fail(fix->vol, 1));
	sleep(OVERWRITE_SECONDS);
	scribble(fix->members[0], SUPERBLOCK_AT);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_failed_slots(fix, 0);
	model_check_windows(fix);
}

/* A truncation takes the pages away from the head on, so for a moment the last one still loads. */
static void superblocks_that_fault_as_the_file_is_cut_are_not_poison(void **state)
{
	struct fixture *fix = *state;
	const char *path;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = place_of(fix, 0).slot;
	path = fix->members[slot];
	poison_mappings(path, 0);
	poison_mappings(path, SUPERBLOCK_AT);
	file_resize(path, file_size(path) - 1);
	model_check(fix, 8, 0);
	assert_failed_slots(fix, SLOT(slot));
}

/* The member is written here and there, as by mkfs. */
static void a_scrub_suspects_the_member_that_was_written_on(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, 0);
	scribble(fix->members[place.slot], 0);
	scribble(fix->members[place.slot], place.at);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).suspect_slots, SLOT(place.slot));
	assert_whole(fix);
}

/* Gives a superblock random fields, under a checksum that is right. */
static void forge(struct fixture *fix, const char *path, uint64_t at)
{
	unsigned char *bytes = must_alloc(SUPERBLOCK_AT);
	uint32_t len = 512 + (uint32_t)rng_below(&fix->rng, SUPERBLOCK_AT - 511);
	uint32_t crc;

	file_read(path, bytes, SUPERBLOCK_AT, at);
	rng_fill(&fix->rng, bytes + 16 + rng_below(&fix->rng, 400), 96);
	memcpy(bytes + LENGTH_AT, &len, sizeof(len));
	crc = ~crc32_iscsi(bytes + LENGTH_AT, (int)len - LENGTH_AT, ~0U);
	memcpy(bytes + CRC_AT, &crc, sizeof(crc));
	file_write(path, bytes, SUPERBLOCK_AT, at);
	free(bytes);
}

static void a_forged_superblock_fails_only_its_member(void **state)
{
	struct fixture *fix = *state;

	for (unsigned round = 0; round < test_rounds(12); round++) {
		start_volume(fix, PMRAID_OPEN_NO_THREAD);
		forge(fix, fix->members[0], round % 2 * SUPERBLOCK_AT);
		run_scrub(fix, PMRAID_SCRUB_REPAIR);
		assert_failed_slots(fix, SLOT(0));
		model_check_windows(fix);
	}
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_scrub_reports_and_repairs_a_bad_copy, some);
	failed += RUN_FOR_SHAPES(a_scrub_repairs_a_copy_damaged_while_open, some);
	failed += RUN_FOR_SHAPES(an_epoch_overwrites_the_bad_copy_first, one_shape);
	failed += RUN_FOR_SHAPES(the_second_to_go_fails_the_member_despite_an_epoch_between,
				 one_shape);
	failed += RUN_FOR_SHAPES(copies_damaged_long_apart_fail_no_member, one_shape);
	failed += RUN_FOR_SHAPES(superblocks_that_fault_as_the_file_is_cut_are_not_poison, singly);
	failed += RUN_FOR_SHAPES(a_scrub_suspects_the_member_that_was_written_on, singly);
	failed += RUN_FOR_SHAPES(a_forged_superblock_fails_only_its_member, one_shape);
	return failed != 0;
}
