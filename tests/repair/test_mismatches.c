/* SPDX-License-Identifier: BSD-3-Clause */
/* A scrub's list of mismatches, and repairs that are told which members to trust. */
#include <errno.h>
#include <string.h>

#include "injury.h"

#define CHUNK TEST_CHUNK_BYTES

static const struct shape redundant[] = { REDUNDANT_SHAPES, UNSTRIPED(1, 3) };
static const struct shape parity[] = { STRIPED(5, 4), STRIPED(6, 6) };
static const struct shape unprovable[] = { UNSTRIPED(1, 2), STRIPED(4, 3), STRIPED(5, 4),
					   STRIPED(10, 4) };
static const struct shape provable[] = { UNSTRIPED(1, 3), STRIPED(6, 4) };

static void start_as(struct fixture *fix, struct shape shape, uint64_t flags)
{
	fix->shape = shape;
	start_volume(fix, flags);
}

static uint64_t all_slots(const struct fixture *fix)
{
	return SLOT(fix->shape.members) - 1;
}

static void spoil(struct fixture *fix, unsigned slot, uint64_t offset, unsigned blocks)
{
	uint64_t start = member_info(fix->vol, slot).data_offset + offset;

	for (unsigned i = 0; i < blocks; i++)
		scribble(fix->members[slot], start + i * PAGE_BYTES);
}

static int start_trusting(struct pmraid *vol, uint64_t slots)
{
	return pmraid_scrub_start(vol,
				  &(struct pmraid_scrub_opts){ sizeof(struct pmraid_scrub_opts),
							       PMRAID_SCRUB_REPAIR, slots });
}

static struct pmraid_progress repair_trusting(struct pmraid *vol, uint64_t slots)
{
	assert_ok(start_trusting(vol, slots));
	assert_ok(pmraid_wait(vol, WAIT_MS));
	return progress_of(vol);
}

static struct pmraid_mismatch mismatch_at(struct pmraid *vol, unsigned index)
{
	struct pmraid_mismatch mismatch = { .sz = sizeof(mismatch) };

	assert_ok(pmraid_scrub_get_mismatch(vol, index, &mismatch));
	return mismatch;
}

static void assert_mismatch(struct pmraid *vol, unsigned index, enum pmraid_verdict verdict,
			    enum pmraid_outcome outcome, uint64_t slots)
{
	struct pmraid_mismatch mismatch = mismatch_at(vol, index);

	assert_int_equal(mismatch.verdict, verdict);
	assert_int_equal(mismatch.outcome, outcome);
	assert_int_equal(mismatch.slots, slots);
}

static void assert_ranges(struct pmraid *vol, unsigned index, uint64_t member_offset,
			  uint64_t member_len, uint64_t offset, uint64_t len)
{
	struct pmraid_mismatch mismatch = mismatch_at(vol, index);

	assert_int_equal(mismatch.member_offset, member_offset);
	assert_int_equal(mismatch.member_len, member_len);
	assert_int_equal(mismatch.offset, offset);
	assert_int_equal(mismatch.len, len);
}

/* Writes the model's bytes in each listed range, as an operator would from a backup. */
static void restore_listed(struct fixture *fix)
{
	for (unsigned i = 0; i < progress_of(fix->vol).listed_mismatches; i++) {
		struct pmraid_mismatch found = mismatch_at(fix->vol, i);

		assert_in_range(found.len, 0, FILLED_BYTES / 4);
		assert_ok(pmraid_write(fix->vol, fix->model + found.offset, found.len, found.offset,
				       0));
	}
}

/* A guess is often wrong, and only the listed ranges then say what to restore. */
static void spoil_repair_and_restore(struct fixture *fix)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		spoil(fix, slot, slot * CHUNK + rng_below(&fix->rng, 4) * PAGE_BYTES, 1);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).repaired_bytes,
			 fix->shape.members * PAGE_BYTES);
	restore_listed(fix);
	model_check(fix, 2 * FILLED_BYTES, 0);
}

static void restoring_the_listed_ranges_undoes_any_guess(void **state)
{
	start_volume(*state, 0);
	spoil_repair_and_restore(*state);
}

static void with_page_strips_the_ranges_are_whole_pages(void **state)
{
	struct fixture *fix = *state;
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_CREATE_FORCE,
						 .level = fix->shape.level,
						 .chunk_bytes = CHUNK,
						 .page_bytes = PAGE_BYTES };

	fixture_create(fix);
	fixture_close(fix);
	assert_ok(pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts));
	fix->size = pmraid_size(fix->vol);
	model_write(fix, FILLED_BYTES, 0, 0);
	spoil(fix, 1, 0, 1);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).listed_mismatches, 1);
	/* A block has fragments of 1,408 bytes on three data members, and of 1,024 on four. */
	assert_ranges(fix->vol, 0, 0, PAGE_BYTES, 0,
		      (fix->shape.level == PMRAID_LEVEL_5 ? 3 : 4) * PAGE_BYTES);
	restore_listed(fix);
	spoil_repair_and_restore(fix);
}

static void neighbours_with_one_verdict_are_joined(void **state)
{
	struct pmraid_mismatch none = { .sz = sizeof(none) };
	struct fixture *fix = *state;

	start_as(fix, (struct shape)UNSTRIPED(1, 3), 0);
	assert_refused(pmraid_scrub_get_mismatch(fix->vol, 0, &none), ERANGE);
	spoil(fix, 1, 56 * KIB, 4); /* over the end of a row */
	spoil(fix, 2, 72 * KIB, 1);
	spoil(fix, 2, 80 * KIB, 2);
	spoil(fix, 1, 84 * KIB, 1);
	assert_int_equal(run_scrub(fix, 0).listed_mismatches, 4);
	assert_mismatch(fix->vol, 0, PMRAID_VERDICT_PROVED, PMRAID_OUTCOME_UNREPAIRED, SLOT(1));
	assert_ranges(fix->vol, 0, 56 * KIB, 16 * KIB, 56 * KIB, 16 * KIB);
	assert_int_equal(mismatch_at(fix->vol, 0).other_slots, SLOT(0) | SLOT(2));
	assert_ranges(fix->vol, 1, 72 * KIB, 4 * KIB, 72 * KIB, 4 * KIB);
	assert_ranges(fix->vol, 2, 80 * KIB, 4 * KIB, 80 * KIB, 4 * KIB);
	assert_mismatch(fix->vol, 3, PMRAID_VERDICT_GUESSED, PMRAID_OUTCOME_UNREPAIRED,
			SLOT(1) | SLOT(2));
	assert_refused(pmraid_scrub_get_mismatch(fix->vol, 4, &none), ERANGE);
	assert_int_equal(progress_of(fix->vol).guessed_bytes, 0);

	take_events(fix->vol);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).guessed_bytes, PAGE_BYTES);
	assert_mismatch(fix->vol, 0, PMRAID_VERDICT_PROVED, PMRAID_OUTCOME_REPAIRED, SLOT(1));
	const struct tally *events = take_events(fix->vol);

	assert_non_null(strstr(events->last[PMRAID_EVENT_MISMATCH].message, "on that guess"));
	assert_non_null(strstr(events->last[PMRAID_EVENT_SCRUB_FINISHED].message,
			       "4096 of them on a guess"));
	assert_int_equal(run_scrub(fix, 0).listed_mismatches, 0);
	assert_int_equal(progress_of(fix->vol).scrub_count, 3);
}

static void level_10_lists_no_bytes_of_another_pair(void **state)
{
	struct fixture *fix = *state;

	start_as(fix, (struct shape)STRIPED(10, 4), 0);
	spoil(fix, 3, CHUNK - PAGE_BYTES, 2);
	assert_int_equal(run_scrub(fix, 0).listed_mismatches, 2);
	assert_ranges(fix->vol, 0, CHUNK - PAGE_BYTES, PAGE_BYTES, 2 * CHUNK - PAGE_BYTES,
		      PAGE_BYTES);
	assert_ranges(fix->vol, 1, CHUNK, PAGE_BYTES, 3 * CHUNK, PAGE_BYTES);

	/* The other pair has no trusted member, so it is not guessed at. */
	spoil(fix, 0, 0, 1);
	assert_int_equal(repair_trusting(fix->vol, SLOT(2)).repaired_bytes, 2 * PAGE_BYTES);
	assert_mismatch(fix->vol, 0, PMRAID_VERDICT_GUESSED, PMRAID_OUTCOME_UNSETTLED,
			SLOT(0) | SLOT(1));
	assert_int_equal(repair_trusting(fix->vol, SLOT(1) | SLOT(2)).chosen_bytes, PAGE_BYTES);
	assert_whole(fix);
}

/* In row 0 of these five, slots 1 to 3 have the data, slot 4 has P and slot 0 has Q. */
static void parity_doubts_only_what_may_be_wrong(void **state)
{
	struct fixture *fix = *state;

	start_as(fix, (struct shape)STRIPED(6, 5), 0);
	spoil(fix, 2, 0, 1);
	spoil(fix, 4, PAGE_BYTES, 1);
	spoil(fix, 1, 2 * PAGE_BYTES, 1);
	spoil(fix, 3, 2 * PAGE_BYTES, 1);
	assert_int_equal(run_scrub(fix, 0).listed_mismatches, 3);
	assert_ranges(fix->vol, 0, 0, PAGE_BYTES, CHUNK, PAGE_BYTES);
	assert_ranges(fix->vol, 1, PAGE_BYTES, PAGE_BYTES, 0, 0);
	assert_ranges(fix->vol, 2, 2 * PAGE_BYTES, PAGE_BYTES, 2 * PAGE_BYTES,
		      2 * CHUNK + PAGE_BYTES);

	/* Slot 3 is wrongly among these, so they disagree, and settle nothing in the third block.
	 */
	repair_trusting(fix->vol, all_slots(fix) & ~SLOT(1));
	assert_int_equal(mismatch_at(fix->vol, 2).outcome, PMRAID_OUTCOME_UNSETTLED);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 3 * PAGE_BYTES);
	repair_trusting(fix->vol, SLOT(0) | SLOT(2) | SLOT(4));
	assert_mismatch(fix->vol, 2, PMRAID_VERDICT_CHOSEN, PMRAID_OUTCOME_REPAIRED,
			SLOT(1) | SLOT(3));
	run_scrub(fix, PMRAID_SCRUB_REPAIR);
	model_check_windows(fix);

	/* The data of a member that has failed is computed from the one that is wrong. */
	assert_ok(pmraid_fail(fix->vol, 3));
	spoil(fix, 4, 0, 1);
	repair_trusting(fix->vol, SLOT(0) | SLOT(1) | SLOT(2));
	assert_ranges(fix->vol, 0, 0, PAGE_BYTES, 2 * CHUNK, PAGE_BYTES);
	model_check_windows(fix);
}

static void a_full_list_says_what_it_left_out(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress found;

	start_as(fix, (struct shape)UNSTRIPED(1, 2), 0);
	for (unsigned i = 0; i < PMRAID_MAX_MISMATCHES + 2; i++)
		spoil(fix, 1, 2 * PAGE_BYTES * i, 1);
	found = run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_int_equal(found.listed_mismatches, PMRAID_MAX_MISMATCHES);
	assert_int_equal(found.repaired_bytes, (PMRAID_MAX_MISMATCHES + 2) * PAGE_BYTES);
	assert_int_equal(found.unlisted_bytes, 2 * PAGE_BYTES);
	assert_int_equal(found.unlisted_offset, 2 * PAGE_BYTES * PMRAID_MAX_MISMATCHES);
	assert_int_equal(found.unlisted_len, 3 * PAGE_BYTES);
	found = run_scrub(fix, 0);
	assert_int_equal(found.unlisted_bytes + found.unlisted_len + found.guessed_bytes, 0);
}

static void trust_mends_whichever_member_is_wrong(void **state)
{
	struct fixture *fix = *state;
	struct pmraid *tool;

	start_volume(fix, 0);
	assert_ok(open_members(&tool, fix->members, fix->shape.members, PMRAID_OPEN_CONTROL));
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		uint64_t trusted = fix->shape.level == PMRAID_LEVEL_10
					   ? SLOT(slot ^ 1)
					   : all_slots(fix) & ~SLOT(slot);
		struct pmraid_progress found;

		spoil(fix, slot, 0, 16); /* where it has data, and where it has parity */
		found = repair_trusting(slot % 2 ? fix->vol : tool, trusted);
		assert_int_equal(found.chosen_bytes, 16 * PAGE_BYTES);
		assert_int_equal(found.repaired_bytes, 16 * PAGE_BYTES);
		assert_int_equal(found.guessed_bytes, 0);
		assert_int_equal(found.suspect_slots, SLOT(slot));
		assert_int_equal(found.trusted_slots, trusted);
		assert_mismatch(tool, 0, PMRAID_VERDICT_CHOSEN, PMRAID_OUTCOME_REPAIRED,
				SLOT(slot));
		model_check(fix, FILLED_BYTES, 0);
	}
	assert_ok(pmraid_close(tool));
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

static void a_trusted_member_that_is_outvoted_is_left_alone(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_progress found;
	uint64_t digest;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	spoil(fix, 1, 0, 1);
	digest = scratch_data_digest(fix->dir.text);
	found = repair_trusting(fix->vol, SLOT(1) | SLOT(2));
	assert_int_equal(found.repaired_bytes, 0);
	assert_mismatch(fix->vol, 0, PMRAID_VERDICT_PROVED, PMRAID_OUTCOME_CONTESTED, SLOT(1));
	assert_int_equal(scratch_data_digest(fix->dir.text), digest);
	assert_int_equal(repair_trusting(fix->vol, SLOT(0) | SLOT(2)).chosen_bytes, 0);
	assert_mismatch(fix->vol, 0, PMRAID_VERDICT_PROVED, PMRAID_OUTCOME_REPAIRED, SLOT(1));
	assert_whole(fix);
}

/* The manual's way to keep a copy that the others outvote. */
static void failing_one_of_the_majority_lets_the_trusted_copy_win(void **state)
{
	struct fixture *fix = *state;

	start_as(fix, (struct shape)UNSTRIPED(1, 3), 0);
	for (unsigned slot = 0; slot < 2; slot++)
		file_write(fix->members[slot], "both are wrong", 14, place_of(fix, 0).at);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_int_equal(repair_trusting(fix->vol, SLOT(2)).chosen_bytes, PAGE_BYTES);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void trust_ends_with_the_member(void **state)
{
	struct fixture *fix = *state;

	start_as(fix, (struct shape)UNSTRIPED(1, 3), PMRAID_OPEN_NO_THREAD);
	spoil(fix, 0, 0, 1);
	spoil(fix, 1, 0, 1);
	assert_ok(start_trusting(fix->vol, SLOT(2)));
	assert_ok(pmraid_fail(fix->vol, 2));
	start_replacing(fix, 2);
	(void)pmraid_wait(fix->vol, WAIT_MS);
	assert_non_null(strstr(take_events(fix->vol)->last[PMRAID_EVENT_SCRUB_FINISHED].message,
			       "trusted member in slot 2"));
	assert_int_equal(progress_of(fix->vol).repaired_bytes, 0);

	assert_ok(start_trusting(fix->vol, SLOT(1)));
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), ESTALE);
}

static void assert_not_trusted(struct fixture *fix, uint64_t slots, const char *words)
{
	assert_refused(start_trusting(fix->vol, slots), EINVAL);
	assert_message_has(words);
	assert_int_equal(progress_of(fix->vol).scrub_count, 0);
}

static void trust_that_cannot_be_meant_is_refused(void **state)
{
	struct pmraid_scrub_opts opts = { .sz = sizeof(opts), .trusted_slots = SLOT(0) };
	struct fixture *fix = *state;

	start_as(fix, (struct shape)STRIPED(10, 4), PMRAID_OPEN_NO_THREAD);
	assert_refused(pmraid_scrub_start(fix->vol, &opts), EINVAL);
	assert_message_has("add PMRAID_SCRUB_REPAIR");
	opts.flags = PMRAID_SCRUB_REPAIR | UINT64_C(1) << 40;
	assert_refused(pmraid_scrub_start(fix->vol, &opts), EINVAL);
	opts.flags = PMRAID_SCRUB_REPAIR | PMRAID_JOIN_FORCE;
	assert_refused(pmraid_scrub_start(fix->vol, &opts), EINVAL);
	assert_not_trusted(fix, SLOT(0) | SLOT(63), "no slot 63");
	assert_not_trusted(fix, SLOT(0) | SLOT(2) | SLOT(3), "slots 2 to 3");
	assert_ok(pmraid_fail(fix->vol, 3));
	assert_not_trusted(fix, SLOT(3), "no working member");
	assert_not_trusted(fix, SLOT(2), "nothing to choose");
	start_replacing(fix, 0);
	assert_refused(start_trusting(fix->vol, SLOT(0)), EBUSY);
}

static void one_member_settles_nothing_without_a_mirror(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, CHUNK);
	assert_not_trusted(fix, SLOT(2), "trust all but the one that is wrong");
	fixture_create_as(fix, PMRAID_LEVEL_0, 2, CHUNK);
	assert_not_trusted(fix, SLOT(1), "no copy or parity");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(neighbours_with_one_verdict_are_joined),
		FIXTURE_TEST(level_10_lists_no_bytes_of_another_pair),
		SLOW_FIXTURE_TEST(parity_doubts_only_what_may_be_wrong),
		SLOW_FIXTURE_TEST(a_full_list_says_what_it_left_out),
		SLOW_FIXTURE_TEST(failing_one_of_the_majority_lets_the_trusted_copy_win),
		FIXTURE_TEST(trust_ends_with_the_member),
		FIXTURE_TEST(trust_that_cannot_be_meant_is_refused),
		FIXTURE_TEST(one_member_settles_nothing_without_a_mirror),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(restoring_the_listed_ranges_undoes_any_guess, redundant) +
	       RUN_FOR_SHAPES(with_page_strips_the_ranges_are_whole_pages, parity) +
	       RUN_FOR_SHAPES(trust_mends_whichever_member_is_wrong, unprovable) +
	       RUN_FOR_SHAPES(a_trusted_member_that_is_outvoted_is_left_alone, provable);
}
