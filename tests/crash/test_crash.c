/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The power-cut simulator. It runs the library itself, over a recorder in place of the seam.
 *
 *   test_crash           a run of at least 100,000 states; ten million with PMRAID_TEST_LONG=1
 *   test_crash fences    takes away each fence site in turn, and expects a broken promise
 *   test_crash NUMBER    replays one case
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "check.h"

#define SITE_NAME(name) #name,
static const char *const site_names[] = { FENCE_SITES(SITE_NAME) };

/* Under a sanitizer the run looks for memory errors, and a few states do. */
#ifdef CRASH_SANITIZED
#define WANTED_STATES 10000
#define WIDEST_REBUILD 2
#else
#define WIDEST_REBUILD 4
#define WANTED_STATES 100000
#endif
#define WANTED_STATES_LONG (UINT64_C(100) * WANTED_STATES)

/* A prime, so that stepping by it visits every case, well mixed. */
#define STRIDE 7919

static uint64_t replayed_case;

static void run_or_fail(const struct crash_case *chosen, struct tally *tally)
{
	const char *broken = case_run(chosen, -1, tally);

	if (broken)
		fail_test("%s", broken);
}

/* Each state of a rebuild is rebuilt to the end, which on wide or large rows is for the long run.
 */
static bool is_slow(const struct crash_case *chosen, unsigned most_members)
{
	return chosen->workload->rebuilds && !test_is_long() &&
	       (chosen->layout->members > most_members ||
		chosen->layout->chunk_bytes > BLOCK_BYTES);
}

/* The next sensible case in this seed's order. */
static struct crash_case next_case(uint64_t *step)
{
	struct crash_case chosen;
	uint64_t count = case_count();

	do
		++*step;
	while (!case_numbered(
		*step / count * count + (test_seed() % count + *step * STRIDE) % count, &chosen));
	return chosen;
}

static void promises_hold_after_any_crash(void **state)
{
	uint64_t wanted = test_is_long() ? WANTED_STATES_LONG : WANTED_STATES;
	struct tally tally = { 0 };
	struct crash_case chosen;
	uint64_t cases = 0;

	(void)state;
#ifndef CRASH_SANITIZED
	/* The workloads on every whole layout, whatever the seed; then the other cases. */
	for (uint64_t number = 0; number < case_count(); number++) {
		if (case_numbered(number, &chosen) && !chosen.away && chosen.medium == MEDIUM_DAX &&
		    !is_slow(&chosen, 3)) {
			run_or_fail(&chosen, &tally);
			cases++;
		}
	}
	wanted = max64(wanted, tally.states + WANTED_STATES / 2);
#endif
	for (uint64_t step = 0; tally.states < wanted;) {
		chosen = next_case(&step);
		if (is_slow(&chosen, WIDEST_REBUILD))
			continue;
		run_or_fail(&chosen, &tally);
		if (++cases % 500 == 0)
			print_message("%" PRIu64 " states so far\n", tally.states);
	}
	print_message("%" PRIu64 " cases, %" PRIu64 " images, %" PRIu64 " states (%" PRIu64
		      " after a kill, %" PRIu64 " after a second crash), %" PRIu64
		      " later losses; every subset tried at %" PRIu64 " points\n",
		      cases, tally.images, tally.states, tally.kills, tally.second_crashes,
		      tally.later_losses, tally.exhausted_points);
	assert_true(tally.kills && tally.second_crashes && tally.later_losses &&
		    tally.exhausted_points);
}

/* The workload that shows a site's need soonest, where that is not "small". */
static const char *const telling_workloads[FENCE_SITE_COUNT] = {
	[FENCE_BLANK_SUPERBLOCKS] = "create",
	[FENCE_BLANK_MEMBER] = "create",
	[FENCE_CREATED] = "create",
	[FENCE_EPOCH_FOUND] = "close and reopen",
	[FENCE_EPOCH_COMMITTED] = "close and reopen",
	[FENCE_ATOMIC_RECORD] = "atomic",
	[FENCE_ATOMIC_RETIRE] = "atomic",
	[FENCE_RECOVERY_LANES] = "atomic",
	[FENCE_MAP_PERSIST] = "map",
	[FENCE_PARITY_REDO] = "whole rows",
	[FENCE_RECOVERY_REDO] = "whole rows",
	[FENCE_JOINER_DATA] = "rebuild",
	[FENCE_CLAIMED] = "spare",
	[FENCE_REBUILT] = "rebuild",
	[FENCE_DIRTY_MARK] = "re-add",
	[FENCE_REPAIR_RECORD] = "poison",
	[FENCE_REPAIR_DATA] = "poison",
	[FENCE_REPAIR_RETIRE] = "poison",
};

/*
 * On DAX a thread's next fence makes up for a missing one, so that is the harder proof. These three
 * are followed by such a fence before their own thread relies on them: they are needed as an msync,
 * and for other threads.
 */
static enum medium medium_for(int site)
{
	return site == FENCE_RECOVERY_MENDED || site == FENCE_DIRTY_MARK || site == FENCE_REBUILT
		       ? MEDIUM_PAGE
		       : MEDIUM_DAX;
}

static void show_need_for(int site)
{
	const char *workload = telling_workloads[site] ? telling_workloads[site] : "small";
	enum medium medium = medium_for(site);
	struct tally tally = { 0 };

	for (uint64_t step = 0; tally.states < WANTED_STATES;) {
		struct crash_case chosen = next_case(&step);
		uint64_t seen = fences_seen[site];
		const char *broken;

		/* Small volumes are quickest. */
		if (chosen.medium != medium || strcmp(chosen.workload->name, workload) != 0 ||
		    chosen.layout->members > 3 || chosen.layout->chunk_bytes > BLOCK_BYTES)
			continue;
		broken = case_run(&chosen, site, &tally);
		if (!broken)
			continue;
		print_message("without %s: %.*s\n", site_names[site], (int)strcspn(broken, "\n"),
			      broken);
		run_or_fail(&chosen, &tally); /* so it is the fence that makes the difference */
		assert_true(fences_seen[site] > seen);
		return;
	}
	fail_test("no promise broke without the fence %s: remove it, or extend the simulator",
		  site_names[site]);
}

static void every_fence_is_needed(void **state)
{
	(void)state;
	for (int site = 0; site < FENCE_SITE_COUNT; site++)
		show_need_for(site);
}

static void the_case_keeps_its_promises(void **state)
{
	struct tally tally = { 0 };
	struct crash_case chosen;

	(void)state;
	if (!case_numbered(replayed_case, &chosen))
		fail_test("there is no case %" PRIu64, replayed_case);
	run_or_fail(&chosen, &tally);
	assert_true(tally.states > 0);
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[] = { cmocka_unit_test(promises_hold_after_any_crash) };

	/* The usual run checks the same states each time; the long one looks for new ones. */
	if (!test_is_long())
		setenv("PMRAID_TEST_SEED", "1", 0);
	if (argc > 1 && !strcmp(argv[1], "fences")) {
		tests[0] = (struct CMUnitTest)cmocka_unit_test(every_fence_is_needed);
	} else if (argc > 1) {
		replayed_case = strtoull(argv[1], NULL, 10);
		tests[0] = (struct CMUnitTest)cmocka_unit_test(the_case_keeps_its_promises);
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
