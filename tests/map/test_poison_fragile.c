/* SPDX-License-Identifier: BSD-3-Clause */
/* Linux's signals for poison under a writable map of a mirror, and under a map of parity. */
#include <errno.h>
#include <signal.h>

#include "machine_check.h"

/* Well inside the volume's first huge page. */
#define TARGET UINT64_C(0x105000)
/* The signal has the member's address or the map's, and the size of a page or a huge one. */
#define REPORTS 4

static const struct shape mirrors[] = { UNSTRIPED(1, 2), HUGE_LEVEL_10 };
static const struct shape parities[] = {
	STRIPED(5, 3), { .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = HUGE_BYTES }
};

static void report_as(unsigned way, const void *in_the_member, const void *in_the_map)
{
	report_at(way < 2 ? in_the_member : in_the_map, way % 2 ? HUGE_SHIFT : PAGE_SHIFT);
}

static void assert_revoked_and_healed(struct fixture *fix, struct view view)
{
	assert_refused(pmraid_persist(fix->vol, view.addr, 1), EIO);
	assert_true(load_reaches_the_program(view.addr));
	view_unmap(fix, view);
	assert_resynced(fix);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MAP_REVOKED], 1);
	assert_int_equal(poisoned_pages(), 0);
}

static void poison_on_the_primary_revokes_whichever_address_the_signal_has(void **state)
{
	struct fixture *fix = *state;
	const char *member;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	member = in_member(fix->members[0], copy_at(fix, TARGET));
	for (unsigned way = 0; way < 2 * REPORTS; way++) {
		struct view view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);

		report_as(way % REPORTS, member, view.addr + TARGET);
		poison_file(fix->members[0], copy_at(fix, TARGET));
		if (way < REPORTS) {
			assert_true(load_reaches_the_program(view.addr + TARGET));
			assert_in_range((uintptr_t)program.address - (uintptr_t)view.addr, 0,
					TARGET);
		} else {
			assert_refused(pmraid_persist(fix->vol, view.addr + TARGET, 1), EIO);
		}
		assert_true(report.count > 0);
		assert_revoked_and_healed(fix, view);
	}
}

static void an_early_warning_revokes_only_if_it_is_the_primarys(void **state)
{
	struct fixture *fix = *state;
	const char *other;
	struct view view;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	other = in_member(fix->members[1], copy_at(fix, TARGET));
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	view_store(fix, view, 100, TARGET);
	poison_file(fix->members[1], copy_at(fix, TARGET));
	warn_of(other, HUGE_SHIFT);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(poisoned_pages(), 0);
	view_check(fix, view);
	assert_ok(pmraid_persist(fix->vol, view.addr + TARGET, 100));

	poison_file(fix->members[0], copy_at(fix, TARGET));
	warn_of(view.addr + TARGET, HUGE_SHIFT);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_revoked_and_healed(fix, view);
	assert_int_equal(program.warnings, 0);
}

static void a_map_of_parity_goes_on_whichever_address_the_signal_has(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	const char *member;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, TARGET);
	member = in_member(fix->members[place.slot], place.at);
	for (unsigned way = 0; way < REPORTS; way++) {
		struct view view = view_map(fix, HUGE_BYTES, 0, 0);

		report_as(way, member, view.addr + TARGET);
		/* Only a map of whole huge pages can be given one. */
		if (way >= 2 && fix->shape.chunk_bytes < HUGE_BYTES)
			report.shift = PAGE_SHIFT;
		poison_file(fix->members[place.slot], place.at);
		view_check(fix, view);
		assert_true(report.count > 0);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(poisoned_pages(), 0);
		model_write(fix, 100, TARGET, 0);
		view_check(fix, view);
		view_unmap(fix, view);
	}
	assert_whole(fix);
}

int main(void)
{
	int failed = RUN_FOR_SHAPES(poison_on_the_primary_revokes_whichever_address_the_signal_has,
				    mirrors);

	failed += RUN_FOR_SHAPES(an_early_warning_revokes_only_if_it_is_the_primarys, mirrors);
	failed +=
		RUN_FOR_SHAPES(a_map_of_parity_goes_on_whichever_address_the_signal_has, parities);
	return failed != 0;
}
