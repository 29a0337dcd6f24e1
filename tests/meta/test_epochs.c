/* SPDX-License-Identifier: BSD-3-Clause */
/* Stale, copied, diverged and damaged members are recognised for what they are. */
#include <errno.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#define DATA_BYTES (24 * KIB)
#define SUPERBLOCK_BYTES (64 * KIB)
/* An open, a write and a close take two epochs, so this many rounds overflow any history. */
#define MANY_RUNS 150
#define LOOK (PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED)
/* Copies of members are known by their slot plus this, in masks and in the fixture's paths. */
#define COPY 8

enum version {
	FIRST = 1,
	OURS,
	THEIRS,
	LATER
};

static uint64_t everyone(const struct fixture *fix)
{
	return SLOT(fix->shape.members) - 1;
}

/* Opens the files in @mask, in a random order. */
static int open_with_winner(struct fixture *fix, uint64_t mask, uint64_t flags, const char *winner)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags, .winner = winner };
	const char *members[PMRAID_MAX_MEMBERS] = { 0 };
	size_t count = 0;

	fixture_close(fix);
	for (; mask; mask &= mask - 1) {
		size_t place = rng_below(&fix->rng, count + 1);

		members[count++] = members[place];
		members[place] = fix->members[__builtin_ctzll(mask)];
	}
	return pmraid_open(&fix->vol, members, count, &opts);
}

static int open_files(struct fixture *fix, uint64_t mask, uint64_t flags)
{
	return open_with_winner(fix, mask, flags, NULL);
}

static void fill(uint8_t data[DATA_BYTES], enum version version)
{
	struct rng rng = rng_stream(1000 + version);

	rng_fill(&rng, data, DATA_BYTES);
}

static void store(struct fixture *fix, enum version version)
{
	uint8_t data[DATA_BYTES];

	fill(data, version);
	assert_ok(pmraid_write(fix->vol, data, DATA_BYTES, 0, 0));
}

static void write_runs(struct fixture *fix, uint64_t mask, enum version version, unsigned count)
{
	while (count--) {
		assert_ok(open_files(fix, mask, PMRAID_OPEN_DEGRADED));
		store(fix, version);
	}
	fixture_close(fix);
}

/* The open volume holds @version, and exactly the slots in @active are in use. */
static void assert_holds(struct fixture *fix, enum version version, uint64_t active)
{
	uint8_t expected[DATA_BYTES];
	uint8_t found[DATA_BYTES];

	fill(expected, version);
	assert_ok(pmraid_read(fix->vol, found, DATA_BYTES, 0));
	assert_true(memcmp(found, expected, DATA_BYTES) == 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).state == PMRAID_MEMBER_ACTIVE,
				 active >> slot & 1);
}

static void assert_open_refused(struct fixture *fix, uint64_t mask, uint64_t flags, int error)
{
	uint64_t digest;

	fixture_close(fix);
	digest = scratch_digest(fix->dir.text);
	assert_refused(open_files(fix, mask, flags | PMRAID_OPEN_READONLY), error);
	assert_refused(open_files(fix, mask, flags), error);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static struct fixture *populate(void **state, enum pmraid_level level, unsigned members)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, level, members, level == PMRAID_LEVEL_1 ? 0 : 4 * KIB);
	store(fix, FIRST);
	fixture_close(fix);
	return fix;
}

static void copy_members(struct fixture *fix, uint64_t mask)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (mask & SLOT(slot))
			file_copy(fix->members[slot], fix->members[COPY + slot]);
}

static void name_winner(struct fixture *fix, uint64_t files, uint64_t side, enum version version)
{
	const char *winner = fix->members[__builtin_ctzll(side)];
	uint64_t slots = (side | side >> COPY) & everyone(fix);
	uint64_t digest = scratch_digest(fix->dir.text);

	assert_open_refused(fix, files, PMRAID_OPEN_DEGRADED, ENOTUNIQ);
	assert_message_has("diverged");
	assert_refused(open_with_winner(fix, files, 0, fix->members[COPY - 1]), EINVAL);
	assert_ok(open_with_winner(fix, files, PMRAID_OPEN_READONLY, winner));
	assert_holds(fix, version, slots);
	fixture_close(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);

	/* The choice lasts although nothing is written. */
	assert_ok(open_with_winner(fix, files, 0, winner));
	assert_holds(fix, version, slots);
	assert_ok(open_files(fix, files, 0));
	assert_holds(fix, version, slots);
	write_runs(fix, side, LATER, 1);
	assert_ok(open_files(fix, files, 0));
	assert_holds(fix, LATER, slots);
}

/*
 * Makes a split brain, and lets each side win in turn. The slots in @ours are opened and written
 * @runs times, and the others once.
 */
static void split(void **state, enum pmraid_level level, unsigned members, uint64_t ours,
		  unsigned runs)
{
	for (int we_win = 0; we_win < 2; we_win++) {
		struct fixture *fix = populate(state, level, members);
		uint64_t theirs = everyone(fix) & ~ours;

		write_runs(fix, ours, OURS, runs);
		write_runs(fix, theirs, THEIRS, 1);
		name_winner(fix, everyone(fix), we_win ? ours : theirs, we_win ? OURS : THEIRS);
	}
}

static void either_half_of_a_mirror_can_win(void **state)
{
	split(state, PMRAID_LEVEL_1, 2, SLOT(0), 1);
	split(state, PMRAID_LEVEL_1, 3, SLOT(0) | SLOT(2), 2);
}

static void either_half_of_levels_6_and_10_can_win(void **state)
{
	split(state, PMRAID_LEVEL_6, 4, SLOT(0) | SLOT(1), 1);
	split(state, PMRAID_LEVEL_10, 4, SLOT(0) | SLOT(3), 1);
}

static void a_side_that_is_far_ahead_does_not_win_by_itself(void **state)
{
	split(state, PMRAID_LEVEL_1, 2, SLOT(1), MANY_RUNS);
}

static void any_of_three_sides_can_win(void **state)
{
	for (unsigned winner = 0; winner < 3; winner++) {
		struct fixture *fix = populate(state, PMRAID_LEVEL_1, 3);

		for (unsigned slot = 0; slot < 3; slot++)
			write_runs(fix, SLOT(slot), slot == winner ? OURS : THEIRS, 1 + slot);
		name_winner(fix, everyone(fix), SLOT(winner), OURS);
	}
}

static void a_loser_stays_stale_for_good(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	write_runs(fix, SLOT(0), OURS, 1);
	write_runs(fix, SLOT(1), THEIRS, 5);
	name_winner(fix, everyone(fix), SLOT(0), OURS);
	write_runs(fix, SLOT(0), OURS, MANY_RUNS);
	assert_ok(open_files(fix, everyone(fix), 0));
	assert_holds(fix, OURS, SLOT(0));
}

static void a_winner_does_not_excuse_an_absent_member(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 3);
	const uint64_t present = SLOT(0) | SLOT(2);

	write_runs(fix, SLOT(0) | SLOT(1), OURS, 1);
	write_runs(fix, SLOT(2), THEIRS, 1);
	assert_refused(open_with_winner(fix, present, 0, fix->members[1]), EINVAL);
	assert_refused(open_with_winner(fix, present, 0, fix->members[0]), ENXIO);
	assert_ok(open_with_winner(fix, present, PMRAID_OPEN_DEGRADED, fix->members[0]));
	assert_holds(fix, OURS, SLOT(0));
}

static void stale_members_are_never_read_in_any_order(void **state)
{
	static const unsigned orders[][3] = { { 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 },
					      { 1, 2, 0 }, { 2, 0, 1 }, { 2, 1, 0 } };

	for (size_t left = 0; left < COUNT_OF(orders); left++) {
		struct fixture *fix = populate(state, PMRAID_LEVEL_1, 3);
		uint64_t last = SLOT(orders[left][2]);

		write_runs(fix, last | SLOT(orders[left][1]), THEIRS, 1);
		write_runs(fix, last, OURS, 1);
		for (size_t named = 0; named < COUNT_OF(orders); named++) {
			const unsigned *order = orders[named];
			const char *members[] = { fix->members[order[0]], fix->members[order[1]],
						  fix->members[order[2]] };

			assert_ok(open_members(&fix->vol, members, 3, 0));
			assert_holds(fix, OURS, last);
			fixture_close(fix);
		}
	}
}

static void a_member_long_absent_is_just_failed(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	write_runs(fix, SLOT(0) | SLOT(2), OURS, MANY_RUNS);
	assert_ok(open_files(fix, everyone(fix), 0));
	assert_true(volume_info(fix->vol).epoch > 256);
	assert_int_equal(member_info(fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	assert_holds(fix, OURS, SLOT(0) | SLOT(2));
}

static void assert_copy_of_slot_0_is_old(struct fixture *fix)
{
	uint64_t others = everyone(fix) & ~SLOT(0);

	assert_open_refused(fix, others | SLOT(COPY), 0, ENXIO);
	assert_message_has("old copy");
	assert_ok(open_files(fix, others | SLOT(COPY), LOOK));
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_STALE);
	assert_holds(fix, OURS, others);
	for (unsigned order = 0; order < 8; order++) {
		assert_ok(open_files(fix, everyone(fix) | SLOT(COPY), 0));
		assert_holds(fix, OURS, everyone(fix));
	}
}

static void an_old_copy_is_recognised_at_any_age(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	/* Only the epoch of the close lies between the copy and the member. */
	fixture_open(fix, 0);
	store(fix, THEIRS);
	copy_members(fix, SLOT(0));
	store(fix, OURS);
	assert_copy_of_slot_0_is_old(fix);
	write_runs(fix, everyone(fix), OURS, MANY_RUNS);
	assert_copy_of_slot_0_is_old(fix);
}

static void a_duplicate_is_refused_beside_its_twin_and_serves_in_its_place(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	copy_members(fix, SLOT(0));
	assert_open_refused(fix, everyone(fix) | SLOT(COPY), PMRAID_OPEN_DEGRADED, ENOTUNIQ);
	assert_message_has("copies");
	assert_ok(open_files(fix, SLOT(COPY) | SLOT(1) | SLOT(2), 0));
	assert_holds(fix, FIRST, everyone(fix));
}

static void a_copied_volume_does_not_mix_with_the_original(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);
	const uint64_t copies = SLOT(COPY) | SLOT(COPY + 1);

	copy_members(fix, everyone(fix));
	write_runs(fix, everyone(fix) << COPY, THEIRS, 1);
	assert_open_refused(fix, copies | SLOT(2), 0, ENXIO);
	assert_open_refused(fix, SLOT(COPY) | SLOT(1) | SLOT(2), PMRAID_OPEN_DEGRADED, EIO);
	/* Now both have the same epoch number, and neither calls a member failed. */
	write_runs(fix, everyone(fix), OURS, 1);
	assert_open_refused(fix, everyone(fix) | everyone(fix) << COPY, 0, ENOTUNIQ);
	assert_ok(open_with_winner(fix, everyone(fix) | everyone(fix) << COPY, PMRAID_OPEN_READONLY,
				   fix->members[1]));
	assert_holds(fix, OURS, everyone(fix));
	fixture_close(fix);
	name_winner(fix, copies | SLOT(2), copies, THEIRS);
}

static void recent_epochs_are_kept_when_branches_have_filled_the_history(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned round = 0; round < 2 * MANY_RUNS; round++) {
		assert_ok(pmraid_fail(fix->vol, 1));
		assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
		assert_ok(pmraid_wait(fix->vol, -1));
	}
	fixture_close(fix);
	copy_members(fix, everyone(fix));
	write_runs(fix, everyone(fix) << COPY, THEIRS, 1);
	/* That puts the original 30 epochs ahead of the copy. */
	write_runs(fix, everyone(fix), OURS, 16);
	assert_open_refused(fix, everyone(fix) | everyone(fix) << COPY, 0, ENOTUNIQ);
	assert_message_has("diverged");
}

static void damage_superblock(const char *member, unsigned copy)
{
	file_write(member, "damage", 6, copy * SUPERBLOCK_BYTES + 80);
}

static unsigned valid_copies(const char *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_ok(pmraid_examine(member, &found));
	return found.valid_copies;
}

static void one_damaged_superblock_costs_nothing(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	for (unsigned copy = 0; copy < 2; copy++) {
		for (unsigned damaged = 1; damaged <= 3; damaged++) {
			for (unsigned slot = 0; slot < damaged; slot++)
				damage_superblock(fix->members[slot], copy);
			assert_int_equal(valid_copies(fix->members[0]), 1);
			fixture_open(fix, 0);
			assert_holds(fix, FIRST, everyone(fix));
			write_runs(fix, everyone(fix), FIRST, 1);
			assert_int_equal(valid_copies(fix->members[0]), 2);
		}
	}
}

static void two_damaged_superblocks_cost_the_member(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);
	struct pmraid_examination found = { .sz = sizeof(found) };

	damage_superblock(fix->members[1], 0);
	damage_superblock(fix->members[1], 1);
	assert_refused(pmraid_examine(fix->members[1], &found), EBADMSG);
	assert_open_refused(fix, everyone(fix), 0, ENXIO);
	assert_message_has("damaged");
	assert_ok(open_files(fix, everyone(fix), LOOK));
	assert_holds(fix, FIRST, SLOT(0) | SLOT(2));
}

/* Flips bits of one byte of a superblock, and puts its checksum right. */
static void flip_and_seal(const char *member, unsigned copy, size_t at, uint8_t bits)
{
	uint8_t *bytes = must_alloc(SUPERBLOCK_BYTES);
	uint32_t length;
	uint32_t crc;

	file_read(member, bytes, SUPERBLOCK_BYTES, copy * SUPERBLOCK_BYTES);
	bytes[at] ^= bits;
	memcpy(&length, bytes + 12, sizeof(length));
	crc = ~crc32_iscsi(bytes + 12, (int)length - 12, ~0U);
	memcpy(bytes + 8, &crc, sizeof(crc));
	file_write(member, bytes, length, copy * SUPERBLOCK_BYTES);
	free(bytes);
}

static void a_newer_format_is_refused_and_not_taken_for_damage(void **state)
{
	enum {
		VERSION = 16,
		COMPATIBLE = 24,
		INCOMPATIBLE = 32
	};
	static const size_t fields[] = { VERSION, INCOMPATIBLE + 1, INCOMPATIBLE + 7 };
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	for (unsigned copy = 0; copy < 2; copy++) {
		for (size_t i = 0; i < COUNT_OF(fields); i++) {
			flip_and_seal(fix->members[1], copy, fields[i], 3);
			assert_open_refused(fix, everyone(fix), PMRAID_OPEN_DEGRADED, ENOTSUP);
			assert_message_has("newer format");
			flip_and_seal(fix->members[1], copy, fields[i], 3);
		}
		flip_and_seal(fix->members[1], copy, COMPATIBLE, 3);
	}
	fixture_open(fix, 0);
	assert_holds(fix, FIRST, everyone(fix));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(either_half_of_a_mirror_can_win),
		FIXTURE_TEST(either_half_of_levels_6_and_10_can_win),
		FIXTURE_TEST(a_side_that_is_far_ahead_does_not_win_by_itself),
		FIXTURE_TEST(any_of_three_sides_can_win),
		FIXTURE_TEST(a_loser_stays_stale_for_good),
		FIXTURE_TEST(a_winner_does_not_excuse_an_absent_member),
		FIXTURE_TEST(stale_members_are_never_read_in_any_order),
		FIXTURE_TEST(a_member_long_absent_is_just_failed),
		FIXTURE_TEST(an_old_copy_is_recognised_at_any_age),
		FIXTURE_TEST(a_duplicate_is_refused_beside_its_twin_and_serves_in_its_place),
		FIXTURE_TEST(a_copied_volume_does_not_mix_with_the_original),
		FIXTURE_TEST(recent_epochs_are_kept_when_branches_have_filled_the_history),
		FIXTURE_TEST(one_damaged_superblock_costs_nothing),
		FIXTURE_TEST(two_damaged_superblocks_cost_the_member),
		FIXTURE_TEST(a_newer_format_is_refused_and_not_taken_for_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
