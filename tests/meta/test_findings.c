/* SPDX-License-Identifier: BSD-3-Clause */
/* What a volume's members keep of scrubs and errors. */
#include <time.h>

#include "injury.h"

static void start_mirror(struct fixture *fix, unsigned copies, uint64_t flags)
{
	fix->shape = (struct shape)UNSTRIPED(1, copies);
	start_volume(fix, flags);
}

static void the_members_keep_the_last_scrub(void **state)
{
	struct fixture *fix = *state;
	uint64_t began = (uint64_t)time(NULL);
	struct pmraid_info info;

	start_mirror(fix, 3, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(volume_info(fix->vol).scrubbed, 0);
	scribble(fix->members[2], 8 * MIB);
	(void)run_scrub(fix, 0);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	info = volume_info(fix->vol);
	assert_in_range(info.scrubbed, began, (uint64_t)time(NULL));
	assert_int_equal(info.scrub_mismatched_bytes, PAGE_BYTES);
	assert_int_equal(info.unrepaired_bytes, PAGE_BYTES);
	assert_int_equal(member_info(fix->vol, 2).wrong_bytes, PAGE_BYTES);

	/* One that is stopped can only add to what is wrong. */
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_ok(pmraid_scrub_cancel(fix->vol));
	assert_int_equal(volume_info(fix->vol).unrepaired_bytes, PAGE_BYTES);
	scribble(fix->members[2], 9 * MIB);
	assert_ok(pmraid_scrub(fix->vol, 0));
	work_partway(fix);
	assert_ok(pmraid_scrub_cancel(fix->vol));
	assert_int_equal(volume_info(fix->vol).unrepaired_bytes, 2 * PAGE_BYTES);
	assert_int_equal(volume_info(fix->vol).scrub_mismatched_bytes, PAGE_BYTES);

	/* So can one that lacks a member, which may come back as it was. */
	assert_ok(pmraid_fail(fix->vol, 2));
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_int_equal(volume_info(fix->vol).unrepaired_bytes, 2 * PAGE_BYTES);
	assert_ok(pmraid_readd(fix->vol, fix->members[2], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));

	(void)run_scrub(fix, PMRAID_SCRUB_REPAIR);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(volume_info(fix->vol).scrub_mismatched_bytes, 2 * PAGE_BYTES);
	assert_int_equal(volume_info(fix->vol).unrepaired_bytes, 0);
}

static void a_member_keeps_its_errors_until_it_is_replaced(void **state)
{
	struct fixture *fix = *state;

	start_mirror(fix, 2, 0);
	poison_file(fix->members[0], 8 * MIB);
	model_check(fix, 1, 0);
	fixture_open(fix, 0);
	assert_int_equal(member_info(fix->vol, 0).poison_repaired_bytes, PAGE_BYTES);
	assert_int_equal(member_info(fix->vol, 1).poison_repaired_bytes, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_int_equal(member_info(fix->vol, 0).poison_repaired_bytes, PAGE_BYTES);
	replace_member(fix, 0);
	assert_int_equal(member_info(fix->vol, 0).poison_repaired_bytes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_members_keep_the_last_scrub),
		FIXTURE_TEST(a_member_keeps_its_errors_until_it_is_replaced),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
