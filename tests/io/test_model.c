/* SPDX-License-Identifier: BSD-3-Clause */
/* Whatever is done to a volume, it holds what a plain array would. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 1 },
	{ .level = PMRAID_LEVEL_0, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_0, .members = 3, .chunk_bytes = 4 * KIB, .unequal = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 1 },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 4, .unequal = true },
	{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_1, .members = 5, .unequal = true },
	{ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_5, .members = 4, .chunk_bytes = 4 * KIB, .unequal = true },
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 256 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 4, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 7, .chunk_bytes = 8 * KIB, .unequal = true },
	{ .level = PMRAID_LEVEL_6, .members = 64, .chunk_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4 },
	{ .level = PMRAID_LEVEL_10, .members = 6, .chunk_bytes = 4 * KIB, .unequal = true },
	{ .level = PMRAID_LEVEL_4, .members = 3, .page_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 4, .page_bytes = 4 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_6,
	  .members = 7,
	  .chunk_bytes = 8 * KIB,
	  .page_bytes = 512,
	  .unequal = true },
	{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true, .quick = true },
	{ .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = 16 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5,
	  .members = 3,
	  .chunk_bytes = 256 * KIB,
	  .checksums = true,
	  .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 7, .chunk_bytes = 8 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_4, .members = 4, .page_bytes = 64 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5,
	  .members = 4,
	  .page_bytes = 4 * KIB,
	  .checksums = true,
	  .quick = true },
	{ .level = PMRAID_LEVEL_6,
	  .members = 7,
	  .chunk_bytes = 8 * KIB,
	  .page_bytes = 512,
	  .checksums = true },
};

static const struct shape long_shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 64, .chunk_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 64, .unequal = true },
	{ .level = PMRAID_LEVEL_1, .members = 17 },
	{ .level = PMRAID_LEVEL_4, .members = 9, .chunk_bytes = 2 * MIB },
	{ .level = PMRAID_LEVEL_5, .members = 33, .chunk_bytes = 8 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 128 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 16, .chunk_bytes = 128 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 9, .chunk_bytes = 2 * MIB, .page_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 64, .chunk_bytes = 4 * KIB, .page_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 17, .checksums = true },
	{ .level = PMRAID_LEVEL_6, .members = 64, .chunk_bytes = 4 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5, .members = 33, .chunk_bytes = 64 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_6,
	  .members = 64,
	  .chunk_bytes = 4 * KIB,
	  .page_bytes = 4 * KIB,
	  .checksums = true },
	{ .level = PMRAID_LEVEL_5,
	  .members = 9,
	  .chunk_bytes = 2 * MIB,
	  .page_bytes = 16 * KIB,
	  .checksums = true },
};

static const struct shape redundant_shapes[] = {
	{ .level = PMRAID_LEVEL_1, .members = 3 },
	{ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = 32 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 4, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 16 * KIB, .page_bytes = 8 * KIB },
};

/* Between them, these shapes use every vector loop. */
static const struct shape kernel_shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 3 },
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 8 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 5, .chunk_bytes = 16 * KIB, .page_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 8 * KIB, .page_bytes = 2 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 8 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5,
	  .members = 5,
	  .chunk_bytes = 16 * KIB,
	  .page_bytes = 4 * KIB,
	  .checksums = true },
};

/* Runs I/O, and loses random members one by one until the level can spare no more. */
static void run_while_losing_members(struct fixture *fix, unsigned operations)
{
	unsigned members = fix->shape.members;
	unsigned first = (unsigned)rng_below(&fix->rng, members);

	model_run(fix, operations);
	fixture_open(fix, 0);
	model_check_windows(fix);
	model_check_redundancy(fix);
	for (unsigned i = 0; i < members; i++) {
		unsigned slot = (first + i) % members;

		if (!shape_survives(&fix->shape, fix->away | SLOT(slot)))
			continue;
		fixture_take_away(fix, slot);
		model_run(fix, operations / 2);
		model_check_windows(fix);
	}
	/* The writes recorded the losses, so no flag is needed. */
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);
}

static void random_io_matches_the_model(void **state)
{
	struct fixture *fix = *state;

	fixture_use_devices(fix);
	fixture_create(fix);
	model_check_windows(fix);
	run_while_losing_members(fix, test_rounds(300));
}

static void any_member_may_be_lost_between_writes(void **state)
{
	struct fixture *fix = *state;

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		fixture_create(fix);
		model_run(fix, test_rounds(60));
		fixture_take_away(fix, slot);
		model_run(fix, test_rounds(120));
		model_check_windows(fix);
		model_check_redundancy(fix);
	}
}

static void every_kernel_matches_the_model(void **state)
{
	static const char *const kernels[] = { "portable",  "sse2",   "avx2",
					       "avx2-gfni", "avx512", "avx512-gfni" };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(kernels); i++) {
		int result;

		assert_sys(setenv("PMRAID_KERNEL", kernels[i], 1));
		result = fixture_try_create(fix, 0);
		if (result == -EINVAL && i > 0) {
			print_message("skipped: %s\n", pmraid_errormsg());
			continue;
		}
		assert_ok(result);
		assert_string_equal(volume_info(fix->vol).kernel, kernels[i]);
		run_while_losing_members(fix, test_rounds(120));
	}
}

static void ordinary_files_match_the_model(void **state)
{
	struct fixture *fix = *state;

	fixture_use_directory(fix, "/var/tmp");
	fixture_create(fix);
	run_while_losing_members(fix, test_rounds(12));
}

static void ragged_io_across_chunk_edges_matches_the_model(void **state)
{
	static const size_t lengths[] = { 0, 1, 63, 257, 4097 };
	static const unsigned flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	struct fixture *fix = *state;
	uint64_t chunk = fix->shape.chunk_bytes ? fix->shape.chunk_bytes : 64 * KIB;

	fixture_create(fix);
	model_write(fix, 8 * chunk, 0, 0);
	for (uint64_t edge = chunk; edge < 8 * chunk; edge += chunk) {
		for (size_t i = 0; i < COUNT_OF(lengths) * COUNT_OF(flags); i++) {
			size_t len = lengths[i / COUNT_OF(flags)];
			const uint64_t before[] = { 0, 1, len / 2, len };

			for (size_t j = 0; j < COUNT_OF(before); j++) {
				model_write(fix, len, edge - before[j], flags[i % COUNT_OF(flags)]);
				model_check(fix, 2 * chunk, edge - chunk);
			}
		}
	}
	model_check_redundancy(fix);
}

static void one_call_covers_the_whole_volume(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	model_write(fix, fix->size, 0, 0);
	memset(fix->model + 1, 0, fix->size / 2);
	assert_ok(pmraid_zero(fix->vol, fix->size / 2, 1, 0));
	fixture_take_away(fix, 1);
	model_check(fix, fix->size, 0);
}

static void bad_io_is_refused_with_nothing_written(void **state)
{
	struct fixture *fix = *state;
	uint8_t buf[16] = "not to be stored";
	struct pmraid_iov iov[2] = { { 0, buf, sizeof(buf) }, { 0, buf, sizeof(buf) } };

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	iov[1].offset = fix->size - 15;
	assert_refused(pmraid_writev(fix->vol, iov, 2, 0), ERANGE);
	assert_refused(pmraid_writev(fix->vol, iov, 2, PMRAID_WRITE_ATOMIC), ERANGE);
	assert_refused(pmraid_write(fix->vol, buf, 16, fix->size - 15, 0), ERANGE);
	assert_refused(pmraid_write(fix->vol, buf, 16, UINT64_MAX - 7, 0), ERANGE);
	assert_refused(pmraid_zero(fix->vol, SIZE_MAX, 1, 0), ERANGE);
	assert_refused(pmraid_read(fix->vol, buf, 1, fix->size), ERANGE);
	assert_refused(pmraid_read(fix->vol, buf, 16, UINT64_MAX - 7), ERANGE);
	assert_refused(pmraid_read(fix->vol, buf, 0, fix->size + 1), ERANGE);
	assert_refused(pmraid_write(fix->vol, buf, 16, 0, PMRAID_MAP_WRITE), EINVAL);
	assert_refused(pmraid_writev(fix->vol, iov, 1, 1U << 31), EINVAL);
	assert_refused(pmraid_zero(fix->vol, 16, 0, PMRAID_CREATE_FORCE), EINVAL);
	assert_ok(pmraid_read(fix->vol, buf, 0, fix->size));
	assert_ok(pmraid_write(fix->vol, buf, 0, fix->size, 0));
	assert_ok(pmraid_writev(fix->vol, NULL, 0, PMRAID_WRITE_ATOMIC));

	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_refused(pmraid_write(fix->vol, buf, 16, 0, 0), EROFS);
	assert_refused(pmraid_writev(fix->vol, iov, 1, PMRAID_WRITE_ATOMIC), EROFS);
	assert_refused(pmraid_zero(fix->vol, 16, 0, 0), EROFS);
	model_check_windows(fix);
}

static void atomic_limits_are_exact(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_info info;
	struct pmraid_iov *iov;
	uint8_t *bytes;
	size_t share;

	fixture_create(fix);
	info = volume_info(fix->vol);
	assert_true(info.atomic_max_extents >= 64 && info.atomic_max_bytes >= 256 * KIB);
	share = info.atomic_max_bytes / info.atomic_max_extents;
	iov = must_alloc((info.atomic_max_extents + 1) * sizeof(*iov));
	bytes = must_alloc(info.atomic_max_bytes + 1);
	rng_fill(&fix->rng, bytes, info.atomic_max_bytes + 1);
	for (size_t i = 0; i <= info.atomic_max_extents; i++)
		iov[i] = (struct pmraid_iov){ 1 + i * (share + 3), bytes + i, 1 };
	assert_refused(
		pmraid_writev(fix->vol, iov, info.atomic_max_extents + 1, PMRAID_WRITE_ATOMIC),
		E2BIG);
	assert_refused(
		pmraid_write(fix->vol, bytes, info.atomic_max_bytes + 1, 0, PMRAID_WRITE_ATOMIC),
		E2BIG);
	model_check(fix, 2 * info.atomic_max_bytes, 0);

	for (size_t i = 0; i < info.atomic_max_extents; i++) {
		iov[i].len = share;
		memcpy(fix->model + iov[i].offset, iov[i].buf, share);
	}
	assert_ok(pmraid_writev(fix->vol, iov, info.atomic_max_extents, PMRAID_WRITE_ATOMIC));
	model_check(fix, 2 * info.atomic_max_bytes, 0);
	model_write(fix, info.atomic_max_bytes, 5, PMRAID_WRITE_ATOMIC);
	model_check(fix, 2 * info.atomic_max_bytes, 0);
	free(bytes);
	free(iov);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(one_call_covers_the_whole_volume),
		FIXTURE_TEST(bad_io_is_refused_with_nothing_written),
	};
	int failed = RUN_FOR_SHAPES(random_io_matches_the_model, shapes);

	if (test_is_quick())
		return failed;
	if (test_is_long())
		failed += RUN_FOR_SHAPES(random_io_matches_the_model, long_shapes);
	failed += cmocka_run_group_tests(tests, NULL, NULL);
	failed += RUN_FOR_SHAPES(any_member_may_be_lost_between_writes, redundant_shapes);
	failed += RUN_FOR_SHAPES(ragged_io_across_chunk_edges_matches_the_model, kernel_shapes);
	failed += RUN_FOR_SHAPES(atomic_limits_are_exact, kernel_shapes);
	failed += RUN_FOR_SHAPES(ordinary_files_match_the_model, kernel_shapes);
	/* This test sets an environment variable, so it comes last. */
	failed += RUN_FOR_SHAPES(every_kernel_matches_the_model, kernel_shapes);
	return failed;
}
