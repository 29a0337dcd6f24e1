/* SPDX-License-Identifier: BSD-3-Clause */
/* With checksums, a scrub knows which member is wrong. */
#include "corrupt.h"

static const struct shape shapes[] = { ALL_CHECKED_SHAPES };
static const struct shape few[] = { CHECKED_SHAPES };
static const struct shape singly[] = { CHECKED(1, 2, 0), CHECKED(5, 4, 0), CHECKED(5, 4, 4 * KIB) };

static struct pmraid_mismatch mismatch_at(struct fixture *fix, unsigned index)
{
	struct pmraid_mismatch mismatch = { .sz = sizeof(mismatch) };

	assert_ok(pmraid_scrub_get_mismatch(fix->vol, index, &mismatch));
	return mismatch;
}

static void assert_listed(struct fixture *fix, unsigned index, const struct sector_copy *copy,
			  uint64_t slots, enum pmraid_outcome outcome)
{
	struct pmraid_mismatch mismatch = mismatch_at(fix, index);

	assert_int_equal(mismatch.member_offset, copy->sector.at);
	assert_int_equal(mismatch.member_len, copy->sector.len);
	assert_int_equal(mismatch.slots, slots);
	assert_int_equal(mismatch.verdict, PMRAID_VERDICT_CHECKSUM);
	assert_int_equal(mismatch.outcome, outcome);
}

/* Each corruption has a row of its own, so that the member holds data in some, and else parity. */
static void scrub_one_member(struct fixture *fix, unsigned slot)
{
	struct sector_copy right[LOST_DATA_WRITE], wrong[LOST_DATA_WRITE];
	uint64_t errors = member_info(fix->vol, slot).checksum_errors;
	struct table table = table_of(fix, slot);
	uint64_t bytes = 0;

	for (enum corruption kind = 0; kind < LOST_DATA_WRITE; kind++) {
		struct site site = {
			.sector = table_sector(&table, kind * TEST_CHUNK_BYTES +
							       rng_below(&fix->rng, 2 * PAGE_BYTES))
		};

		right[kind] = corrupt(fix, slot, &site, kind);
		wrong[kind] = copy_sector(fix, slot, site.sector);
		bytes += site.sector.len;
	}
	for (unsigned repairs = 0; repairs < 2; repairs++) {
		struct pmraid_progress found = run_scrub(fix, repairs ? PMRAID_SCRUB_REPAIR : 0);

		assert_int_equal(found.wrong_slots, SLOT(slot));
		assert_int_equal(found.suspect_slots | found.guessed_bytes, 0);
		assert_int_equal(found.mismatched_bytes, bytes);
		assert_int_equal(found.repaired_bytes, repairs ? bytes : 0);
		assert_int_equal(member_info(fix->vol, slot).checksum_errors,
				 errors + LOST_DATA_WRITE);
		for (unsigned i = 0; i < LOST_DATA_WRITE; i++) {
			assert_listed(fix, i, &right[i], SLOT(slot),
				      repairs ? PMRAID_OUTCOME_REPAIRED
					      : PMRAID_OUTCOME_UNREPAIRED);
			assert_sector_is(repairs ? &right[i] : &wrong[i]);
		}
	}
}

static void a_scrub_names_the_wrong_member_and_mends_it_if_asked(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, 2 * FILLED_BYTES, 0, 0);
	scrub_one_member(fix, 0);
	scrub_one_member(fix, fix->shape.members - 1);
	assert_whole(fix);
}

static void a_degraded_scrub_still_names_the_wrong_member(void **state)
{
	struct fixture *fix = *state;
	struct sector_copy right;
	struct site site;
	bool spare;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	spare = volume_info(fix->vol).tolerates > 1;
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	right = corrupt(fix, site.slot, &site, FLIPPED_BIT);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).listed_mismatches, 1);
	assert_listed(fix, 0, &right, SLOT(site.slot),
		      spare ? PMRAID_OUTCOME_REPAIRED : PMRAID_OUTCOME_NO_GOOD_COPY);
	assert_in_range(site.offset, mismatch_at(fix, 0).offset,
			mismatch_at(fix, 0).offset + mismatch_at(fix, 0).len - site.len);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), spare ? 0 : site.len);
	/* It gave nothing up that the member that is away still has. */
	assert_ok(pmraid_readd(fix->vol, fix->members[first_slot(site.guards)], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).wrong_slots,
			 spare ? 0 : SLOT(site.slot));
	assert_sector_is(&right);
	assert_whole(fix);
}

static void any_scrub_lists_a_sector_with_no_good_copy_as_lost(void **state)
{
	struct fixture *fix = *state;
	struct sector_copy wrong;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	flip_bit(fix, SLOT(site.slot) | site.guards, site.sector, 0);
	wrong = copy_sector(fix, site.slot, site.sector);
	for (unsigned repairs = 0; repairs < 2; repairs++) {
		assert_sector_is(&wrong);
		assert_int_equal(run_scrub(fix, repairs ? PMRAID_SCRUB_REPAIR : 0).repaired_bytes,
				 0);
		assert_listed(fix, 0, &wrong, SLOT(site.slot) | site.guards,
			      PMRAID_OUTCOME_NO_GOOD_COPY);
		assert_int_equal(volume_info(fix->vol).lost_bytes, site.len);
	}
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
	assert_never_wrong(fix);
}

static void a_repair_writes_a_ruined_table_anew(void **state)
{
	struct fixture *fix = *state;
	struct table table;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	table = table_of(fix, 1);
	fill_tables(fix, SLOT(1), 0);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).wrong_slots, SLOT(1));
	table_check(&table, table.data_bytes, 0);
	assert_whole(fix);
}

/* A member that lost a write to both its data and its table still fits its sums. */
static void a_scrub_still_compares_members_that_fit_their_sums(void **state)
{
	struct fixture *fix = *state;
	struct table table;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	table = table_of(fix, first_slot(site.guards));
	flip_bit(fix, site.guards, site.sector, 0);
	table_rewrite(&table, site.sector.len, site.sector.at);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).suspect_slots, site.guards);
	assert_int_equal(mismatch_at(fix, 0).verdict, PMRAID_VERDICT_GUESSED);
	table_check(&table, site.sector.len, site.sector.at);
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_scrub_names_the_wrong_member_and_mends_it_if_asked, shapes);
	failed += RUN_FOR_SHAPES(a_degraded_scrub_still_names_the_wrong_member, shapes);
	failed += RUN_FOR_SHAPES(any_scrub_lists_a_sector_with_no_good_copy_as_lost, few);
	failed += RUN_FOR_SHAPES(a_repair_writes_a_ruined_table_anew, few);
	failed += RUN_FOR_SHAPES(a_scrub_still_compares_members_that_fit_their_sums, singly);
	return failed != 0;
}
