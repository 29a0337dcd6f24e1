/* SPDX-License-Identifier: BSD-3-Clause */
/* Sectors whose faults leave little to go by: what is still served, and what is given up. */
#include <errno.h>

#include "corrupt.h"
#include "process.h"

#define MOST_LOST_RANGES 1024

static const struct shape shapes[] = { CHECKED(1, 2, 0), CHECKED(5, 3, 0), CHECKED(5, 4, 4 * KIB) };
static const struct shape blockwise[] = { CHECKED(1, 2, 0), CHECKED(5, 3, 0) };

/* Sites in different rows. */
static struct site nth_site(struct fixture *fix, unsigned n)
{
	return site_of(fix, n * (96 * KIB) + rng_below(&fix->rng, 4 * PAGE_BYTES));
}

static void put_back(const struct sector_copy *copy)
{
	file_write(copy->table.path, copy->bytes, copy->sector.len,
		   copy->table.data_offset + copy->sector.at);
	file_write(copy->table.path, &copy->sum, SUM_BYTES,
		   TABLE_AT + copy->sector.number * SUM_BYTES);
}

/* Return: the sector as it was. */
static struct sector_copy damage_sum(struct fixture *fix, const struct site *site, uint64_t bits)
{
	struct sector_copy right = copy_sector(fix, site->slot, site->sector);
	struct sector_copy wrong = right;

	wrong.sum ^= bits;
	put_back(&wrong);
	fix->corrupted = true;
	return right;
}

static void assert_unreadable(struct fixture *fix, const struct site *site)
{
	assert_int_equal(count_unreadable(fix, site->len, site->offset), site->len);
}

static void half_of_a_sum_is_enough_without_redundancy(void **state)
{
	const uint64_t halves[] = { UINT32_MAX, (uint64_t)UINT32_MAX << 32 };
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	for (unsigned i = 0; i < COUNT_OF(halves); i++) {
		struct sector_copy right = damage_sum(fix, &site, halves[i]);

		model_check(fix, site.len, site.offset);
		assert_sector_is(&right);
		assert_errors(fix, SLOT(site.slot), i + 1);

		/* The half that is left also refuses other bytes. */
		damage_sum(fix, &site, halves[i]);
		flip_bit(fix, SLOT(site.slot), site.sector, 0);
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		assert_unreadable(fix, &site);
		put_back(&right);
		fixture_open(fix, PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_DEGRADED);
	}
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	damage_sum(fix, &site, UINT64_MAX);
	assert_unreadable(fix, &site);
}

/* The guard has the true bytes, but nothing proves it. The other member is wiped, or refuted. */
static void a_sector_that_is_given_up_keeps_the_likeliest_bytes(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned wiped = 0; wiped < 2; wiped++) {
		struct site site = nth_site(fix, wiped);
		struct sector_copy guard = corrupt(fix, first_slot(site.guards), &site, ZEROED_SUM);
		struct sector_copy data =
			corrupt(fix, site.slot, &site, wiped ? ZEROED : MISPLACED_WITH_SUM);

		if (wiped)
			corrupt(fix, site.slot, &site, ZEROED_SUM);
		assert_unreadable(fix, &site);
		assert_sector_is(&guard);
		assert_sector_is(&data);
	}
}

static void poison_site(struct fixture *fix, const struct site *site)
{
	poison_file(fix->members[site->slot],
		    member_info(fix->vol, site->slot).data_offset + site->sector.at);
}

static void assert_only_this_is_lost(struct fixture *fix, const struct site *site)
{
	assert_unreadable(fix, site);
	assert_int_equal(poisoned_pages(), 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site->len);
}

static void a_member_repaired_of_poison_does_not_vouch_for_its_source(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	corrupt(fix, first_slot(site.guards), &site, MISPLACED);
	corrupt(fix, first_slot(site.guards), &site, ZEROED_SUM);
	corrupt(fix, site.slot, &site, ZEROED_SUM);
	poison_site(fix, &site);
	assert_only_this_is_lost(fix, &site);
}

static void poison_is_not_repaired_from_a_member_that_lost_a_write(void **state)
{
	struct fixture *fix = *state;
	struct sector_copy old;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	fix->corrupted = true;
	site = random_site(fix);
	old = copy_sector(fix, first_slot(site.guards), site.sector);
	model_write(fix, site.len, site.offset, 0);
	put_back(&old);
	poison_site(fix, &site);
	assert_only_this_is_lost(fix, &site);
}

/* Every other block, so that no two ranges join. Return: one more bad block, not yet found. */
static struct site fill_the_lost_list(struct fixture *fix)
{
	struct site site;
	uint8_t byte;

	for (unsigned n = 0; n <= MOST_LOST_RANGES; n++) {
		site = site_of(fix, 2 * PAGE_BYTES * n);
		flip_bit(fix, SLOT(site.slot) | site.guards, site.sector, 200 + n);
		if (n < MOST_LOST_RANGES)
			assert_refused(pmraid_read(fix->vol, &byte, 1, site.offset), EIO);
	}
	assert_int_equal(volume_info(fix->vol).lost_bytes, MOST_LOST_RANGES * PAGE_BYTES);
	return site;
}

struct refusal {
	struct fixture *fix;
	const struct pmraid_iov *iov;
	size_t count;
};

static int be_refused_and_die(void *arg)
{
	const struct refusal *job = arg;

	fixture_open(job->fix, PMRAID_OPEN_NO_THREAD);
	assert_refused(pmraid_writev(job->fix->vol, job->iov, job->count, 0), ENOSPC);
	return 0;
}

/* Filling the list is slow, so one test has both kinds of write. */
static void a_write_refused_for_a_full_lost_list_leaves_no_trace(void **state)
{
	static const uint8_t bytes[100] = { 1 };
	struct fixture *fix = *state;
	struct pmraid_iov iov[2];
	struct site bad;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	bad = fill_the_lost_list(fix);
	iov[0] = (struct pmraid_iov){ PAGE_BYTES, bytes, sizeof(bytes) };
	iov[1] = (struct pmraid_iov){ bad.offset, bytes, sizeof(bytes) };
	assert_refused(pmraid_writev(fix->vol, iov, 2, PMRAID_WRITE_ATOMIC), ENOSPC);
	assert_message_has("lost ranges");
	model_check(fix, PAGE_BYTES, PAGE_BYTES);
	model_write(fix, PAGE_BYTES, PAGE_BYTES, PMRAID_WRITE_ATOMIC);

	/* No record may name the bad block, be it the first piece of its round or a later one. */
	iov[0].buf = fix->model + PAGE_BYTES;
	for (size_t count = 1; count <= 2; count++) {
		fixture_close(fix);
		assert_int_equal(child_run(be_refused_and_die,
					   &(struct refusal){ fix, iov + 2 - count, count }),
				 0);
		fixture_open(fix, PMRAID_OPEN_NO_THREAD);
		assert_unreadable(fix, &bad);
	}
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(half_of_a_sum_is_enough_without_redundancy, shapes);
	failed += RUN_FOR_SHAPES(a_sector_that_is_given_up_keeps_the_likeliest_bytes, blockwise);
	failed += RUN_FOR_SHAPES(a_member_repaired_of_poison_does_not_vouch_for_its_source, shapes);
	failed += RUN_FOR_SHAPES(poison_is_not_repaired_from_a_member_that_lost_a_write, shapes);
	failed += RUN_FOR_SHAPES(a_write_refused_for_a_full_lost_list_leaves_no_trace, blockwise);
	return failed != 0;
}
