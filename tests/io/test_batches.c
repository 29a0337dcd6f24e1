/* SPDX-License-Identifier: BSD-3-Clause */
/* The outcomes that the comment of pmraid_writev() states, on every level. */
#include <errno.h>
#include <string.h>

#include "injury.h"

#define ATOMIC PMRAID_WRITE_ATOMIC
#define EACH PMRAID_WRITE_ATOMIC_EACH
#define FRESH PMRAID_WRITE_FRESH

/* Extents that are at most this far apart in a batch may not overlap. */
#define NEAR ((size_t)128)
#define MOST_EXTENTS 1024
#define SOURCE_BYTES (8 * MIB)

static const struct shape shapes[] = { PLAIN_SHAPES, REDUNDANT_SHAPES, STRIP_SHAPES,
				       CHECKED(1, 2, 0), CHECKED(5, 4, 0) };
/* The flags that put no limit on the number of extents. */
static const unsigned unlimited[] = { 0, FRESH, EACH };
static const unsigned every_flag[] = {
	0, FRESH, EACH, EACH | FRESH, ATOMIC, ATOMIC | EACH, ATOMIC | EACH | FRESH
};

static struct pmraid_iov iov[MOST_EXTENTS];
static uint8_t source[SOURCE_BYTES];

/* Its bytes come from a random place, so neighbours in the volume are not neighbours in memory. */
static struct pmraid_iov extent_at(struct fixture *fix, uint64_t offset, size_t len)
{
	return (struct pmraid_iov){ offset, source + rng_below(&fix->rng, SOURCE_BYTES - len),
				    len };
}

/* Extents of 40 bytes that do not touch, in the part of the volume that starts out random. */
static void scatter(struct fixture *fix, size_t count)
{
	for (size_t i = 0; i < count; i++)
		iov[i] = extent_at(fix, i * 499, 40);
}

static struct pmraid_costs costs_since(struct pmraid_costs before)
{
	struct pmraid_costs now = { .sz = sizeof(now) };

	assert_ok(pmraid_get_thread_costs(&now));
	now.fences -= before.fences;
	now.stored_bytes -= before.stored_bytes;
	return now;
}

static struct pmraid_costs costs_now(void)
{
	return costs_since((struct pmraid_costs){ 0 });
}

/* Return: what the call cost. */
static struct pmraid_costs write_batch(struct fixture *fix, const struct pmraid_iov *extents,
				       size_t count, unsigned flags)
{
	struct pmraid_costs before = costs_now();

	assert_ok(pmraid_writev(fix->vol, extents, count, flags));
	for (size_t i = 0; i < count; i++)
		if (extents[i].len)
			memcpy(fix->model + extents[i].offset, extents[i].buf, extents[i].len);
	return costs_since(before);
}

static void assert_batch_refused(struct fixture *fix, size_t count, unsigned flags, int error)
{
	struct pmraid_costs before = costs_now();

	assert_refused(pmraid_writev(fix->vol, iov, count, flags), error);
	assert_int_equal(costs_since(before).stored_bytes, 0);
	model_check(fix, FILLED_BYTES, 0);
}

static void an_empty_batch_stores_nothing(void **state)
{
	struct fixture *fix = *state;
	const struct pmraid_iov empty[] = { { 0, NULL, 0 }, { 0, source, 0 }, { 77, NULL, 0 } };
	struct pmraid_costs before;

	/* Not even the epoch of a handle's first write. */
	fixture_create(fix);
	fixture_open(fix, 0);
	before = costs_now();
	for (size_t i = 0; i < COUNT_OF(every_flag); i++) {
		write_batch(fix, NULL, 0, every_flag[i]);
		write_batch(fix, &(struct pmraid_iov){ UINT64_MAX, NULL, 1 }, 0, every_flag[i]);
		write_batch(fix, empty, COUNT_OF(empty), every_flag[i]);
	}
	assert_int_equal(costs_since(before).stored_bytes, 0);
	assert_int_equal(costs_since(before).fences, 0);
}

static void empty_extents_are_passed_over(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (size_t i = 0; i < COUNT_OF(every_flag); i++) {
		/* First, between neighbours, inside another extent, and last. */
		iov[0] = (struct pmraid_iov){ fix->size, NULL, 0 };
		iov[1] = extent_at(fix, 1001, 100);
		iov[2] = (struct pmraid_iov){ 1101, NULL, 0 };
		iov[3] = extent_at(fix, 1101, 5000);
		iov[4] = extent_at(fix, 1050, 0);
		iov[5] = extent_at(fix, 6101, 3);
		iov[6] = iov[0];
		write_batch(fix, iov, 7, every_flag[i]);
		model_check(fix, 8 * KIB, 0);

		iov[1] = extent_at(fix, 1001, 100);
		iov[6].offset++;
		assert_batch_refused(fix, 7, every_flag[i], ERANGE);
	}
	assert_whole(fix);
}

static void extents_that_overlap_nearby_are_refused(void **state)
{
	static const size_t distances[] = { 1, 2, NEAR - 1, NEAR };
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (size_t i = 0; i < COUNT_OF(distances) * COUNT_OF(unlimited); i++) {
		size_t first = 200, second = first + distances[i / COUNT_OF(unlimited)];
		unsigned flags = unlimited[i % COUNT_OF(unlimited)];
		/* By the last byte, by the first, and wholly. */
		const uint64_t offsets[] = { first * 499 + 39, first * 499 - 39, first * 499 };

		scatter(fix, 400);
		for (size_t j = 0; j < COUNT_OF(offsets); j++) {
			iov[second].offset = offsets[j];
			assert_batch_refused(fix, 400, flags, EINVAL);
		}
		iov[second].offset = offsets[0] + 1;
		write_batch(fix, iov, 400, flags);
	}
	scatter(fix, NEAR);
	iov[NEAR - 1].offset = 39;
	assert_batch_refused(fix, NEAR, ATOMIC, EINVAL);
}

static bool has_a_near_overlap(size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = i + 1; j < count && j <= i + NEAR; j++)
			if (iov[i].len && iov[j].len &&
			    iov[i].offset < iov[j].offset + iov[j].len &&
			    iov[j].offset < iov[i].offset + iov[i].len)
				return true;
	return false;
}

/* The library rules out most pairs without comparing them, in ways that depend on the batch. */
static void overlaps_are_found_as_by_comparing_every_pair(void **state)
{
	struct fixture *fix = *state;
	unsigned refused = 0;

	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	for (unsigned turn = 0; turn < 4000; turn++) {
		size_t count = 2 + rng_below(&fix->rng, turn % 2 ? 40 : 3 * NEAR);
		size_t longest = (size_t)1 << rng_below(&fix->rng, 9);
		uint64_t area = (count < NEAR ? count : NEAR) * count * longest / 2 + 1;
		bool overlaps;

		for (size_t i = 0; i < count; i++)
			iov[i] = extent_at(fix, rng_below(&fix->rng, area),
					   rng_below(&fix->rng, longest + 1));
		overlaps = has_a_near_overlap(count);
		refused += overlaps;
		assert_int_equal(pmraid_writev(fix->vol, iov, count, 0), overlaps ? -EINVAL : 0);
	}
	assert_in_range(refused, 500, 3500);
}

/* Four passes over one area, each cut differently. With `joined`, each is one run of neighbours. */
static size_t overlay_passes(struct fixture *fix, size_t pitch, bool joined)
{
	size_t count = 0;

	for (unsigned pass = 0; pass < 4; pass++) {
		uint64_t at = rng_below(&fix->rng, pitch);

		for (size_t i = 1; i <= NEAR + 4; i++) {
			uint64_t end = i * pitch + rng_below(&fix->rng, pitch);

			iov[count++] = extent_at(fix, at, end - at - !joined);
			at = end;
		}
	}
	return count;
}

static void the_later_of_two_far_extents_wins(void **state)
{
	static const size_t pitches[] = { 13, 700, 3800 };
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (size_t i = 0; i < 2 * COUNT_OF(pitches) * COUNT_OF(unlimited); i++) {
		size_t count = overlay_passes(fix, pitches[i / 2 % COUNT_OF(pitches)], i % 2);

		write_batch(fix, iov, count, unlimited[i / 2 / COUNT_OF(pitches)]);
		model_check(fix, FILLED_BYTES, 0);
	}
	assert_whole(fix);
}

/* Empty extents count towards the distance, so the two may have no other write between them. */
static void the_later_wins_across_empty_extents(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	memset(iov, 0, sizeof(iov));
	for (unsigned round = 0; round < test_rounds(60); round++) {
		for (size_t i = 0; i < MOST_EXTENTS; i += NEAR + 1) {
			size_t before = rng_below(&fix->rng, 64 * KIB >> round % 12);
			size_t after = rng_below(&fix->rng, 64 * KIB >> round % 12);

			iov[i] = extent_at(fix, 96 * KIB - before, before + 1 + after);
		}
		write_batch(fix, iov, MOST_EXTENTS, unlimited[round / 12 % COUNT_OF(unlimited)]);
		model_check(fix, 192 * KIB, 0);
	}
	assert_whole(fix);
}

static void a_bad_extent_in_the_middle_writes_nothing(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (size_t i = 0; i < COUNT_OF(every_flag); i++) {
		/* With ATOMIC_EACH, two lanes' worth of good extents come first. */
		size_t count = every_flag[i] & ATOMIC ? NEAR : 5 * NEAR;
		struct pmraid_iov *bad = &iov[count / 2];

		scatter(fix, count);
		*bad = extent_at(fix, fix->size - 39, 40);
		assert_batch_refused(fix, count, every_flag[i], ERANGE);
		assert_message_has(count == NEAR ? "extent 64," : "extent 320,");
		*bad = extent_at(fix, UINT64_MAX - 7, 40);
		assert_batch_refused(fix, count, every_flag[i], ERANGE);
		*bad = (struct pmraid_iov){ MIB, source, SIZE_MAX };
		assert_batch_refused(fix, count, every_flag[i], ERANGE);
		*bad = (struct pmraid_iov){ MIB, NULL, 1 };
		assert_batch_refused(fix, count, every_flag[i], EINVAL);
		assert_message_has(count == NEAR ? "extent 64 " : "extent 320 ");
		*bad = extent_at(fix, MIB, volume_info(fix->vol).atomic_max_bytes + 1);
		if (every_flag[i] & (ATOMIC | EACH))
			assert_batch_refused(fix, count, every_flag[i], E2BIG);
	}
	assert_refused(pmraid_writev(fix->vol, NULL, 1, 0), EINVAL);
	assert_message_has("array");
}

/* Runs of neighbours, of which some cross rows, with a byte left alone after each run. */
static void a_million_extents_are_written(void **state)
{
	struct fixture *fix = *state;
	size_t count = test_is_quick() ? 50000 : 1000000;
	struct pmraid_iov *many = must_alloc(count * sizeof(*many));
	uint64_t at = 0;

	start_volume(fix, 0);
	for (unsigned flags = 0; flags <= EACH; flags += EACH) {
		at = 0;
		for (size_t i = 0; i < count; i++) {
			many[i] = extent_at(fix, at, 1 + rng_below(&fix->rng, 8));
			at += many[i].len + !rng_below(&fix->rng, 16);
		}
		write_batch(fix, many, count, flags);
		model_check(fix, at + 1, 0);
	}
	free(many);
	assert_whole(fix);
}

static void atomic_each_limits_an_extent_and_not_the_batch(void **state)
{
	struct fixture *fix = *state;
	size_t most_bytes, most_extents;

	start_volume(fix, 0);
	most_bytes = volume_info(fix->vol).atomic_max_bytes;
	most_extents = volume_info(fix->vol).atomic_max_extents;
	for (unsigned fresh = 0; fresh <= FRESH; fresh += FRESH) {
		iov[0] = extent_at(fix, 3, 1);
		iov[1] = extent_at(fix, 4, most_bytes);
		iov[2] = extent_at(fix, 4 + most_bytes, most_bytes - 1);
		iov[3] = extent_at(fix, 3 + 2 * most_bytes, 2);
		assert_batch_refused(fix, 2, ATOMIC | EACH | fresh, E2BIG);
		write_batch(fix, iov, 4, EACH | fresh);
		model_check(fix, 3 * most_bytes, 0);

		scatter(fix, most_extents + 1);
		assert_batch_refused(fix, most_extents + 1, ATOMIC | EACH | fresh, E2BIG);
		write_batch(fix, iov, most_extents, ATOMIC | EACH | fresh);
		model_check(fix, FILLED_BYTES, 0);
		scatter(fix, most_extents + 1);
		write_batch(fix, iov, most_extents + 1, EACH | fresh);
		model_check(fix, FILLED_BYTES, 0);
	}
	assert_whole(fix);
}

/* The same costs show that the write went through a lane. */
static void atomic_each_on_one_extent_is_atomic(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_costs before, costs[2];
	size_t most;

	start_volume(fix, 0);
	most = volume_info(fix->vol).atomic_max_bytes;
	for (size_t i = 0; i < COUNT_OF(costs); i++) {
		before = costs_now();
		model_write(fix, most, 5, i ? EACH : ATOMIC);
		model_check(fix, 2 * most, 0);
		memset(fix->model + 9, 0, most);
		assert_ok(pmraid_zero(fix->vol, most, 9, i ? EACH : ATOMIC));
		model_check(fix, 2 * most, 0);
		costs[i] = costs_since(before);
		/* Leaves the log as start_volume() did, since a mirror skips an intent that stands.
		 */
		model_write(fix, FILLED_BYTES, 0, 0);
		model_write(fix, FILLED_BYTES, fix->size - FILLED_BYTES, 0);
	}
	assert_int_equal(costs[1].fences, costs[0].fences);
	assert_int_equal(costs[1].stored_bytes, costs[0].stored_bytes);
	assert_refused(pmraid_write(fix->vol, source, most + 1, 0, EACH), E2BIG);
	assert_refused(pmraid_zero(fix->vol, most + 1, 0, EACH), E2BIG);
	assert_whole(fix);
}

/* One write takes a fence for its log, if its level has one, and a fence for its data. */
static void sixteen_extents_take_the_fences_of_one(void **state)
{
	struct fixture *fix = *state;
	uint64_t row;

	start_volume(fix, 0);
	row = zone_info(fix->vol, 0).row_bytes ? zone_info(fix->vol, 0).row_bytes : 64 * KIB;
	for (unsigned flags = 0; flags <= FRESH; flags += FRESH) {
		for (size_t i = 0; i < 16; i++)
			iov[i] = extent_at(fix, (flags ? 32 : 16) * row + i * 7 % 16 * row + 512,
					   256);
		assert_int_equal(write_batch(fix, iov, 16, flags).fences,
				 volume_info(fix->vol).tolerates ? 2 : 1);
	}
	model_check(fix, 48 * row, 0);
}

static void neighbours_cost_as_much_as_one_write(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (unsigned flags = 0; flags <= FRESH; flags += FRESH) {
		struct pmraid_iov whole = extent_at(fix, 1003, (size_t)32 * 300);
		struct pmraid_costs one, joined;

		/* The first write to a mirror's row also logs an intent, which the others find. */
		write_batch(fix, &whole, 1, flags);
		one = write_batch(fix, &whole, 1, flags);
		for (size_t i = 0; i < 32; i++)
			iov[i] = extent_at(fix, whole.offset + i * 300, 300);
		joined = write_batch(fix, iov, 32, flags);
		assert_int_equal(joined.fences, one.fences);
		assert_int_equal(joined.stored_bytes, one.stored_bytes);
		model_check(fix, 16 * KIB, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(overlaps_are_found_as_by_comparing_every_pair),
	};
	struct rng rng = rng_stream(0);

	sigbus_setup();
	rng_fill(&rng, source, sizeof(source));
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(an_empty_batch_stores_nothing, shapes) +
	       RUN_FOR_SHAPES(empty_extents_are_passed_over, shapes) +
	       RUN_FOR_SHAPES(extents_that_overlap_nearby_are_refused, shapes) +
	       RUN_FOR_SHAPES(the_later_of_two_far_extents_wins, shapes) +
	       RUN_FOR_SHAPES(the_later_wins_across_empty_extents, shapes) +
	       RUN_FOR_SHAPES(a_bad_extent_in_the_middle_writes_nothing, shapes) +
	       RUN_FOR_SHAPES(a_million_extents_are_written, shapes) +
	       RUN_FOR_SHAPES(atomic_each_limits_an_extent_and_not_the_batch, shapes) +
	       RUN_FOR_SHAPES(sixteen_extents_take_the_fences_of_one, shapes) +
	       RUN_FOR_SHAPES(neighbours_cost_as_much_as_one_write, shapes) +
	       RUN_FOR_SHAPES(atomic_each_on_one_extent_is_atomic, shapes);
}
