/* SPDX-License-Identifier: BSD-3-Clause */
/* The checksum table: its bytes, its size and its place. The sums to expect come from xxHash. */
#include <errno.h>

#include "corrupt.h"

#define METADATA_BYTES (8 * MIB)

static const struct shape shapes[] = {
	ALL_CHECKED_SHAPES,
	{ PMRAID_LEVEL_10, 6, 4 * KIB, .checksums = true, .unequal = true },
	{ PMRAID_LEVEL_6, 4, 256 * KIB, .checksums = true },
	{ PMRAID_LEVEL_5, 4, 0, 64 * KIB, .checksums = true },
};

/* Fragments of 64 bytes, so that the table is an eighth of the data. */
static const struct shape large_table[] = { { PMRAID_LEVEL_5, 9, TEST_CHUNK_BYTES, 512,
					      .checksums = true } };

static void check_table(struct fixture *fix, unsigned slot)
{
	struct table table = table_of(fix, slot);
	uint64_t len = fix->shape.page_bytes ? FILLED_BYTES / 2 : table.data_bytes / 8;
	struct sector last = table_sector(&table, table.data_bytes - 1);
	uint64_t bytes = volume_info(fix->vol).checksum_bytes;

	table_check(&table, len, 0);
	table_check(&table, len, table.data_bytes - len);
	assert_in_range(bytes, (last.number + 1) * SUM_BYTES, table.data_offset - TABLE_AT);
}

static void every_member_has_the_sums_of_its_own_bytes(void **state)
{
	struct fixture *fix = *state;

	fixture_create(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		check_table(fix, slot);
	model_run(fix, 100);
	replace_member(fix, 1);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		check_table(fix, slot);
}

static void a_large_table_moves_the_data(void **state)
{
	struct fixture *fix = *state;
	struct path spare = new_path(fix);
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_true(member_info(fix->vol, 0).data_offset > METADATA_BYTES);
	model_run(fix, 30);
	replace_member(fix, 0);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->paths[1] = spare;
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned slot = 0; slot < 3; slot++)
		check_table(fix, slot);
	site = site_of(fix, fix->size - 1);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	model_check_windows(fix);
	assert_errors(fix, SLOT(site.slot), 1);
	assert_failed_slots(fix, 0);
}

/* Return: the table's size in millionths of a member. */
static uint64_t share_of_table(struct fixture *fix, struct shape shape, uint64_t member_bytes)
{
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .flags = PMRAID_CREATE_DRY_RUN | PMRAID_CREATE_CHECKSUMS,
					   .level = shape.level,
					   .member_bytes = member_bytes,
					   .page_bytes = shape.page_bytes };
	uint64_t bytes;

	assert_ok(pmraid_create(&fix->vol, fix->members, shape.members, &opts));
	bytes = volume_info(fix->vol).checksum_bytes;
	assert_in_range(member_info(fix->vol, 0).data_offset, TABLE_AT + bytes,
			METADATA_BYTES + bytes + 2 * MIB);
	fixture_close(fix);
	return bytes * 1000000 / member_bytes;
}

static void the_table_is_small(void **state)
{
	static const struct shape blocks[] = { CHECKED(1, 2, 0), CHECKED(10, 4, 0),
					       CHECKED(5, 3, 0), CHECKED(6, 4, 0) };
	static const struct shape strips = CHECKED(5, 5, 4 * KIB);

	for (uint64_t bytes = MEMBER_BYTES; bytes <= 512 * MIB; bytes *= 4) {
		for (size_t i = 0; i < COUNT_OF(blocks); i++)
			assert_in_range(share_of_table(*state, blocks[i], bytes), 1000, 1999);
		assert_in_range(share_of_table(*state, strips, bytes), 5000, 9999);
	}
}

static void only_a_volume_with_checksums_has_a_table(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	for (uint64_t flags = 0; flags <= PMRAID_CREATE_CHECKSUMS;
	     flags += PMRAID_CREATE_CHECKSUMS) {
		uint64_t bytes =
			flags ? (MEMBER_BYTES - METADATA_BYTES) / PAGE_BYTES * SUM_BYTES : 0;

		assert_ok(fixture_try_create(fix, flags));
		assert_int_equal(volume_info(fix->vol).checksum_bytes, bytes);
		assert_ok(pmraid_examine(fix->members[1], &found));
		assert_int_equal(found.checksum_bytes, bytes);
	}
}

static void levels_without_redundancy_refuse_checksums(void **state)
{
	static const struct shape plain[] = { PLAIN_SHAPES };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(plain); i++) {
		fix->shape = plain[i];
		assert_refused(fixture_try_create(fix, PMRAID_CREATE_CHECKSUMS), EINVAL);
		assert_message_has("cannot have checksums");
		assert_false(file_exists(fix->members[0]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_table_is_small),
		FIXTURE_TEST(only_a_volume_with_checksums_has_a_table),
		FIXTURE_TEST(levels_without_redundancy_refuse_checksums),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(every_member_has_the_sums_of_its_own_bytes, shapes) +
	       RUN_FOR_SHAPES(a_large_table_moves_the_data, large_table);
}
