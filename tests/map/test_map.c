/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_map(): one pointer over all members. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model.h"
#include "process.h"

#define HUGE_PAGE_BYTES (2 * MIB)

static const struct shape writable_shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 1 },
	{ .level = PMRAID_LEVEL_0, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 4 * MIB, .unequal = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 3, .unequal = true },
};

static const struct shape mirror_shapes[] = {
	{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_10, .members = 4 },
};

static uint8_t *map(struct fixture *fix, size_t len, uint64_t offset, unsigned flags)
{
	void *addr = NULL;

	assert_ok(pmraid_map(fix->vol, &addr, len, offset, flags));
	if (!addr)
		fail_test("the map has no address");
	return addr;
}

/* Stores through a map show in reads, and writes show in the map. */
static void check_both_ways(struct fixture *fix, uint8_t *addr, size_t len, uint64_t offset)
{
	model_compare(fix, addr, len, offset);
	rng_fill(&fix->rng, fix->model + offset, len);
	memcpy(addr, fix->model + offset, len);
	assert_ok(pmraid_persist(fix->vol, addr, len));
	model_check(fix, len, offset);
	model_write(fix, len / 2, offset + len / 4, 0);
	model_compare(fix, addr, len, offset);
}

static void check_window(struct fixture *fix, size_t len, uint64_t offset)
{
	uint8_t *addr = map(fix, len, offset, PMRAID_MAP_WRITE);

	check_both_ways(fix, addr, len, offset);
	assert_ok(pmraid_unmap(fix->vol, addr));
}

static void check_odd_windows(struct fixture *fix)
{
	check_window(fix, 1, 0);
	check_window(fix, 4097, fix->size - 4097);
	for (unsigned zone = 1; zone < volume_info(fix->vol).zone_count; zone++)
		check_window(fix, 70001, zone_info(fix->vol, zone).offset - 333);
	for (uint64_t edge = 2 * MIB; edge <= 8 * MIB; edge += 2 * MIB)
		check_window(fix, 70001, edge - 1 - rng_below(&fix->rng, 70000));
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);
}

static void check_whole_map(struct fixture *fix)
{
	uint8_t *addr = map(fix, fix->size, 0, PMRAID_MAP_WRITE);
	uint8_t *part = map(fix, 3 * MIB, 3 * MIB + 5, 0);

	/* Huge pages need addresses and offsets that agree modulo their size. */
	assert_int_equal((uintptr_t)addr % HUGE_PAGE_BYTES, 0);
	assert_int_equal((uintptr_t)part % HUGE_PAGE_BYTES, MIB + 5);
	for (uint64_t edge = 2 * MIB; edge + 5000 < fix->size; edge += 2 * MIB)
		check_both_ways(fix, addr + edge - 4999, 9999, edge - 4999);
	model_compare(fix, part, 3 * MIB, 3 * MIB + 5);
	assert_ok(pmraid_persist(fix->vol, addr + 1, 0));
	assert_ok(pmraid_unmap(fix->vol, addr));
	model_compare(fix, part, MIB, 3 * MIB + 5);
	assert_ok(pmraid_unmap(fix->vol, part));
}

static void maps_and_calls_see_the_same_bytes(void **state)
{
	struct fixture *fix = *state;

	fixture_use_devices(fix);
	fixture_create(fix);
	check_whole_map(fix);
	check_odd_windows(fix);
}

static void mirrors_map_read_only(void **state)
{
	struct fixture *fix = *state;

	fixture_use_devices(fix);
	fixture_create(fix);
	for (unsigned pass = 0; pass < 2; pass++) {
		uint8_t *addr = map(fix, fix->size - 7, 7, 0);

		model_run(fix, test_rounds(60));
		model_compare(fix, addr, 3 * MIB, 7);
		model_compare(fix, addr + fix->size - 7 - MIB, MIB, fix->size - MIB);
		/*
		 * Linux refuses to store there. glibc's getrandom() may not make the system call.
		 */
		assert_int_equal(syscall(SYS_getrandom, addr, 1, 0), -1);
		assert_ok(pmraid_unmap(fix->vol, addr));
		fixture_take_away(fix, 0);
	}
}

static void small_chunks_map_on_files(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_0, 3, 64 * KIB);
	check_odd_windows(fix);
}

static void a_chunk_below_the_device_alignment_does_not_map(void **state)
{
	struct fixture *fix = *state;
	void *addr;

	fix->shape = (struct shape){ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = MIB };
	fixture_use_devices(fix);
	if (!fix->on_devices)
		skip();
	fixture_create(fix);
	assert_refused(pmraid_map(fix->vol, &addr, 4 * MIB, 0, 0), ENOTSUP);
}

static void ordinary_files_map_and_persist(void **state)
{
	struct fixture *fix = *state;

	if (test_is_quick())
		skip();
	fixture_use_directory(fix, "/var/tmp");
	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	check_odd_windows(fix);
}

static void parity_does_not_map_for_stores(void **state)
{
	struct fixture *fix = *state;
	void *addr;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 2 * MIB);
	assert_refused(pmraid_map(fix->vol, &addr, 4096, 0, PMRAID_MAP_WRITE), ENOTSUP);
}

static void bad_maps_are_refused(void **state)
{
	struct fixture *fix = *state;
	uint8_t *addr;
	void *refused;

	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	assert_refused(pmraid_map(fix->vol, &refused, 2, fix->size - 1, 0), ERANGE);
	assert_refused(pmraid_map(fix->vol, &refused, SIZE_MAX, 2, 0), ERANGE);
	assert_refused(pmraid_map(fix->vol, &refused, 1, 0, PMRAID_WRITE_FRESH), EINVAL);
	addr = map(fix, 8192, 0, PMRAID_MAP_WRITE);
	assert_refused(pmraid_unmap(fix->vol, addr + 4096), EINVAL);
	assert_ok(pmraid_unmap(fix->vol, addr));
	assert_refused(pmraid_unmap(fix->vol, addr), EINVAL);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_refused(pmraid_map(fix->vol, &refused, 1, 0, PMRAID_MAP_WRITE), EROFS);
	model_compare(fix, map(fix, 100, 1, 0), 100, 1);
}

static void unmap_and_close_release_every_mapping(void **state)
{
	struct fixture *fix = *state;
	unsigned before;
	uint8_t *addr;

	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	before = count_mappings(fix->dir.text);
	addr = map(fix, fix->size - 2, 1, PMRAID_MAP_WRITE);
	assert_true(count_mappings(fix->dir.text) > before);
	assert_ok(pmraid_unmap(fix->vol, addr));
	assert_int_equal(count_mappings(fix->dir.text), before);
	map(fix, fix->size, 0, 0);
	map(fix, 1, 1, PMRAID_MAP_WRITE);
	fixture_close(fix);
	assert_int_equal(count_mappings(fix->dir.text), 0);
}

static unsigned long max_map_count(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
	char line[32] = "";

	if (!file)
		fail_test("cannot read vm.max_map_count");
	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	return strtoul(line, NULL, 10);
}

static void too_many_chunks_are_refused_and_nothing_leaks(void **state)
{
	const size_t chunks = 70000;
	struct fixture *fix = *state;
	unsigned ours;
	unsigned all;
	void *addr;

	if (test_is_quick() || max_map_count() >= chunks)
		skip();
	fixture_create_as(fix, PMRAID_LEVEL_0, 12, 4 * KIB);
	ours = count_mappings(fix->dir.text);
	all = count_mappings("");
	for (unsigned i = 0; i < 20; i++)
		assert_refused(pmraid_map(fix->vol, &addr, chunks * 4 * KIB, 0, 0), ENOMEM);
	assert_message_has("vm.max_map_count");
	assert_int_equal(count_mappings(fix->dir.text), ours);
	/* The allocator may have made a few mappings. */
	assert_true(count_mappings("") < all + 16);
	check_window(fix, MIB, 12345);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(small_chunks_map_on_files),
		FIXTURE_TEST(a_chunk_below_the_device_alignment_does_not_map),
		FIXTURE_TEST(ordinary_files_map_and_persist),
		FIXTURE_TEST(parity_does_not_map_for_stores),
		FIXTURE_TEST(bad_maps_are_refused),
		FIXTURE_TEST(unmap_and_close_release_every_mapping),
		FIXTURE_TEST(too_many_chunks_are_refused_and_nothing_leaks),
	};
	int failed = RUN_FOR_SHAPES(maps_and_calls_see_the_same_bytes, writable_shapes);

	failed += RUN_FOR_SHAPES(mirrors_map_read_only, mirror_shapes);
	return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
