/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread that meets a fault makes system calls to deal with it, and is cancelled in none. */
#include <errno.h>

#include "every_call.h"
#include "injury.h"

static const struct shape redundant[] = { UNSTRIPED(1, 2), STRIPED(5, 3) };

/* With an event descriptor, each event costs a write to it. */
static void start(struct fixture *fix)
{
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_true(pmraid_event_fd(fix->vol) >= 0);
}

static void meet_poison_and_a_loss(void *arg)
{
	struct fixture *fix = arg;

	for (unsigned writing = 0; writing < 2; writing++) {
		struct place place;

		start(fix);
		place = place_of(fix, 0);
		poison_file(fix->members[place.slot], place.at);
		if (writing)
			CANCELLABLE(model_write(fix, 100, 7, 0));
		cancellable_io(fix);
		assert_int_equal(poisoned_pages(), 0);
		file_resize(fix->members[place.slot], 0);
		if (writing)
			CANCELLABLE(model_write(fix, 100, 7, 0));
		cancellable_io(fix);
		assert_failed_slots(fix, SLOT(place.slot));
	}
}

static void repairs_and_failures_are_not_cancelled(void **state)
{
	run_with_cancel_pending(meet_poison_and_a_loss, *state);
}

static void lose_and_rewrite_mapped_bytes(void *arg)
{
	struct fixture *fix = arg;
	struct place place;
	void *map;
	char byte;

	start(fix);
	place = place_of(fix, 0);
	assert_ok(pmraid_map(fix->vol, &map, FILLED_BYTES, 0, 0));
	poison_slots(fix, SLOT(0) | SLOT(1), place.at);
	poison_slots(fix, SLOT(0) | SLOT(1), place.at + PAGE_BYTES);
	CANCELLABLE(assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EIO));
	CANCELLABLE(assert_refused(pmraid_read(fix->vol, &byte, 1, PAGE_BYTES), EIO));
	CANCELLABLE(model_write(fix, 100, 0, 0));
	CANCELLABLE(model_write(fix, 2 * PAGE_BYTES, 0, 0));
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	file_resize(fix->members[place.slot], 0);
	CANCELLABLE(model_compare(fix, map, FILLED_BYTES, 0));
}

static void lost_ranges_and_maps_are_kept_without_being_cancelled(void **state)
{
	struct fixture *fix = *state;

	fix->shape = redundant[0];
	run_with_cancel_pending(lose_and_rewrite_mapped_bytes, fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(lost_ranges_and_maps_are_kept_without_being_cancelled),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(repairs_and_failures_are_not_cancelled, redundant);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
