/* SPDX-License-Identifier: BSD-3-Clause */
/* Linux's signals for poison, whichever mapping of the page they name. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine_check.h"
#include "process.h"

/* Well inside the volume's first huge page. */
#define TARGET UINT64_C(0x105000)
#define ELSEWHERE (4 * MIB)

static const struct shape mirrors[] = {
	UNSTRIPED(1, 2), { .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = HUGE_BYTES }
};
static const struct shape redundant[] = { REDUNDANT_SHAPES };

static char *map_start(struct pmraid *vol)
{
	void *map;

	assert_ok(pmraid_map(vol, &map, HUGE_BYTES, 0, 0));
	return map;
}

static void assert_healed(struct fixture *fix, unsigned blocks)
{
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_BLOCK_REPAIRED], blocks);
	assert_int_equal(poisoned_pages(), 0);
	assert_failed_slots(fix, 0);
}

static void a_map_moves_whichever_address_the_signal_has(void **state)
{
	struct fixture *fix = *state;

	for (unsigned way = 0; way < 4; way++) {
		struct place place;
		char *member;
		char *map;

		start_reporting(fix, way % 2 ? PMRAID_OPEN_NO_THREAD : 0);
		place = place_of(fix, TARGET);
		member = in_member(fix->members[place.slot], place.at);
		map = map_start(fix->vol);
		report_at(way < 2 ? member : map + TARGET, way % 3 ? HUGE_SHIFT : PAGE_SHIFT);
		poison_file(fix->members[place.slot], place.at);
		model_compare(fix, map, HUGE_BYTES, 0);
		assert_true(report.count > 0);
		assert_healed(fix, 1);
		model_compare(fix, map, HUGE_BYTES, 0);
	}
	assert_whole(fix);
}

static void each_load_finds_its_copy_when_both_have_poison_in_the_huge_page(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	char *map;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, TARGET);
	map = map_start(fix->vol);
	report_at(map, HUGE_SHIFT);
	poison_file(fix->members[place.slot], place.at);
	poison_slots(fix, place.guards, place.at + 64 * KIB);
	model_compare(fix, map, HUGE_BYTES, 0);
	assert_healed(fix, 2);
	assert_whole(fix);
}

static void calls_survive_a_signal_with_the_address_of_a_map(void **state)
{
	struct fixture *fix = *state;

	for (unsigned way = 0; way < 3; way++) {
		struct place place;
		char *map;

		start_reporting(fix, PMRAID_OPEN_NO_THREAD);
		place = place_of(fix, TARGET);
		map = map_start(fix->vol);
		report_at(map + TARGET, HUGE_SHIFT);
		poison_slots(fix, way == 2 ? place.guards : SLOT(place.slot), place.at);
		if (way)
			model_write(fix, 100, TARGET + 7, 0);
		else
			model_check(fix, PAGE_BYTES, TARGET);
		assert_true(report.count > 0);
		model_compare(fix, map, HUGE_BYTES, 0);
		assert_healed(fix, 1);
	}
	assert_whole(fix);
}

static void a_write_from_a_map_survives_poison_in_its_source(void **state)
{
	struct fixture *fix = *state;

	for (unsigned way = 0; way < 2; way++) {
		struct place place;
		char *member;
		char *map;

		start_reporting(fix, PMRAID_OPEN_NO_THREAD);
		place = place_of(fix, TARGET);
		member = in_member(fix->members[place.slot], place.at);
		map = map_start(fix->vol);
		report_at(way ? member : map + TARGET, HUGE_SHIFT);
		poison_file(fix->members[place.slot], place.at);
		assert_ok(pmraid_write(fix->vol, map + TARGET, PAGE_BYTES, ELSEWHERE, 0));
		assert_true(report.count > 0);
		memcpy(fix->model + ELSEWHERE, fix->model + TARGET, PAGE_BYTES);
		model_check(fix, PAGE_BYTES, ELSEWHERE);
		assert_healed(fix, 1);
	}
}

static void readers_survive_a_signal_with_another_handles_address(void **state)
{
	const uint64_t flags = PMRAID_OPEN_READONLY | PMRAID_OPEN_NO_SIGBUS_HANDLER;
	struct fixture *fix = *state;

	for (unsigned mapped = 0; mapped < 2; mapped++) {
		struct pmraid *other;
		struct place place;
		char *map;

		start_reporting(fix, 0);
		place = place_of(fix, TARGET);
		fixture_close(fix);
		assert_ok(open_members(&other, fix->members, fix->shape.members, flags));
		report_at(in_member(fix->members[place.slot], place.at), HUGE_SHIFT);
		fixture_open(fix, flags);
		map = map_start(fix->vol);
		poison_file(fix->members[place.slot], place.at);
		if (mapped)
			model_compare(fix, map, HUGE_BYTES, 0);
		else
			model_check(fix, PAGE_BYTES, TARGET);
		assert_true(report.count > 0);
		assert_ok(pmraid_close(other));
	}
}

static void poison_with_no_other_copy_reaches_the_program_with_the_maps_address(void **state)
{
	struct fixture *fix = *state;

	for (unsigned members = 1; members <= 2; members++) {
		struct place place;
		char *member;
		char *map;

		fix->shape = members == 1 ? (struct shape)UNSTRIPED(LINEAR, 1) : mirrors[0];
		start_reporting(fix, PMRAID_OPEN_NO_THREAD);
		place = place_of(fix, TARGET);
		member = in_member(fix->members[place.slot], place.at);
		map = map_start(fix->vol);
		/* The map's is the only address that can stand for either copy. */
		report_at(members == 1 ? member : map + TARGET, PAGE_SHIFT);
		poison_slots(fix, SLOT(members) - 1, place.at);
		assert_true(load_reaches_the_program(map + TARGET));
		assert_ptr_equal(program.address, map + TARGET);
		assert_int_equal(program.code, BUS_MCEERR_AR);
		report_at(NULL, 0);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(volume_info(fix->vol).lost_bytes, PAGE_BYTES);
		model_compare(fix, map, TARGET, 0);
	}
}

static int write_from_lost_bytes(void *arg)
{
	struct fixture *fix = arg;
	struct place place;
	char *map;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, TARGET);
	report_at(in_member(fix->members[0], place.at), HUGE_SHIFT);
	map = map_start(fix->vol);
	poison_file(fix->members[0], place.at);
	program.awaited = true;
	if (!sigsetjmp(program.back, 1))
		_exit(1 + !pmraid_write(fix->vol, map + TARGET, PAGE_BYTES, ELSEWHERE, 0));
	_exit(program.address < map + TARGET || program.address >= map + TARGET + PAGE_BYTES);
}

static void a_write_from_poison_with_no_other_copy_is_the_programs_fault(void **state)
{
	struct fixture *fix = *state;

	fix->shape = (struct shape)UNSTRIPED(LINEAR, 1);
	assert_int_equal(child_run(write_from_lost_bytes, fix), 0);
}

static void an_early_warning_has_the_block_healed(void **state)
{
	struct fixture *fix = *state;

	for (unsigned way = 0; way < 2; way++) {
		struct place place;
		char *member;

		start_reporting(fix, way ? PMRAID_OPEN_NO_THREAD : 0);
		place = place_of(fix, TARGET);
		member = in_member(fix->members[place.slot], place.at);
		warn_of(member, HUGE_SHIFT);
		assert_healed(fix, 0);
		poison_file(fix->members[place.slot], place.at);
		warn_of(member, way ? PAGE_SHIFT : HUGE_SHIFT);
		/* The service thread needs no call to start it. */
		if (!way)
			assert_int_equal(
				poll(&(struct pollfd){ pmraid_event_fd(fix->vol), POLLIN, 0 }, 1,
				     WAIT_MS),
				1);
		assert_healed(fix, 1);
		assert_int_equal(program.warnings, 0);
	}
	assert_whole(fix);
}

/* The first look at the member finds only that its last page, which the tripwire reads, is bad. */
static void an_early_warning_outlasts_a_change_of_the_tripwire(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	uint64_t last;
	char *member;

	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, TARGET);
	last = member_info(fix->vol, place.slot).size_bytes - PAGE_BYTES;
	member = in_member(fix->members[place.slot], 0);
	poison_file(fix->members[place.slot], last);
	poison_file(fix->members[place.slot], place.at);
	warn_of(member + place.at, PAGE_SHIFT);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(poisoned_pages(), 1);
	warn_of(member + last, PAGE_SHIFT);
	assert_healed(fix, 2);
}

static void an_early_warning_may_name_a_map(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	char *map;

	start_reporting(fix, 0);
	place = place_of(fix, TARGET);
	map = map_start(fix->vol);
	poison_file(fix->members[place.slot], place.at);
	warn_of(map + TARGET, HUGE_SHIFT);
	assert_healed(fix, 1);
	assert_int_equal(program.warnings, 0);
	model_compare(fix, map, HUGE_BYTES, 0);
}

static void early_warnings_follow_the_members_as_they_come_and_go(void **state)
{
	struct fixture *fix = *state;
	struct path spare;
	struct place place;
	char *member;

	fix->shape = mirrors[0];
	start_reporting(fix, 0);
	place = place_of(fix, TARGET);
	spare = new_path(fix);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	member = in_member(spare.text, place.at);
	warn_of(member, PAGE_SHIFT);
	warn_of(in_member(fix->members[0], 0), HUGE_SHIFT);
	assert_int_equal(program.warnings, 0);
	assert_ok(pmraid_spare_remove(fix->vol, spare.text));
	warn_of(member, PAGE_SHIFT);
	warn_of(fix->model, PAGE_SHIFT);
	assert_int_equal(program.warnings, 2);

	replace_member(fix, place.slot);
	member = in_member(fix->members[place.slot], place.at);
	poison_file(fix->members[place.slot], place.at);
	warn_of(member, PAGE_SHIFT);
	assert_healed(fix, 1);
	fixture_close(fix);
	warn_of(member, PAGE_SHIFT);
	assert_int_equal(program.warnings, 3);
}

static void more_warnings_than_are_kept_do_no_harm(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	char *member;

	fix->shape = mirrors[0];
	start_reporting(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, TARGET);
	member = in_member(fix->members[place.slot], place.at);
	poison_file(fix->members[place.slot], place.at);
	for (unsigned i = 0; i < 200; i++)
		warn_of(member + i * PAGE_BYTES, PAGE_SHIFT);
	assert_healed(fix, 1);
	assert_int_equal(program.warnings, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(poison_with_no_other_copy_reaches_the_program_with_the_maps_address),
		FIXTURE_TEST(a_write_from_poison_with_no_other_copy_is_the_programs_fault),
		FIXTURE_TEST(early_warnings_follow_the_members_as_they_come_and_go),
		FIXTURE_TEST(more_warnings_than_are_kept_do_no_harm),
	};
	int failed = RUN_FOR_SHAPES(a_map_moves_whichever_address_the_signal_has, mirrors);

	failed += RUN_FOR_SHAPES(each_load_finds_its_copy_when_both_have_poison_in_the_huge_page,
				 mirrors);
	failed += RUN_FOR_SHAPES(calls_survive_a_signal_with_the_address_of_a_map, mirrors);
	failed += RUN_FOR_SHAPES(a_write_from_a_map_survives_poison_in_its_source, mirrors);
	failed += RUN_FOR_SHAPES(readers_survive_a_signal_with_another_handles_address, mirrors);
	failed += RUN_FOR_SHAPES(an_early_warning_has_the_block_healed, redundant);
	failed += RUN_FOR_SHAPES(an_early_warning_outlasts_a_change_of_the_tripwire, mirrors);
	failed += RUN_FOR_SHAPES(an_early_warning_may_name_a_map, mirrors);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
