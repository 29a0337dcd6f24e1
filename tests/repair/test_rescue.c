/* SPDX-License-Identifier: BSD-3-Clause */
/* A member that may have a sector's only good bytes is kept, and believed only with proof. */
#include <fcntl.h>
#include <unistd.h>

#include "corrupt.h"

static const struct shape shapes[] = { CHECKED(1, 2, 0), CHECKED(5, 3, 0), CHECKED(5, 4, 4 * KIB) };
static const struct shape blockwise[] = { CHECKED(1, 2, 0), CHECKED(5, 3, 0) };
static const struct shape three_chunks[] = { CHECKED(5, 4, 0) };
static const struct shape two_parities[] = { CHECKED(6, 5, 0) };

static void readd(struct fixture *fix, uint64_t slots)
{
	for_each_bit (slot, slots)
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	for_each_bit (slot, slots)
		assert_int_equal(member_info(fix->vol, slot).state, PMRAID_MEMBER_ACTIVE);
}

static void assert_rescued(struct fixture *fix, const struct site *site)
{
	struct sector_copy guard = copy_sector(fix, first_slot(site->guards), site->sector);
	struct sector_copy data = corrupt(fix, site->slot, site, FLIPPED_BIT);

	assert_int_equal(count_unreadable(fix, site->len, site->offset), site->len);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	readd(fix, site->guards);
	model_check(fix, FILLED_BYTES, 0);
	assert_sector_is(&guard);
	assert_sector_is(&data);
}

static void a_readd_rescues_a_sector_that_its_log_names(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = site_of(fix, 0);
	model_write(fix, site.len, site.offset, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	assert_rescued(fix, &site);
}

static void a_read_during_a_readd_is_served_by_the_joiner(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = site_of(fix, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	assert_ok(pmraid_readd(fix->vol, fix->members[first_slot(site.guards)], 0));
	model_check(fix, site.len, site.offset);
	assert_int_equal(member_info(fix->vol, first_slot(site.guards)).state,
			 PMRAID_MEMBER_REBUILDING);
}

/* The joiner's old bytes fit the old sum, and would undo the write. */
static void a_lost_sum_does_not_bring_old_bytes_back(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = site_of(fix, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	corrupt(fix, site.slot, &site, LOST_SUM_WRITE);
	readd(fix, site.guards);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
}

static void a_joiner_that_is_out_of_date_is_not_believed(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	for (unsigned wiped = 0; wiped < 2; wiped++) {
		assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
		model_write(fix, site.len, site.offset, 0);
		corrupt(fix, site.slot, &site, FLIPPED_BIT);
		if (wiped)
			corrupt(fix, site.slot, &site, ZEROED_SUM);
		assert_ok(pmraid_readd(fix->vol, fix->members[first_slot(site.guards)], 0));
		/* A read comes before the rebuild, while the joiner still has its old sum. */
		assert_int_equal(count_unreadable(fix, site.len, site.offset), site.len);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
	}
}

/* Both chunks change in the same way, so P does not, and its sum fits the old bytes as well. */
static void one_sum_does_not_vouch_for_two_joiners(void **state)
{
	struct fixture *fix = *state;
	struct site first, second;
	struct striping striping;
	unsigned p;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	first = site_of(fix, 0);
	second = site_of(fix, TEST_CHUNK_BYTES);
	for_each_bit (slot, SLOT(first.slot) | SLOT(second.slot))
		assert_ok(pmraid_fail(fix->vol, slot));
	for (uint64_t at = 0; at <= second.offset; at += second.offset) {
		fix->model[at] ^= 1;
		assert_ok(pmraid_write(fix->vol, fix->model + at, 1, at, 0));
	}
	striping = table_of(fix, 0).striping;
	p = striping_slot(&striping, 0, striping.data_members);
	corrupt(fix, p, &first, FLIPPED_BIT);
	corrupt(fix, first_slot(first.guards & ~SLOT(p)), &first, ZEROED_SUM);
	readd(fix, SLOT(first.slot) | SLOT(second.slot));
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), first.len + second.len);
}

/* Only a crowded lost list makes an atomic write give sectors up ahead of need. */
static void an_atomic_write_gives_up_no_bystander(void **state)
{
	struct fixture *fix = *state;
	struct site lost, bystander;
	unsigned away;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	lost = site_of(fix, FILLED_BYTES / 2);
	flip_bit(fix, SLOT(lost.slot) | lost.guards, lost.sector, 0);
	assert_int_equal(count_unreadable(fix, lost.len, lost.offset), lost.len);

	bystander = site_of(fix, TEST_CHUNK_BYTES);
	away = site_of(fix, 2 * TEST_CHUNK_BYTES).slot;
	assert_ok(pmraid_fail(fix->vol, away));
	corrupt(fix, bystander.slot, &bystander, FLIPPED_BIT);
	model_write(fix, PAGE_BYTES, 0, PMRAID_WRITE_ATOMIC);
	assert_int_equal(volume_info(fix->vol).lost_bytes, lost.len);
}

static void punch_and_open(struct fixture *fix, unsigned slot, const struct site *site)
{
	off_t at = (off_t)(member_info(fix->vol, slot).data_offset + site->sector.at);
	int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

	fixture_close(fix);
	assert_sys(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, 2 * MIB));
	close(fd);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_DEGRADED);
}

static void only_sound_bytes_condemn_a_sparse_member(void **state)
{
	struct fixture *fix = *state;
	struct site unwritten, written;
	unsigned sparse;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	written = site_of(fix, 0);
	unwritten = site_of(fix, 8 * MIB);
	sparse = first_slot(unwritten.guards);
	corrupt(fix, unwritten.slot, &unwritten, FLIPPED_BIT);
	punch_and_open(fix, sparse, &unwritten);
	assert_failed_slots(fix, 0);
	model_check(fix, unwritten.len, unwritten.offset);

	punch_and_open(fix, sparse, &written);
	assert_failed_slots(fix, SLOT(sparse));
	model_check(fix, FILLED_BYTES, 0);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_readd_rescues_a_sector_that_its_log_names, shapes);
	failed += RUN_FOR_SHAPES(a_read_during_a_readd_is_served_by_the_joiner, shapes);
	failed += RUN_FOR_SHAPES(a_lost_sum_does_not_bring_old_bytes_back, blockwise);
	failed += RUN_FOR_SHAPES(a_joiner_that_is_out_of_date_is_not_believed, blockwise);
	failed += RUN_FOR_SHAPES(one_sum_does_not_vouch_for_two_joiners, two_parities);
	failed += RUN_FOR_SHAPES(an_atomic_write_gives_up_no_bystander, three_chunks);
	failed += RUN_FOR_SHAPES(only_sound_bytes_condemn_a_sparse_member, blockwise);
	return failed != 0;
}
