/* SPDX-License-Identifier: BSD-3-Clause */
/* Joining ranges so that they fit a list. */
#include "check.h"
#include "rescue/doubt.h"
#include "rng.h"

#define SPACE (UINT64_C(1) << 20)

static void only_the_narrowest_gaps_are_closed(void **state)
{
	struct doubt *doubt = must_alloc(sizeof(*doubt));
	struct ranges *list = must_alloc(sizeof(*list));
	static const struct range ranges[] = { { 100, 110 }, { 0, 10 },	 { 12, 20 },
					       { 50, 60 },   { 22, 30 }, { 55, 58 } };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		doubt_add(doubt, ranges[i]);
	doubt_list(doubt, 5, list);
	assert_int_equal(list->count, 5);
	assert_false(doubt->joined);
	doubt_list(doubt, 4, list);
	assert_int_equal(list->count, 4);
	assert_int_equal(ranges_bytes(list), 48);
	assert_true(doubt->joined);
	doubt_list(doubt, 2, list);
	assert_int_equal(list->at[0].end, 60);
	assert_int_equal(list->at[1].start, 100);
	free(doubt);
	free(list);
}

static void no_byte_is_dropped_however_many_ranges_come(void **state)
{
	struct doubt *doubt = must_alloc(sizeof(*doubt));
	struct ranges *list = must_alloc(sizeof(*list));
	struct rng rng = rng_stream(0);
	struct rng again = rng;

	(void)state;
	for (size_t i = 0; i < 3 * DOUBT_ROOM; i++) {
		uint64_t start = 4 * rng_below(&rng, SPACE);

		doubt_add(doubt, (struct range){ start, start + 2 });
	}
	doubt_list(doubt, MAX_RANGES, list);
	assert_int_equal(list->count, MAX_RANGES);
	for (unsigned i = 1; i < list->count; i++)
		assert_true(list->at[i].start > list->at[i - 1].end);
	for (size_t i = 0; i < 3 * DOUBT_ROOM; i++) {
		uint64_t start = 4 * rng_below(&again, SPACE);
		const struct range *range = ranges_next(list, start);

		assert_non_null(range);
		assert_true(range->start <= start && range->end >= start + 2);
	}
	free(doubt);
	free(list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_narrowest_gaps_are_closed),
		cmocka_unit_test(no_byte_is_dropped_however_many_ranges_come),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
