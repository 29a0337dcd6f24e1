/* SPDX-License-Identifier: BSD-3-Clause */
/* A scrub's findings in a zone that is not the first, on the machine of machine.h. */
#include "machine.h"
#include "model.h"

#define BLOCK (4 * KIB)

static void a_mismatch_has_the_slots_and_offsets_of_its_zone(void **state)
{
	const struct pmraid_scrub_opts opts = { .sz = sizeof(opts),
						.flags = PMRAID_SCRUB_REPAIR,
						.trusted_slots = SLOT(3) | SLOT(5) };
	struct pmraid_mismatch found = { .sz = sizeof(found) };
	struct fixture *fix = *state;
	uint64_t offset;

	assert_ok(machine_create(fix, PMRAID_LEVEL_5, PMRAID_PLACE_PER_NODE, "000111"));
	offset = zone_info(fix->vol, 1).offset + MACHINE_CHUNK_BYTES + BLOCK;
	model_write(fix, BLOCK, offset, 0);
	file_write(fix->members[4], "bit rot!", 8, member_info(fix->vol, 4).data_offset + BLOCK);
	assert_ok(pmraid_scrub_start(fix->vol, &opts));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_scrub_get_mismatch(fix->vol, 0, &found));
	assert_int_equal(found.slots, SLOT(4));
	assert_int_equal(found.other_slots, opts.trusted_slots);
	assert_int_equal(found.member_offset, BLOCK);
	assert_int_equal(found.offset, offset);
	assert_int_equal(found.len, BLOCK);
	model_check(fix, BLOCK, offset);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_mismatch_has_the_slots_and_offsets_of_its_zone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
