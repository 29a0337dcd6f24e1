/* SPDX-License-Identifier: BSD-3-Clause */
/* What the public calls do with members that a later library has given features. */
#include <errno.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#include "tamper.h"

/* The start of a superblock, as in doc/format.md. */
struct superblock {
	char magic[8];
	uint32_t crc, length, version, role;
	uint64_t compatible, incompatible;
	char rest[SUPERBLOCK_AT - 40];
};

#define CHECKED_FROM offsetof(struct superblock, length)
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
		FIXTURE_TEST(a_search_that_finds_nothing_names_the_feature_that_it_met),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
