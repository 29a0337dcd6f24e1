// SPDX-License-Identifier: BSD-3-Clause
/*
 * The slices of atomic=blocks, against what the library promises of each. A kill seldom lands in
 * the short write at a ragged end, so the tests in a real server cannot show that it is atomic.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "blocks.h"

#define KIB UINT64_C(1024)
#define ATOMIC_MAX_BYTES (256 * KIB)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

static void check_request(uint64_t page, uint64_t offset, uint64_t end)
{
	const struct pmraid_info info = { .atomic_max_bytes = ATOMIC_MAX_BYTES,
					  .page_bytes = page };
	bool pages_hold_blocks = page >= BLOCK_BYTES;
	uint64_t most_slices = pages_hold_blocks ? 3 : (end - offset) / ATOMIC_MAX_BYTES + 2;

	while (offset < end) {
		struct slice slice = blocks_first_slice(&info, offset, end - offset);
		uint64_t next = offset + slice.len;

		assert_true(most_slices--);
		assert_in_range(slice.len, 1, end - offset);
		assert_true(next == end || next % BLOCK_BYTES == 0);
		if (slice.flags) {
			assert_int_equal(slice.flags, PMRAID_WRITE_ATOMIC);
			assert_true(slice.len <= ATOMIC_MAX_BYTES);
			/* No whole page pays for the log. */
			assert_false(pages_hold_blocks && (offset + page - 1) / page < next / page);
		} else {
			assert_true(pages_hold_blocks && offset % page == 0 && next % page == 0);
		}
		offset = next;
	}
}

static void no_slice_can_tear_a_block(void **state)
{
	static const uint64_t pages[] = { 0, 512, 2 * KIB, 4 * KIB, 8 * KIB, 64 * KIB };
	static const uint64_t edges[] = {
		1,	   512,	      4 * KIB,	 8 * KIB,   12 * KIB, 64 * KIB,	  128 * KIB,
		256 * KIB, 260 * KIB, 512 * KIB, 999 * KIB, 5000000,  UINT32_MAX, UINT64_C(1) << 32
	};
	uint64_t points[3 * ARRAY_SIZE(edges)];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		points[i] = edges[i / 3] + i % 3 - 1;
	for (size_t page = 0; page < ARRAY_SIZE(pages); page++)
		for (size_t from = 0; from < ARRAY_SIZE(points); from++)
			for (size_t to = from + 1; to < ARRAY_SIZE(points); to++)
				if (points[from] < points[to])
					check_request(pages[page], points[from], points[to]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_slice_can_tear_a_block) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
