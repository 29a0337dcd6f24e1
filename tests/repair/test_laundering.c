/* SPDX-License-Identifier: BSD-3-Clause */
/* Corrupt bytes never get a checksum of their own: not from a write, a repair or a rebuild. */
#include <errno.h>

#include "corrupt.h"

static const struct shape shapes[] = { ALL_CHECKED_SHAPES };
static const struct shape few[] = { CHECKED_SHAPES };
static const struct shape mirror[] = { CHECKED(1, 2, 0) };
static const struct shape singly[] = { CHECKED(1, 2, 0), CHECKED(10, 4, 0), CHECKED(4, 3, 0),
				       CHECKED(5, 4, 4 * KIB) };

static const unsigned write_flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };

/* Rows that are far enough apart for their faults not to meet, and that rotate the parity. */
#define SITES 5
#define SITE_STRIDE (96 * KIB)

static struct site nth_site(struct fixture *fix, unsigned n)
{
	return site_of(fix, n * SITE_STRIDE + rng_below(&fix->rng, 4 * PAGE_BYTES));
}

static unsigned random_slot(struct fixture *fix, uint64_t mask)
{
	for (uint64_t skip = rng_below(&fix->rng, (uint64_t)__builtin_popcountll(mask)); skip;
	     skip--)
		mask &= mask - 1;
	return first_slot(mask);
}

static void corrupt_bytes(struct fixture *fix, unsigned slot, const struct site *site)
{
	corrupt(fix, slot, site, corruption_before(fix, FLIPPED_SUM));
}

/* Writes the inside of a sector, all of it, over its end, or two parts in a batch. */
static void write_some_way(struct fixture *fix, const struct site *site, unsigned way)
{
	unsigned flags = write_flags[rng_below(&fix->rng, COUNT_OF(write_flags))];
	uint8_t *bytes = fix->model + site->offset;
	const struct pmraid_iov iov[] = { { site->offset + 40, bytes + 40, 9 },
					  { site->offset + 1, bytes + 1, 20 } };

	if (way % 4 == 0) {
		model_write(fix, 9, site->offset + 17, flags);
	} else if (way % 4 == 1) {
		model_write(fix, site->len, site->offset, flags);
	} else if (way % 4 == 2) {
		model_write(fix, 100, site->offset + site->len - 7, flags);
	} else {
		rng_fill(&fix->rng, bytes + 40, 9);
		rng_fill(&fix->rng, bytes + 1, 20);
		assert_ok(pmraid_writev(fix->vol, iov, COUNT_OF(iov), flags));
	}
}

/* Each slot in turn: the old data, its copy or parity, and the bystanders. */
static void a_write_beside_corrupt_bytes_keeps_the_right_ones(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		for (unsigned n = 0; n < SITES; n++) {
			struct site site = nth_site(fix, n);

			corrupt_bytes(fix, slot, &site);
			write_some_way(fix, &site, n + slot);
		}
		assert_never_wrong(fix);
		fixture_open(fix, PMRAID_OPEN_NO_THREAD);
		model_check(fix, FILLED_BYTES, 0);
		assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).wrong_slots & ~SLOT(slot), 0);
	}
	assert_whole(fix);
}

static void await_rebuild(struct fixture *fix)
{
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).state, PMRAID_MEMBER_ACTIVE);
}

static void readd(struct fixture *fix, unsigned slot)
{
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	await_rebuild(fix);
}

/* Nothing is wrong, and nothing is lost that the level can stand. Writing heals the rest. */
static void assert_not_laundered(struct fixture *fix)
{
	assert_never_wrong(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	if (volume_info(fix->vol).tolerates > 1)
		model_check(fix, FILLED_BYTES, 0);
	else
		assert_in_range(count_unreadable(fix, FILLED_BYTES, 0), 0, 6 * PAGE_BYTES * SITES);
	model_write(fix, 2 * FILLED_BYTES, 0, 0);
}

static void a_degraded_write_launders_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned away = (unsigned)rng_below(&fix->rng, fix->shape.members);
	struct site sites[SITES];

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned n = 0; n < SITES; n++)
		sites[n] = nth_site(fix, n);
	assert_ok(pmraid_fail(fix->vol, away));
	for (unsigned n = 0; n < SITES; n++) {
		corrupt_bytes(fix, random_slot(fix, sites[n].group & ~SLOT(away)), &sites[n]);
		write_some_way(fix, &sites[n], n);
	}
	assert_never_wrong(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	readd(fix, away);
	assert_not_laundered(fix);
	assert_whole(fix);
}

static void corrupt_the_sources(struct fixture *fix, uint64_t spared)
{
	for (unsigned n = 0; n < SITES; n++) {
		struct site site = nth_site(fix, n);

		corrupt_bytes(fix, random_slot(fix, site.group & ~spared), &site);
	}
}

static void a_rebuild_launders_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = (unsigned)rng_below(&fix->rng, fix->shape.members);

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	corrupt_the_sources(fix, SLOT(slot));
	assert_ok(pmraid_fail(fix->vol, slot));
	replace_member(fix, slot);
	assert_not_laundered(fix);

	/* A re-add copies what was written meanwhile. */
	assert_ok(pmraid_fail(fix->vol, slot));
	model_write(fix, FILLED_BYTES, 0, 0);
	corrupt_the_sources(fix, SLOT(slot));
	readd(fix, slot);
	assert_not_laundered(fix);
	assert_whole(fix);
}

static void replacing_a_corrupt_member_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned slot = (unsigned)rng_below(&fix->rng, fix->shape.members);
	struct table table;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned n = 0; n < SITES; n++) {
		struct site site = nth_site(fix, n);

		corrupt(fix, slot, &site, corruption_before(fix, LOST_DATA_WRITE));
	}
	replace_member(fix, slot);
	table = table_of(fix, slot);
	table_check(&table, FILLED_BYTES, 0);
	assert_errors(fix, 0, 0);
	assert_whole(fix);
}

static void the_repair_of_poison_launders_nothing(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned n = 0; n < SITES; n++) {
		struct site site = nth_site(fix, n);

		corrupt_bytes(fix, random_slot(fix, site.group & ~SLOT(site.slot)), &site);
		poison_file(fix->members[site.slot],
			    member_info(fix->vol, site.slot).data_offset + site.sector.at);
		if (n % 2)
			write_some_way(fix, &site, n / 2);
		else
			count_unreadable(fix, site.len, site.offset);
		assert_int_equal(poisoned_pages(), 0);
	}
	assert_not_laundered(fix);
	assert_whole(fix);
}

static void the_member_that_was_away_rescues_a_bad_sector(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	/* The log of the member that leaves still names this write. */
	model_write(fix, site.len, site.offset, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	model_write(fix, PAGE_BYTES, fix->size - PAGE_BYTES, 0);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	assert_refused(pmraid_read(fix->vol, &site.group, 1, site.offset), EIO);
	assert_message_has("bring back the member");
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	readd(fix, first_slot(site.guards));
	model_check(fix, FILLED_BYTES, 0);
	assert_errors(fix, SLOT(site.slot), 1);
	assert_whole(fix);
}

static void corruption_while_a_member_was_away_is_not_served(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	assert_ok(pmraid_fail(fix->vol, site.slot));
	corrupt_bytes(fix, site.slot, &site);
	readd(fix, site.slot);
	assert_never_wrong(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_check(fix, FILLED_BYTES, 0);
	assert_whole(fix);
}

/* As if a crash had come between the bytes and the sum, on the copy that then went away. */
static void a_copy_that_returns_with_a_torn_sum_raises_no_alarm(void **state)
{
	struct fixture *fix = *state;
	struct sector_copy right;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	right = corrupt(fix, site.slot, &site, LOST_SUM_WRITE);
	assert_ok(pmraid_fail(fix->vol, site.slot));
	readd(fix, site.slot);
	assert_sector_is(&right);
	assert_errors(fix, 0, 0);
	assert_whole(fix);
}

/* Fails a member, or starts to bring it back. Return: the slots that are out. */
static uint64_t change_members(struct fixture *fix, uint64_t out)
{
	unsigned slot = (unsigned)rng_below(&fix->rng, fix->shape.members);

	if (out & SLOT(slot)) {
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		return out & ~SLOT(slot);
	}
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	if (!shape_survives(&fix->shape, out | SLOT(slot)))
		return out;
	assert_ok(pmraid_fail(fix->vol, slot));
	return out | SLOT(slot);
}

/* A page that is poisoned already cannot be poisoned again. */
static void poison_one(const struct pmraid_member_info *member, const struct site *site)
{
	if (!poisoned_pages())
		poison_file(member->path, member->data_offset + site->sector.at);
}

/* The faults are packed into a few rows, so they meet, and often beat the redundancy. */
static void no_mix_of_faults_gives_wrong_bytes(void **state)
{
	/* None can bring back a sector's old bytes with their sum, which no read would see. */
	static const enum corruption kinds[] = { FLIPPED_BIT, ZEROED, MISPLACED, MISPLACED_WITH_SUM,
						 FLIPPED_SUM };
	struct fixture *fix = *state;
	const uint64_t area = 96 * KIB;
	uint64_t out = 0;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned step = 0; step < test_rounds(400); step++) {
		struct site site = site_of(fix, rng_below(&fix->rng, area));
		unsigned slot = (unsigned)rng_below(&fix->rng, fix->shape.members);
		struct pmraid_member_info member = member_info(fix->vol, slot);
		uint64_t choice = rng_below(&fix->rng, 32);

		if (choice < 12)
			corrupt(fix, slot, &site, kinds[choice % COUNT_OF(kinds)]);
		else if (choice < 14 && member.state == PMRAID_MEMBER_ACTIVE)
			poison_one(&member, &site);
		else if (choice < 20)
			write_some_way(fix, &site, step);
		else if (choice < 23)
			model_write(fix, rng_below(&fix->rng, area), site.offset / 2 / 512 * 512,
				    write_flags[step % COUNT_OF(write_flags)]);
		else if (choice < 29)
			count_unreadable(fix, site.len, site.offset);
		else if (choice < 30)
			count_unreadable(fix, area, 0);
		else
			out = change_members(fix, out);
	}
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	for_each_bit (slot, out) {
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	run_scrub(fix, PMRAID_SCRUB_REPAIR);
	assert_never_wrong(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_write_beside_corrupt_bytes_keeps_the_right_ones, shapes);
	failed += RUN_FOR_SHAPES(a_degraded_write_launders_nothing, shapes);
	failed += RUN_FOR_SHAPES(a_rebuild_launders_nothing, shapes);
	failed += RUN_FOR_SHAPES(replacing_a_corrupt_member_loses_nothing, shapes);
	failed += RUN_FOR_SHAPES(the_repair_of_poison_launders_nothing, shapes);
	failed += RUN_FOR_SHAPES(the_member_that_was_away_rescues_a_bad_sector, singly);
	failed += RUN_FOR_SHAPES(corruption_while_a_member_was_away_is_not_served, few);
	failed += RUN_FOR_SHAPES(a_copy_that_returns_with_a_torn_sum_raises_no_alarm, mirror);
	failed += RUN_FOR_SHAPES(no_mix_of_faults_gives_wrong_bytes, shapes);
	return failed != 0;
}
