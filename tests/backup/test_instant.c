/* SPDX-License-Identifier: BSD-3-Clause */
/* An image shows one instant, on every level. */
#include "injury.h"
#include "writers.h"

static const struct shape every[] = { PLAIN_SHAPES, REDUNDANT_SHAPES, STRIP_SHAPE, CHECKED_SHAPES };
static const struct shape redundant[] = { UNSTRIPED(1, 2), STRIPED(6, 5), CHECKED(5, 4, 4 * KIB) };

static void writers_are_caught_at_one_instant(void **state)
{
	struct fixture *fix = *state;
	bool as_tool = rng_below(&fix->rng, 2);

	fixture_create(fix);
	for (unsigned round = 0; round < (test_is_long() ? 10 : 1); round++)
		assert_one_instant(&(struct attempt){ .fix = fix, .as_tool = as_tool ^ round % 2 });
}

static void so_they_are_on_a_degraded_volume(void **state)
{
	struct fixture *fix = *state;

	fixture_create(fix);
	assert_ok(pmraid_fail(fix->vol, (unsigned)rng_below(&fix->rng, fix->shape.members)));
	assert_one_instant(&(struct attempt){ .fix = fix, .as_tool = true });
}

/* Each of these goes to bytes that have been copied, and that nothing else writes. */
static bool write_behind(struct attempt *attempt)
{
	struct fixture *fix = attempt->fix;

	model_write(fix, 1, 0, 0);
	model_write(fix, 2, MIB + 4095, 0);
	model_write(fix, 4 * KIB, 2 * MIB, PMRAID_WRITE_ATOMIC);
	model_write(fix, 70 * KIB, 3 * MIB + 1, PMRAID_WRITE_ATOMIC_EACH);
	model_write(fix, 300 * KIB, 4 * MIB - 1, PMRAID_WRITE_FRESH);
	return false;
}

static void only_what_was_written_is_copied_again(void **state)
{
	struct attempt attempt = { .fix = *state, .midway = write_behind };

	start_volume(attempt.fix, 0);
	assert_ok(try_backup(&attempt));
	assert_int_equal(attempt.report.copied_bytes - attempt.fix->size,
			 (4 + 8 + 4 + 72 + 304) * KIB);
	assert_int_equal(attempt.report.slowed_ns, 0);
	assert_image_is_model(&attempt);
}

int main(void)
{
	static const struct shape paths[] = { STRIPED(0, 2), UNSTRIPED(1, 2), STRIP_SHAPE };
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(writers_are_caught_at_one_instant, every);
	failed += RUN_FOR_SHAPES(so_they_are_on_a_degraded_volume, redundant);
	failed += RUN_FOR_SHAPES(only_what_was_written_is_copied_again, paths);
	return failed != 0;
}
