/* SPDX-License-Identifier: BSD-3-Clause */
/* The bitmap of what is written, and the slowing of writers, at sizes that no test volume has. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "backup/pace.h"
#include "check.h"
#include "rng.h"

#define TIB (1024 * GIB)

static uint64_t take_all(struct changes *changes)
{
	struct range run = { 0, 0 };
	uint64_t bytes = 0;

	do {
		run = changes_take(changes, run.end, TIB);
		bytes += run.end - run.start;
	} while (!range_is_empty(run));
	return bytes;
}

static void any_size_fits_and_no_byte_is_missed(void **state)
{
	static const uint64_t sizes[] = { 512, 64 * GIB, 64 * GIB + 512, 10 * TIB + 4608,
					  1024 * TIB };
	struct changes changes = { 0 };
	struct rng rng = rng_stream(0);

	(void)state;
	assert_int_equal(changes_shift(64 * GIB), 12);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		uint64_t size = sizes[i], region = bit(changes_shift(size));
		struct pmraid_iov write = { rng_below(&rng, size), NULL, 1 + rng_below(&rng, GIB) };
		uint64_t end = min64(round_up(write.offset + write.len, region), size);

		assert_ok(changes_start(&changes, size));
		assert_true(changes.used_words * sizeof(uint64_t) <= 2 * MIB);
		assert_int_equal(take_all(&changes), size);
		assert_true(changes_note(&changes, &write, 1) > 0);
		assert_int_equal(changes_note(&changes, &write, 1), 0);
		assert_int_equal(changes_take(&changes, 0, 1).start,
				 round_down(write.offset, region));
		assert_int_equal(take_all(&changes),
				 end - min64(end, round_down(write.offset, region) + region));
		assert_int_equal(changes.count, 0);
		changes_stop(&changes);
		assert_int_equal(changes_note(&changes, &write, 1), 0);
	}
	free((void *)changes.words);
}

static void bits_that_a_smaller_volume_left_are_dropped(void **state)
{
	struct changes changes = { 0 };

	(void)state;
	assert_ok(changes_start(&changes, 64 * GIB));
	changes_stop(&changes);
	assert_ok(changes_start(&changes, 65 * GIB));
	assert_int_equal(take_all(&changes), 65 * GIB);
	assert_true(range_is_empty(changes_take(&changes, 0, TIB)));
	assert_int_equal(changes.count, 0);
	free((void *)changes.words);
}

struct slowed {
	struct changes changes;
	struct grace grace;
	atomic_bool returned;
};

static void *write_much(void *arg)
{
	struct slowed *slowed = arg;

	changes_note_and_leave(&slowed->changes, &slowed->grace, 0,
			       &(struct pmraid_iov){ .len = GIB }, 1);
	slowed->returned = true;
	return NULL;
}

/* The writer would wait for hours, so only what `release` does can end that. */
static void assert_released_by(void (*release)(struct slowed *slowed))
{
	struct slowed *slowed = must_alloc(sizeof(*slowed));
	pthread_t thread;

	assert_ok(changes_start(&slowed->changes, GIB));
	take_all(&slowed->changes);
	slowed->changes.wait_ns_per_region = 1000000000;
	slowed->changes.slow_until_ns = UINT64_MAX;
	assert_int_equal(pthread_create(&thread, NULL, write_much, slowed), 0);
	while (!slowed->changes.count)
		usleep(200);
	usleep(20000);
	assert_false(slowed->returned);
	release(slowed);
	assert_int_equal(pthread_join(thread, NULL), 0);
	free((void *)slowed->changes.words);
	free(slowed);
}

static void catching_up(struct slowed *slowed)
{
	take_all(&slowed->changes);
}

static void ending(struct slowed *slowed)
{
	changes_stop(&slowed->changes);
}

static void hanging_after_a_step(struct slowed *slowed)
{
	struct pace pace;

	pace_init(&pace, &slowed->changes, GIB);
	assert_ok(pace_end_pass(&pace, GIB));
	pace_copied(&pace, 0);
}

static void a_slowed_writer_goes_on_when_the_backup_catches_up_ends_or_hangs(void **state)
{
	(void)state;
	assert_released_by(catching_up);
	assert_released_by(ending);
	assert_released_by(hanging_after_a_step);
}

static void writers_are_slowed_only_if_passes_do_not_shrink(void **state)
{
	struct changes changes = { .count = GIB / (4 * KIB) };
	struct pace pace;
	int rc = 0;

	(void)state;
	pace_init(&pace, &changes, 8 * GIB);
	for (uint64_t left = 4 * GIB; left >= GIB; left /= 2) {
		pace_copied(&pace, 2 * left);
		assert_ok(pace_end_pass(&pace, left));
	}
	assert_int_equal(changes.slow_until_ns, 0);
	assert_ok(pace_end_pass(&pace, GIB));
	pace_copied(&pace, 2 * MIB);
	assert_true(changes.slow_until_ns > 0);
	assert_int_equal(changes.allowance, (GIB - MIB) / (4 * KIB));
	for (unsigned pass = 0; !rc && pass < 100; pass++)
		rc = pace_end_pass(&pace, GIB);
	assert_refused(rc, EBUSY);
	assert_message_has("faster than it can be copied");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_size_fits_and_no_byte_is_missed),
		cmocka_unit_test(bits_that_a_smaller_volume_left_are_dropped),
		cmocka_unit_test(a_slowed_writer_goes_on_when_the_backup_catches_up_ends_or_hangs),
		cmocka_unit_test(writers_are_slowed_only_if_passes_do_not_shrink),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
