/* SPDX-License-Identifier: BSD-3-Clause */
/* What goes on beside a mirror's writable map without its noticing: I/O, losses and repairs. */
#include <errno.h>
#include <string.h>

#include "mapped.h"
#include "tamper.h"

#define TARGET (MIB + 5 * PAGE_BYTES)
/* What one entry of the dirty map covers on members of this size. */
#define REGION_BYTES (64 * KIB)

static const struct shape mirrors[] = { MIRROR_SHAPES };
static const struct shape two_kinds[] = { UNSTRIPED(1, 2), HUGE_LEVEL_10 };

static unsigned other_copy(struct fixture *fix)
{
	return first_slot(secondaries(fix) & copies_of(fix, TARGET));
}

/* The map still has every store, persisted or not, and the copies come to have them too. */
static void finish_unnoticed(struct fixture *fix, struct view view)
{
	view_check(fix, view);
	view_change(fix, view, 100, TARGET, BY_PERSIST);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MAP_REVOKED], 0);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void reads_and_every_kind_of_write_agree_with_the_map(void **state)
{
	struct fixture *fix = *state;
	struct view view, loads;

	start_volume(fix, 0);
	loads = view_map(fix, MAPPED_BYTES, 0, 0);
	view = view_map(fix, fix->size, 0, PMRAID_MAP_WRITE);
	for (unsigned round = 0; round < 3; round++) {
		view_scatter(fix, view);
		model_check_windows(fix);
		model_run(fix, test_rounds(20));
		view_check(fix, loads);
	}
	model_write(fix, 5000, TARGET + 1, PMRAID_WRITE_ATOMIC);
	assert_int_equal(slots_behind(fix, 5000, TARGET + 1), 0);
	finish_unnoticed(fix, view);
}

static void a_re_add_copies_only_what_the_member_missed(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	unsigned other = other_copy(fix);

	assert_ok(pmraid_fail(fix->vol, other));
	for (unsigned way = 0; way < WAYS; way++)
		view_change(fix, view, 256, TARGET + 2 * REGION_BYTES * way, (enum way)way);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), SLOT(other));
	assert_ok(pmraid_readd(fix->vol, fix->members[other], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(progress_of(fix->vol).copied_bytes, WAYS * REGION_BYTES);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	view_scatter(fix, view);
	finish_unnoticed(fix, view);
}

static void a_member_that_missed_the_resync_catches_up(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	unsigned other = other_copy(fix);

	view_scatter(fix, view);
	assert_ok(pmraid_fail(fix->vol, other));
	view_unmap(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	fixture_open(fix, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[other], 0));
	assert_resynced(fix);
	assert_in_range(progress_of(fix->vol).copied_bytes, 1, MAPPED_BYTES);
}

static void each_call_outlives_another_copy_that_is_cut(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	for (unsigned way = 0; way < WAYS; way++) {
		unsigned other = other_copy(fix);

		view_scatter(fix, view);
		file_resize(fix->members[other], copy_at(fix, TARGET));
		view_change(fix, view, 200 * KIB, TARGET - 100 * KIB, (enum way)way);
		assert_failed_slots(fix, SLOT(other));
		assert_int_equal(slots_behind(fix, 200 * KIB, TARGET - 100 * KIB), SLOT(other));
		replace_member(fix, other);
	}
	finish_unnoticed(fix, view);
}

static void each_call_and_a_scrub_heal_poison_on_another_copy(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	view_change(fix, view, PAGE_BYTES, TARGET, BY_COPY);
	for (unsigned way = 0; way <= WAYS; way++) {
		poison_file(fix->members[other_copy(fix)], copy_at(fix, TARGET));
		if (way < WAYS)
			view_change(fix, view, 256, TARGET + 256, (enum way)way);
		else
			assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
		assert_int_equal(poisoned_pages(), 0);
		assert_int_equal(slots_behind(fix, PAGE_BYTES, TARGET), 0);
	}
	/* This is left for the resync to find. */
	poison_file(fix->members[other_copy(fix)], copy_at(fix, TARGET + REGION_BYTES));
	finish_unnoticed(fix, view);
	assert_int_equal(poisoned_pages(), 0);
}

static void poison_on_the_primary_outside_the_map_is_only_healed(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	view_scatter(fix, view);
	poison_slots(fix, primaries(fix) & copies_of(fix, MAPPED_BYTES),
		     copy_at(fix, MAPPED_BYTES));
	model_check(fix, PAGE_BYTES, MAPPED_BYTES);
	finish_unnoticed(fix, view);
	assert_int_equal(poisoned_pages(), 0);
}

/* Whether the member that is being replaced still works, or has failed. */
static void a_rebuild_misses_no_persist_behind_it_or_ahead(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	view = view_map(fix, fix->size, 0, PMRAID_MAP_WRITE);
	for (unsigned failed = 0; failed < 2; failed++) {
		unsigned other = other_copy(fix);

		if (failed)
			assert_ok(pmraid_fail(fix->vol, other));
		start_replacing(fix, other);
		work_partway(fix);
		for (unsigned way = 0; way < WAYS; way++) {
			view_change(fix, view, 999, TARGET + way * KIB, (enum way)way);
			view_change(fix, view, 999, fix->size - 3 * MIB + way * KIB, (enum way)way);
		}
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_failed_slots(fix, 0);
		assert_int_equal(slots_behind(fix, fix->size, 0), 0);
	}
	view_scatter(fix, view);
	finish_unnoticed(fix, view);
}

static void a_spare_takes_over_from_another_copy(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	struct path spare = new_path(fix);
	unsigned other = other_copy(fix);

	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	view_scatter(fix, view);
	write_zeros(fix->members[other], MIB, 0);
	fix->paths[other] = spare;
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_string_equal(member_info(fix->vol, other).path, spare.text);
	finish_unnoticed(fix, view);
}

static void a_scrub_takes_no_store_back_and_says_what_it_left_out(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	struct pmraid_scrub_opts opts = { .sz = sizeof(opts),
					  .flags = PMRAID_SCRUB_REPAIR,
					  .trusted_slots = secondaries(fix) };

	view_scatter(fix, view);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).mismatched_bytes, 0);
	assert_ok(pmraid_scrub_start(fix->vol, &opts));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(progress_of(fix->vol).skipped_bytes, MAPPED_BYTES);
	assert_non_null(strstr(take_events(fix->vol)->last[PMRAID_EVENT_SCRUB_FINISHED].message,
			       "did not compare 4194304"));
	finish_unnoticed(fix, view);
}

static void the_primary_is_replaced_only_after_the_unmap(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	unsigned primary = first_slot(primaries(fix));
	struct path successor = new_path(fix);
	void *addr;

	view_scatter(fix, view);
	assert_refused(pmraid_replace(fix->vol, primary, successor.text, 0), EBUSY);
	assert_message_has("unmap");
	assert_false(file_exists(successor.text));
	view_unmap(fix, view);

	/* The range awaits its resync, and so keeps the primary that is now being replaced. */
	start_replacing(fix, primary);
	assert_refused(pmraid_map(fix->vol, &addr, 1, 0, PMRAID_MAP_WRITE), EBUSY);
	assert_message_has("pmraid_wait");
	view = view_map(fix, MAPPED_BYTES, 2 * MAPPED_BYTES, PMRAID_MAP_WRITE);
	view_scatter(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	view_change(fix, view, 100, view.offset, BY_PERSIST);
	view_check(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void a_degraded_mirror_maps_for_stores(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start_volume(fix, 0);
	fixture_take_away(fix, 0);
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	view_change(fix, view, 100, 0, BY_PERSIST);
	view_scatter(fix, view);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(slots_behind(fix, 100, 0), 0);
	finish_unnoticed(fix, view);
}

static void another_handle_sees_what_is_mapped(void **state)
{
	struct fixture *fix = *state;
	struct pmraid *other;
	struct view view;
	void *addr;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	assert_refused(open_members(&other, fix->members, 2, PMRAID_OPEN_READONLY), EBUSY);
	assert_ok(open_members(&other, fix->members, 2, PMRAID_OPEN_CONTROL));
	assert_int_equal(volume_info(other).mapped_bytes, MAPPED_BYTES);
	assert_int_equal(member_info(other, first_slot(primaries(fix))).primary_bytes,
			 MAPPED_BYTES);
	assert_refused(pmraid_map(other, &addr, 1, 0, PMRAID_MAP_WRITE), EBADF);
	assert_refused(pmraid_persist(other, view.addr, 1), EBADF);
	assert_refused(pmraid_drain(other), EBADF);
	assert_refused(pmraid_replace(other, first_slot(primaries(fix)), new_path(fix).text, 0),
		       EBUSY);
	assert_ok(pmraid_fail(other, first_slot(primaries(fix))));
	assert_ok(pmraid_close(other));
	assert_revoked(fix, view);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(another_handle_sees_what_is_mapped),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(reads_and_every_kind_of_write_agree_with_the_map, mirrors);
	failed += RUN_FOR_SHAPES(a_re_add_copies_only_what_the_member_missed, mirrors);
	failed += RUN_FOR_SHAPES(a_member_that_missed_the_resync_catches_up, mirrors);
	failed += RUN_FOR_SHAPES(each_call_outlives_another_copy_that_is_cut, mirrors);
	failed += RUN_FOR_SHAPES(each_call_and_a_scrub_heal_poison_on_another_copy, mirrors);
	failed += RUN_FOR_SHAPES(poison_on_the_primary_outside_the_map_is_only_healed, two_kinds);
	failed += RUN_FOR_SHAPES(a_rebuild_misses_no_persist_behind_it_or_ahead, two_kinds);
	failed += RUN_FOR_SHAPES(a_spare_takes_over_from_another_copy, two_kinds);
	failed += RUN_FOR_SHAPES(a_scrub_takes_no_store_back_and_says_what_it_left_out, mirrors);
	failed += RUN_FOR_SHAPES(the_primary_is_replaced_only_after_the_unmap, two_kinds);
	failed += RUN_FOR_SHAPES(a_degraded_mirror_maps_for_stores, two_kinds);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
