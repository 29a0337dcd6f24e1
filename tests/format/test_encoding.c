/* SPDX-License-Identifier: BSD-3-Clause */
/* Feature bits and their names in a superblock's bytes. The offsets are those of doc/format.md. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "format/bytes.h"
#include "format/superblock.h"

#include "fixture.h"

#define AT_LENGTH 12
#define AT_VERSION 16
#define AT_COMPATIBLE 24
#define AT_INCOMPATIBLE 32
#define ENTRY_BYTES ((size_t)32)

#define LONGEST_NAME "a-name-that-takes-all-31-places"
#define NOT_KNOWN ", and so is in a newer format than libpmraid " PMRAID_VERSION " reads"

/* The linker takes this table in place of the library's. */
const struct feature feature_table[] = {
	{ LONGEST_NAME, FEATURE_INCOMPATIBLE, 63 },
	{ "hints", FEATURE_COMPATIBLE, 5 },
	{ "stripes", FEATURE_INCOMPATIBLE, 5 },
	{ "unused", FEATURE_INCOMPATIBLE, 2 },
	{ .name = NULL },
};

static struct superblock superblock, decoded;
static char bytes[SUPERBLOCK_BYTES];
static size_t len;

/* Fills `bytes`, `len` and `superblock` from a new volume. */
static void read_real_superblock(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	fixture_close(fix);
	file_read(fix->members[0], bytes, sizeof(bytes), 0);
	len = get32(bytes + AT_LENGTH);
	assert_ok(superblock_decode(bytes, len, &superblock));
}

static void encode_with(uint64_t compatible, uint64_t incompatible)
{
	superblock.state.features = (struct features){ compatible, incompatible };
	len = superblock_encode(bytes, &superblock.owner, &superblock.state);
}

/* Writes the name table's entry that is `back` from its end, as a later library would. */
static void put_name(unsigned back, unsigned number, const char *name)
{
	char *entry = bytes + len - back * ENTRY_BYTES;

	memset(entry, 0, ENTRY_BYTES);
	entry[0] = (char)number;
	memcpy(entry + 1, name, strnlen(name, ENTRY_BYTES - 1));
}

static void assert_unsupported(const char *expected)
{
	char text[UNSUPPORTED_TEXT_BYTES];

	superblock_seal(bytes, len);
	assert_int_equal(superblock_decode(bytes, len, &decoded), -ENOTSUP);
	superblock_describe_unsupported(bytes, len, text, sizeof(text));
	assert_string_equal(text, expected);
}

static void a_volume_without_features_has_zero_words_and_no_names(void **state)
{
	size_t tables_end;

	read_real_superblock(state);
	tables_end = 512 + 64 + 2 * 96 + 16 * (size_t)superblock.state.history_count;
	assert_int_equal(get64(bytes + AT_COMPATIBLE), 0);
	assert_int_equal(get64(bytes + AT_INCOMPATIBLE), 0);
	assert_int_equal(len, round_up(tables_end, 256));
	for (size_t at = tables_end; at < len; at++)
		assert_int_equal(bytes[at], 0);
}

static void known_features_are_kept_and_named_however_full_the_superblock(void **state)
{
	static const char names[2][ENTRY_BYTES + 1] = { "\005stripes", "\077" LONGEST_NAME };
	struct ranges *lost = &superblock.state.lost;

	read_real_superblock(state);
	for (uint64_t count = 0; count < MAX_RANGES; count++) {
		lost->at[count] = (struct range){ 2 * count, 2 * count + 1 };
		lost->count = (unsigned)count + 1;
		encode_with(bit(5), bit(5) | bit(63));
		assert_int_equal(get64(bytes + AT_COMPATIBLE), bit(5));
		assert_int_equal(get64(bytes + AT_INCOMPATIBLE), bit(5) | bit(63));
		assert_memory_equal(bytes + len - 2 * ENTRY_BYTES, names[0], ENTRY_BYTES);
		assert_memory_equal(bytes + len - ENTRY_BYTES, names[1], ENTRY_BYTES);

		assert_ok(superblock_decode(bytes, len, &decoded));
		assert_int_equal(decoded.state.features.compatible, bit(5));
		assert_int_equal(decoded.state.features.incompatible, bit(5) | bit(63));
		assert_int_equal(decoded.state.lost.count, lost->count);
		assert_memory_equal(decoded.state.lost.at, lost->at,
				    lost->count * sizeof(lost->at[0]));
	}
}

static void unknown_compatible_features_are_read_but_not_written(void **state)
{
	read_real_superblock(state);
	put64(bytes + AT_COMPATIBLE, UINT64_MAX);
	superblock_seal(bytes, len);
	assert_ok(superblock_decode(bytes, len, &decoded));
	assert_int_equal(decoded.state.features.compatible, UINT64_MAX);
	superblock_encode(bytes, &decoded.owner, &decoded.state);
	assert_int_equal(get64(bytes + AT_COMPATIBLE), bit(5));
}

static void only_the_unknown_features_are_named(void **state)
{
	read_real_superblock(state);
	encode_with(0, bit(5) | bit(9) | bit(63));
	put_name(2, 9, "page-strips");
	assert_unsupported("uses the feature page-strips" NOT_KNOWN);

	encode_with(0, bit(0) | bit(5) | bit(9) | bit(62));
	put_name(4, 0, "checksums");
	put_name(1, 62, "mirror-maps");
	assert_unsupported("uses the features checksums, bit 9 and mirror-maps" NOT_KNOWN);
}

static void names_are_found_when_nothing_else_makes_sense(void **state)
{
	read_real_superblock(state);
	len = 5001;
	memset(bytes + 40, 0xff, len - 40);
	put32(bytes + AT_LENGTH, (uint32_t)len);
	put64(bytes + AT_INCOMPATIBLE, bit(1));
	put_name(1, 1, "new-tables");
	assert_unsupported("uses the feature new-tables" NOT_KNOWN);
}

static void a_name_that_cannot_be_trusted_is_not_printed(void **state)
{
	static const char *const names[] = { "",	  "\033[2J", "two\nlines",
					     "two words", "del\177", "caf\303\251" };

	read_real_superblock(state);
	encode_with(0, bit(7));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		put_name(1, 7, names[i]);
		assert_unsupported("uses the feature bit 7" NOT_KNOWN);
	}
	put_name(1, 8, "of-another-bit");
	assert_unsupported("uses the feature bit 7" NOT_KNOWN);
	put_name(1, 7, "%s%n");
	assert_unsupported("uses the feature %s%n" NOT_KNOWN);

	/* A table that would lie in the header is no table. */
	len = 512;
	put32(bytes + AT_LENGTH, (uint32_t)len);
	put_name(1, 7, "in-the-header");
	assert_unsupported("uses the feature bit 7" NOT_KNOWN);
}

static void the_longest_refusal_is_whole(void **state)
{
	read_real_superblock(state);
	encode_with(0, UINT64_MAX);
	for (unsigned number = 0; number < 64; number++)
		put_name(64 - number, number, LONGEST_NAME);
	assert_unsupported("uses the features " LONGEST_NAME ", " LONGEST_NAME ", " LONGEST_NAME
			   ", " LONGEST_NAME " and 57 more" NOT_KNOWN);
}

static void a_newer_version_is_not_searched_for_names(void **state)
{
	read_real_superblock(state);
	encode_with(0, bit(9));
	put_name(1, 9, "page-strips");
	put32(bytes + AT_VERSION, 2);
	assert_unsupported("is in a newer format than libpmraid " PMRAID_VERSION " reads");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_volume_without_features_has_zero_words_and_no_names),
		FIXTURE_TEST(known_features_are_kept_and_named_however_full_the_superblock),
		FIXTURE_TEST(unknown_compatible_features_are_read_but_not_written),
		FIXTURE_TEST(only_the_unknown_features_are_named),
		FIXTURE_TEST(names_are_found_when_nothing_else_makes_sense),
		FIXTURE_TEST(a_name_that_cannot_be_trusted_is_not_printed),
		FIXTURE_TEST(the_longest_refusal_is_whole),
		FIXTURE_TEST(a_newer_version_is_not_searched_for_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
