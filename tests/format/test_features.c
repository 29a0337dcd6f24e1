/* SPDX-License-Identifier: BSD-3-Clause */
/* What the public calls do with members that have features, known or from a later library. */
#include <errno.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#include "sums.h"
#include "tamper.h"

/* The start of a superblock, as in doc/format.md. */
struct superblock {
	char magic[8];
	uint32_t crc, length, version, role;
	uint64_t compatible, incompatible;
	char before_level[120];
	uint32_t level, placement, in_use, page_bytes;
	char before_table[376];
	uint64_t sums_offset; /* of the first zone */
	char rest[SUPERBLOCK_AT - 560];
};

#define CHECKED_FROM offsetof(struct superblock, length)
#define PAGE_STRIPS UINT64_C(1)
#define CHECKSUMS UINT64_C(2)
#define LATER_FEATURE (UINT64_C(1) << 63)

static void store_sealed(const char *path, unsigned copy, struct superblock *superblock)
{
	superblock->crc = ~crc32_iscsi((unsigned char *)superblock + CHECKED_FROM,
				       (int)(superblock->length - CHECKED_FROM), ~0U);
	file_write(path, superblock, superblock->length, copy * SUPERBLOCK_AT);
}

static struct superblock *load(const char *path, unsigned copy)
{
	static struct superblock superblock;

	file_read(path, &superblock, sizeof(superblock), copy * SUPERBLOCK_AT);
	return &superblock;
}

static void add_compatible_feature(const char *path)
{
	for (unsigned copy = 0; copy < 2; copy++) {
		struct superblock *superblock = load(path, copy);

		superblock->compatible |= LATER_FEATURE;
		store_sealed(path, copy, superblock);
	}
}

/* Sets the bit, and appends its entry in the table of names. */
static void add_incompatible_feature(const char *path, unsigned copy)
{
	static const char entry[32] = "\077later-feature";
	struct superblock *superblock = load(path, copy);

	superblock->incompatible = LATER_FEATURE;
	memcpy((char *)superblock + superblock->length, entry, sizeof(entry));
	superblock->length += sizeof(entry);
	store_sealed(path, copy, superblock);
}

static void assert_refused_by_name(int result, int error, const char *path)
{
	assert_refused(result, error);
	assert_message_has(path);
	assert_message_has(" uses the feature later-feature, and so is in a newer format than "
			   "libpmraid " PMRAID_VERSION " reads; upgrade the library");
}

static void assert_compatible_features(const char *path, uint64_t expected)
{
	for (unsigned copy = 0; copy < 2; copy++)
		assert_int_equal(load(path, copy)->compatible, expected);
}

static void start_closed_mirror(struct fixture *fix)
{
	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, 0);
	fixture_close(fix);
}

static void readers_leave_an_unknown_compatible_feature_and_a_writer_clears_it(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;

	start_closed_mirror(fix);
	for (unsigned slot = 0; slot < 2; slot++)
		add_compatible_feature(fix->members[slot]);
	assert_ok(pmraid_examine(fix->members[0], &found));
	assert_int_equal(found.valid_copies, 2);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);
	fixture_close(fix);
	for (unsigned slot = 0; slot < 2; slot++)
		assert_compatible_features(fix->members[slot], LATER_FEATURE);

	/* The bit is gone from both copies by the time that a write returns. */
	fixture_open(fix, 0);
	model_write(fix, 100, 0, 0);
	for (unsigned slot = 0; slot < 2; slot++)
		assert_compatible_features(fix->members[slot], 0);
	assert_whole(fix);
}

static void readd_clears_an_unknown_compatible_feature(void **state)
{
	struct fixture *fix = *state;

	start_closed_mirror(fix);
	add_compatible_feature(fix->members[1]);
	fixture_take_away(fix, 1);
	model_write(fix, 100, 0, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->away = 0;
	assert_compatible_features(fix->members[1], 0);
	assert_whole(fix);
}

static void replace_does_not_pass_on_an_unknown_compatible_feature(void **state)
{
	struct fixture *fix = *state;

	start_closed_mirror(fix);
	for (unsigned slot = 0; slot < 2; slot++)
		add_compatible_feature(fix->members[slot]);
	fixture_open(fix, 0);
	replace_member(fix, 1);
	for (unsigned slot = 0; slot < 2; slot++)
		assert_compatible_features(fix->members[slot], 0);
	assert_whole(fix);
}

static void open_and_examine_name_an_unknown_feature_in_either_copy(void **state)
{
	static const uint64_t flags[] = { 0, PMRAID_OPEN_DEGRADED, PMRAID_OPEN_READONLY,
					  PMRAID_OPEN_INSPECT };
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;

	for (unsigned copy = 0; copy < 2; copy++) {
		uint64_t digest;

		start_closed_mirror(fix);
		add_incompatible_feature(fix->members[1], copy);
		digest = scratch_digest(fix->dir.text);
		for (size_t i = 0; i < COUNT_OF(flags); i++)
			assert_refused_by_name(fixture_try_open(fix, flags[i]), ENOTSUP,
					       fix->members[1]);
		assert_refused_by_name(pmraid_examine(fix->members[1], &found), ENOTSUP,
				       fix->members[1]);
		assert_int_equal(scratch_digest(fix->dir.text), digest);
	}
}

static void readd_and_replace_refuse_a_member_with_an_unknown_feature(void **state)
{
	struct fixture *fix = *state;
	const char *later;
	uint64_t digest;

	start_closed_mirror(fix);
	later = fix->members[1];
	for (unsigned copy = 0; copy < 2; copy++)
		add_incompatible_feature(later, copy);
	fixture_take_away(fix, 1);
	model_write(fix, 100, 0, 0);
	digest = scratch_digest(fix->dir.text);
	assert_refused_by_name(pmraid_readd(fix->vol, later, 0), EINVAL, later);
	assert_refused_by_name(pmraid_replace(fix->vol, 1, later, 0), EEXIST, later);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_failed_slots(fix, SLOT(1));
}

static void page_strips_have_a_bit_a_name_and_a_size(void **state)
{
	static const char entry[32] = "\000page-strips";
	struct fixture *fix = *state;

	fix->shape = (struct shape)STRIP_SHAPE;
	start_volume(fix, 0);
	replace_member(fix, 1);
	fixture_close(fix);
	for (unsigned copy = 0; copy < 2 * fix->shape.members; copy++) {
		const struct superblock *superblock = load(fix->members[copy / 2], copy % 2);

		assert_int_equal(superblock->incompatible, PAGE_STRIPS);
		assert_int_equal(superblock->page_bytes, 4 * KIB);
		assert_memory_equal((const char *)superblock + superblock->length - sizeof(entry),
				    entry, sizeof(entry));
	}
}

static void forge_strips(struct fixture *fix, uint64_t incompatible, uint32_t page_bytes)
{
	for (unsigned copy = 0; copy < 2 * fix->shape.members; copy++) {
		struct superblock *superblock = load(fix->members[copy / 2], copy % 2);

		superblock->incompatible = incompatible;
		superblock->page_bytes = page_bytes;
		store_sealed(fix->members[copy / 2], copy % 2, superblock);
	}
}

static void assert_damaged(struct fixture *fix)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_refused(pmraid_examine(fix->members[0], &found), EBADMSG);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), ENOENT);
	assert_message_has("are damaged");
}

/* The last size is a valid one, whose fragments are larger than the chunk. */
static void strips_of_an_impossible_size_are_damage(void **state)
{
	static const uint32_t sizes[] = { 0,	     1,	       256,	   3072,    4097,
					  128 * KIB, 1U << 31, UINT32_MAX, 64 * KIB };
	struct fixture *fix = *state;

	fix->shape = (struct shape)STRIP_SHAPE;
	start_volume(fix, 0);
	fixture_close(fix);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		forge_strips(fix, PAGE_STRIPS, sizes[i]);
		assert_damaged(fix);
	}
	forge_strips(fix, PAGE_STRIPS, 4 * KIB);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void strips_on_a_level_without_parity_are_damage(void **state)
{
	static const struct shape shapes[] = { PLAIN_SHAPES, UNSTRIPED(1, 2), STRIPED(10, 4) };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		fix->shape = shapes[i];
		fixture_create(fix);
		fixture_close(fix);
		forge_strips(fix, PAGE_STRIPS, 4 * KIB);
		assert_damaged(fix);
	}
}

/* A library that does not know the field reads md's layout there, so every library must. */
static void a_page_size_without_the_bit_means_nothing(void **state)
{
	struct fixture *fix = *state;

	fix->shape = (struct shape)STRIPED(5, 3);
	start_volume(fix, 0);
	fixture_close(fix);
	assert_int_equal(load(fix->members[0], 0)->incompatible, 0);
	assert_int_equal(load(fix->members[0], 0)->page_bytes, 0);
	forge_strips(fix, 0, 4 * KIB);
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).page_bytes, 0);
	model_run(fix, 10);
	assert_whole(fix);
	assert_int_equal(load(fix->members[0], 0)->incompatible, 0);
}

static void checksums_have_a_bit_a_name_and_a_table(void **state)
{
	static const char entry[32] = "\001checksums";
	struct fixture *fix = *state;

	fix->shape = (struct shape)CHECKED(1, 2, 0);
	start_volume(fix, 0);
	replace_member(fix, 1);
	fixture_close(fix);
	for (unsigned copy = 0; copy < 2 * fix->shape.members; copy++) {
		const struct superblock *superblock = load(fix->members[copy / 2], copy % 2);

		assert_int_equal(superblock->incompatible, CHECKSUMS);
		assert_int_equal(superblock->sums_offset, TABLE_AT);
		assert_memory_equal((const char *)superblock + superblock->length - sizeof(entry),
				    entry, sizeof(entry));
	}
}

static void forge_table(struct fixture *fix, uint64_t sums_offset)
{
	for (unsigned copy = 0; copy < 2 * fix->shape.members; copy++) {
		struct superblock *superblock = load(fix->members[copy / 2], copy % 2);

		superblock->sums_offset = sums_offset;
		store_sealed(fix->members[copy / 2], copy % 2, superblock);
	}
}

static void a_table_over_the_logs_or_the_data_is_damage(void **state)
{
	static const uint64_t offsets[] = { 0,
					    PAGE_BYTES,
					    TABLE_AT - PAGE_BYTES,
					    TABLE_AT + 8,
					    8 * MIB - PAGE_BYTES,
					    8 * MIB,
					    MEMBER_BYTES - PAGE_BYTES,
					    -PAGE_BYTES };
	struct fixture *fix = *state;

	fix->shape = (struct shape)CHECKED(1, 2, 0);
	start_volume(fix, 0);
	fixture_close(fix);
	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		forge_table(fix, offsets[i]);
		assert_damaged(fix);
	}
	/* A grow may put it behind the data, but these members end there. */
	forge_table(fix, MEMBER_BYTES);
	assert_true(fixture_try_open(fix, PMRAID_OPEN_DEGRADED) < 0);
	assert_message_has("slot 0 is missing");
	forge_table(fix, TABLE_AT);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void checksums_on_a_level_without_redundancy_are_damage(void **state)
{
	static const struct shape shapes[] = { PLAIN_SHAPES };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		fix->shape = shapes[i];
		fix->shape.members = 1;
		fixture_create(fix);
		fixture_close(fix);
		forge_strips(fix, CHECKSUMS, 0);
		forge_table(fix, TABLE_AT);
		assert_damaged(fix);
	}
}

static const char *searched_directory;

/* From member/member.h, whose other names clash with those of the tests. */
struct path_list;
int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list);

/* The linker puts this in the place of the search of all DAX mounts. */
int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list);
int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list)
{
	return member_list_directory(searched_directory, min_bytes, list);
}

static void a_search_that_finds_nothing_names_the_feature_that_it_met(void **state)
{
	const char *const names[] = { "name=db" };
	struct fixture *fix = *state;
	struct pmraid *vol;

	start_closed_mirror(fix);
	for (unsigned slot = 0; slot < 2; slot++)
		add_incompatible_feature(fix->members[slot], 0);
	searched_directory = fix->dir.text;
	assert_refused_by_name(pmraid_open(&vol, names, 1, NULL), ENOENT, fix->members[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(readers_leave_an_unknown_compatible_feature_and_a_writer_clears_it),
		FIXTURE_TEST(readd_clears_an_unknown_compatible_feature),
		FIXTURE_TEST(replace_does_not_pass_on_an_unknown_compatible_feature),
		FIXTURE_TEST(open_and_examine_name_an_unknown_feature_in_either_copy),
		FIXTURE_TEST(readd_and_replace_refuse_a_member_with_an_unknown_feature),
		FIXTURE_TEST(page_strips_have_a_bit_a_name_and_a_size),
		FIXTURE_TEST(strips_of_an_impossible_size_are_damage),
		FIXTURE_TEST(strips_on_a_level_without_parity_are_damage),
		FIXTURE_TEST(a_page_size_without_the_bit_means_nothing),
		FIXTURE_TEST(checksums_have_a_bit_a_name_and_a_table),
		FIXTURE_TEST(a_table_over_the_logs_or_the_data_is_damage),
		FIXTURE_TEST(checksums_on_a_level_without_redundancy_are_damage),
		FIXTURE_TEST(a_search_that_finds_nothing_names_the_feature_that_it_met),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
