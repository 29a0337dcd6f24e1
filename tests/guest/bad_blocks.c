/* SPDX-License-Identifier: BSD-3-Clause */
/* Blocks under a member's file go on the kernel's list for its fsdax namespace. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults.h"
#include "member/member.h"

/* The first block of the file that the kernel lists; UINT64_MAX if there is none. */
static uint64_t first_listed(const char *path)
{
	struct member_health health;
	struct member *member;
	uint64_t offset;

	assert_ok(member_open(path, MEMBER_INSPECT, NULL, &member));
	member_read_health(member, &health);
	assert_true(health.lists_bad_blocks);
	offset = damage_next(&member->damage, 0);
	member_close(member);
	return offset;
}

static void clear_listed_block(struct member *member, uint64_t offset)
{
	volatile char *block = member->base + offset;

	block[-1] = block[0] = block[BLOCK] = 1;
	list_bad_sector(member->path, offset + SECTOR_BYTES);
	assert_int_equal(first_listed(member->path), offset);
	assert_ok(member_clear(member, offset, BLOCK));
	assert_int_equal(first_listed(member->path), UINT64_MAX);
	block[0] = 2;
	assert_int_equal(block[-1], 1);
	assert_int_equal(block[BLOCK], 1);
}

static void clearing_takes_a_block_off_the_list(void **state)
{
	const struct fixture *fix = *state;
	const char *path = fix->members[0];
	struct member *member;
	int fd;

	assert_ok(member_make(path, 4 * MIB, NULL, &member));
	clear_listed_block(member, MIB);

	/* On a full file system there is no other block to be had. */
	fd = assert_sys(creat(fix->members[1], 0600));
	assert_int_equal(posix_fallocate(fd, 0, (off_t)(1024 * MIB)), ENOSPC);
	close(fd);
	clear_listed_block(member, 3 * MIB);
	member_close(member);
}

/* Spoils the volume's second block, and leaves the volume closed. */
static uint64_t create_with_bad_block(struct fixture *fix, enum pmraid_level level,
				      unsigned members)
{
	static const char junk[BLOCK] = "junk";
	uint64_t data_offset;

	create_filled(fix, level, members);
	/* Reading a block that was never written would not touch the device. */
	model_write(fix, FILLED_BYTES, 8 * MIB, 0);
	data_offset = member_info(fix->vol, 0).data_offset;
	fixture_close(fix);
	file_write(fix->members[0], junk, sizeof(junk), data_offset + BLOCK);
	list_bad_sector(fix->members[0], data_offset + BLOCK);
	return data_offset;
}

static void bad_blocks_are_repaired_from_parity(void **state)
{
	struct fixture *fix = *state;
	uint64_t data_offset = create_with_bad_block(fix, PMRAID_LEVEL_5, 3);

	assert_int_equal(first_listed(fix->members[0]), data_offset + BLOCK);
	fixture_open(fix, 0);
	assert_int_equal(first_listed(fix->members[0]), UINT64_MAX);

	/* The handle learns of these bad blocks only by the faults. */
	list_bad_sector(fix->members[1], data_offset + 4 * MIB);
	model_check(fix, FILLED_BYTES, 8 * MIB);
	list_bad_sector(fix->members[1], data_offset + 8 * MIB);
	model_write(fix, FILLED_BYTES, 16 * MIB, 0);
	assert_whole(fix);
	model_check(fix, FILLED_BYTES, 16 * MIB);
	assert_int_equal(first_listed(fix->members[1]), UINT64_MAX);
}

static void a_bad_block_with_no_copy_is_lost_until_rewritten(void **state)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct fixture *fix = *state;
	char byte;

	create_with_bad_block(fix, PMRAID_LEVEL_0, 2);
	for (int opens = 0; opens < 2; opens++) {
		fixture_open(fix, 0);
		assert_ok(pmraid_next_lost(fix->vol, 0, &lost));
		assert_int_equal(lost.offset, BLOCK);
		assert_int_equal(lost.len, BLOCK);
		assert_refused(pmraid_read(fix->vol, &byte, 1, BLOCK), EIO);
		model_check(fix, BLOCK, 0);
		model_check(fix, FILLED_BYTES, 2 * BLOCK);
	}
	model_write(fix, BLOCK, BLOCK, 0);
	fixture_open(fix, 0);
	assert_whole(fix);
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(clearing_takes_a_block_off_the_list),
		FIXTURE_TEST(bad_blocks_are_repaired_from_parity),
		FIXTURE_TEST(a_bad_block_with_no_copy_is_lost_until_rewritten),
	};

	return run_named_test(argc, argv, tests, COUNT_OF(tests));
}
