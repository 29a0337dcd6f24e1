/* SPDX-License-Identifier: BSD-3-Clause */
/* Map records in a superblock's bytes. The offsets are those of doc/format.md. */
#include <errno.h>
#include <string.h>

#include "format/bytes.h"
#include "format/superblock.h"

#include "fixture.h"

#define AT_LENGTH 12
#define AT_INCOMPATIBLE 32
#define AT_HISTORY_COUNT 216
#define AT_MAP_COUNT 272
#define MIRROR_MAPS UINT64_C(4)
#define RECORD_BYTES ((size_t)24)
#define NAME_BYTES 32
#define SECOND_COPY_AT (64 * KIB)

static struct superblock superblock, decoded;
static char bytes[SUPERBLOCK_BYTES];
static size_t len;

static void load(const char *path, unsigned copy)
{
	file_read(path, bytes, sizeof(bytes), copy * SECOND_COPY_AT);
	len = get32(bytes + AT_LENGTH);
	assert_ok(superblock_decode(bytes, len, &superblock));
}

/* On a volume of one zone, with no lost ranges and no checksums. */
static char *record_at(unsigned index)
{
	return bytes + 512 + 64 + 96 * (size_t)superblock.state.slot_count +
	       16 * (size_t)get32(bytes + AT_HISTORY_COUNT) + index * RECORD_BYTES;
}

static void assert_record(unsigned index, uint64_t start, uint64_t end, uint64_t primaries)
{
	assert_int_equal(get64(record_at(index)), start);
	assert_int_equal(get64(record_at(index) + 8), end);
	assert_int_equal(get64(record_at(index) + 16), primaries);
}

static void assert_no_trace(const char *path)
{
	for (unsigned copy = 0; copy < 2; copy++) {
		load(path, copy);
		assert_int_equal(get64(bytes + AT_INCOMPATIBLE), 0);
		assert_int_equal(get32(bytes + AT_MAP_COUNT), 0);
	}
}

/* Leaves a closed level 10 volume with two records, and its superblock in `bytes`. */
static void leave_records(struct fixture *fix)
{
	void *addr;

	fix->shape = (struct shape){ .level = PMRAID_LEVEL_10, .members = 4 };
	assert_ok(fixture_try_create(fix, PMRAID_OPEN_NO_THREAD));
	assert_ok(pmraid_map(fix->vol, &addr, 1, 9 * MIB, PMRAID_MAP_WRITE));
	assert_ok(pmraid_map(fix->vol, &addr, 3 * MIB, 2 * MIB, PMRAID_MAP_WRITE));
	fixture_close(fix);
	load(fix->members[0], 0);
}

static void records_have_a_bit_a_name_and_a_table(void **state)
{
	static const char name[NAME_BYTES] = "\002mirror-maps";
	struct fixture *fix = *state;

	leave_records(fix);
	for (unsigned copy = 0; copy < 2 * fix->shape.members; copy++) {
		load(fix->members[copy / 2], copy % 2);
		assert_int_equal(get64(bytes + AT_INCOMPATIBLE), MIRROR_MAPS);
		assert_memory_equal(bytes + len - NAME_BYTES, name, NAME_BYTES);
		assert_int_equal(get32(bytes + AT_MAP_COUNT), 2);
		assert_record(0, 2 * MIB, 6 * MIB, SLOT(0) | SLOT(2));
		assert_record(1, 8 * MIB, 10 * MIB, SLOT(0) | SLOT(2));
	}
}

/* An older library refuses a member if either superblock has the bit. */
static void the_bit_goes_with_the_last_record_and_is_never_on_a_spare(void **state)
{
	struct fixture *fix = *state;
	struct path spare = path_join(fix->dir.text, "spare");

	leave_records(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	assert_int_not_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_no_trace(spare.text);
	assert_ok(pmraid_wait(fix->vol, -1));
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_no_trace(fix->members[slot]);
}

static void a_member_that_failed_meanwhile_keeps_the_bit_until_it_is_back(void **state)
{
	struct fixture *fix = *state;

	leave_records(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_no_trace(fix->members[0]);
	load(fix->members[1], 0);
	assert_int_equal(get64(bytes + AT_INCOMPATIBLE), MIRROR_MAPS);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_no_trace(fix->members[1]);
}

static void any_number_of_records_survives_beside_full_tables(void **state)
{
	struct map_records *maps = &superblock.state.maps;
	struct ranges *lost = &superblock.state.lost;

	leave_records(*state);
	for (uint64_t i = 0; i < MAX_RANGES; i++)
		lost->at[i] = (struct range){ 2 * i, 2 * i + 1 };
	lost->count = MAX_RANGES;
	for (maps->count = 0; maps->count <= 128; maps->count++) {
		for (uint64_t i = 0; i < maps->count; i++)
			maps->at[i] = (struct map_record){ i * BLOCK_BYTES, (i + 1) * BLOCK_BYTES,
							   SLOT(i % 2) | SLOT(2 + i / 2 % 2) };
		len = superblock_encode(bytes, &superblock.owner, &superblock.state);
		assert_int_equal(get64(bytes + AT_INCOMPATIBLE), maps->count ? MIRROR_MAPS : 0);
		assert_ok(superblock_decode(bytes, len, &decoded));
		assert_int_equal(decoded.state.maps.count, maps->count);
		assert_memory_equal(decoded.state.maps.at, maps->at,
				    maps->count * sizeof(maps->at[0]));
		assert_memory_equal(decoded.state.lost.at, lost->at, sizeof(lost->at));
	}
}

static int decode_sealed(void)
{
	superblock_seal(bytes, len);
	return superblock_decode(bytes, len, &decoded);
}

static int decode_with_second(struct map_record record)
{
	put64(record_at(1), record.start);
	put64(record_at(1) + 8, record.end);
	put64(record_at(1) + 16, record.primaries);
	return decode_sealed();
}

static void impossible_records_are_damage(void **state)
{
	const uint64_t size = 48 * MIB, both = SLOT(1) | SLOT(3);
	const struct map_record forged[] = {
		/* Empty, backwards, past the volume, ragged, overlapping and out of order. */
		{ 8 * MIB, 8 * MIB, both },
		{ 10 * MIB, 8 * MIB, both },
		{ 8 * MIB, size + BLOCK_BYTES, both },
		{ 8 * MIB, -BLOCK_BYTES, both },
		{ 8 * MIB + 512, 10 * MIB, both },
		{ 8 * MIB, 10 * MIB + 1, both },
		{ 6 * MIB - BLOCK_BYTES, 10 * MIB, both },
		{ 0, MIB, both },
		/* Not one primary in each group. */
		{ 8 * MIB, 10 * MIB, 0 },
		{ 8 * MIB, 10 * MIB, SLOT(0) },
		{ 8 * MIB, 10 * MIB, SLOT(0) | SLOT(1) },
		{ 8 * MIB, 10 * MIB, both | SLOT(2) },
		{ 8 * MIB, 10 * MIB, both | SLOT(4) },
		{ 8 * MIB, 10 * MIB, both | SLOT(63) },
	};
	struct fixture *fix = *state;

	leave_records(fix);
	assert_int_equal(fix->size, size);
	for (size_t i = 0; i < COUNT_OF(forged); i++)
		if (decode_with_second(forged[i]) != -EBADMSG)
			fail_test("forged record %zu was not refused", i);
	assert_ok(decode_with_second((struct map_record){ 6 * MIB, size, both }));
	assert_int_equal(decoded.state.maps.at[1].primaries, both);
}

static void a_count_beyond_the_table_is_damage(void **state)
{
	static const uint32_t counts[] = { 3, 100, 128, 129, 1U << 31, UINT32_MAX };

	leave_records(*state);
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		put32(bytes + AT_MAP_COUNT, counts[i]);
		assert_int_equal(decode_sealed(), -EBADMSG);
	}
	/* All 129 are in order, and within the superblock's length. */
	len = round_up(len + 129 * RECORD_BYTES, 256);
	put32(bytes + AT_LENGTH, (uint32_t)len);
	for (unsigned i = 0; i < 129; i++) {
		put64(record_at(i), i * BLOCK_BYTES);
		put64(record_at(i) + 8, (i + 1) * BLOCK_BYTES);
		put64(record_at(i) + 16, SLOT(0) | SLOT(2));
	}
	put32(bytes + AT_MAP_COUNT, 129);
	assert_int_equal(decode_sealed(), -EBADMSG);
	put32(bytes + AT_MAP_COUNT, 128);
	assert_ok(decode_sealed());
}

/* A library that does not know the field ignores it, so every library must. */
static void a_count_without_the_bit_means_nothing(void **state)
{
	leave_records(*state);
	put64(bytes + AT_INCOMPATIBLE, 0);
	put32(bytes + AT_MAP_COUNT, UINT32_MAX);
	assert_ok(decode_sealed());
	assert_int_equal(decoded.state.maps.count, 0);
}

static void only_a_mirror_without_checksums_may_have_records(void **state)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_1, .members = 2 },
		{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true },
		{ .level = PMRAID_LEVEL_0, .members = 1 },
		{ .level = PMRAID_LEVEL_5, .members = 3 },
	};
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		fix->shape = shapes[i];
		fixture_create(fix);
		fixture_close(fix);
		load(fix->members[0], 0);
		superblock.state.maps = (struct map_records){ 1, { { 0, MIB, SLOT(0) } } };
		len = superblock_encode(bytes, &superblock.owner, &superblock.state);
		assert_int_equal(decode_sealed(), i ? -EBADMSG : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(records_have_a_bit_a_name_and_a_table),
		FIXTURE_TEST(the_bit_goes_with_the_last_record_and_is_never_on_a_spare),
		FIXTURE_TEST(a_member_that_failed_meanwhile_keeps_the_bit_until_it_is_back),
		FIXTURE_TEST(any_number_of_records_survives_beside_full_tables),
		FIXTURE_TEST(impossible_records_are_damage),
		FIXTURE_TEST(a_count_beyond_the_table_is_damage),
		FIXTURE_TEST(a_count_without_the_bit_means_nothing),
		FIXTURE_TEST(only_a_mirror_without_checksums_may_have_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
