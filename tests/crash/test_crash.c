/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The power-cut simulator. It runs the library itself, over a recorder in place of the seam.
 *
 *   test_crash           a run of at least 100,000 states; ten million with PMRAID_TEST_LONG=1
 *   test_crash remote    only the part of that run that has remote members
 *   test_crash batches   batches on every level, and members that fault in the middle of one
 *   test_crash strips    page strips: their own workloads, and those of md's layout
 *   test_crash checksums the same with checksums, and sectors that are corrupt
 *   test_crash maps      stores through maps, and the resync of a mirror
 *   test_crash rescue    rescues of volumes with stale and wiped members
 *   test_crash shapes    grows, attaches, detaches and renames
 *   test_crash errands   repairs from trusted slots, the record of findings, and renamed spares
 *   test_crash rdma      copies on an RDMA target, by both methods, and takeovers
 *   test_crash fences    takes away each fence site in turn, and expects a broken promise
 *   test_crash NUMBER    replays one case; one over RDMA has its method and workload too
 *
 * A pattern after a group's name, such as '*spare*', chooses among its tests.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "check.h"
#include "errands.h"
#include "fences.h"
#include "rdma/proofs.h"
#include "rescues.h"
#include "shapes.h"

#ifdef CRASH_SANITIZED
#define WANTED_STATES 10000
#define WIDEST_REBUILD 2
#else
#define WIDEST_REBUILD 4
#define WANTED_STATES 100000
#endif
#define WANTED_STATES_LONG (UINT64_C(100) * WANTED_STATES)

static uint64_t replayed_case;

/* Each state of a rebuild is rebuilt to the end, so wide or large rows are left to the long run. */
static bool is_slow(const struct crash_case *chosen, unsigned most_members)
{
	return chosen->workload->rebuilds && !test_is_long() &&
	       (chosen->layout->members > most_members ||
		chosen->layout->chunk_bytes > BLOCK_BYTES);
}

static void promises_hold_after_any_crash(void **state)
{
	uint64_t wanted = test_is_long() ? WANTED_STATES_LONG : WANTED_STATES;
	struct tally tally = { 0 };
	struct crash_case chosen;
	uint64_t cases = 0;

	(void)state;
#ifndef CRASH_SANITIZED
	/*
	 * The workloads on every whole layout, whatever the seed; then the other cases. The usual
	 * run takes half of them, like the dark squares of a chessboard.
	 */
	for (uint64_t number = 0; number < case_count(FAMILY_LOCAL); number++) {
		if (!test_is_long() && (number / workload_count + number % workload_count) % 2)
			continue;
		if (case_numbered(number, &chosen) && !chosen.away && chosen.medium == MEDIUM_DAX &&
		    !is_slow(&chosen, 3)) {
			case_run_or_fail(&chosen, &tally);
			cases++;
		}
	}
	wanted = max64(wanted, tally.states + WANTED_STATES / 5);
#endif
	for (uint64_t step = 0; tally.states < wanted;) {
		chosen = case_next(&step, FAMILY_LOCAL);
		if (is_slow(&chosen, WIDEST_REBUILD))
			continue;
		case_run_or_fail(&chosen, &tally);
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

/* The usual run: most workloads on the simplest layout, and the most telling on the others. */
static bool is_staple(const struct crash_case *chosen)
{
	const struct layout_case *layout = chosen->layout;
	bool simplest = layout->members == 2 && layout->remote == 0x2;
	bool several_links = layout->level == PMRAID_LEVEL_1 && count_bits(layout->remote) > 1;

	if (chosen->away || chosen->medium != MEDIUM_DAX || (SANITIZED && !simplest))
		return false;
	if (case_is_named(chosen, "link dies in a batch"))
		return true;
	if (case_is_named(chosen, "failover"))
		return layout->members == 2 || several_links;
	if (case_is_named(chosen, "rounds"))
		return layout->members != 3;
	return simplest && !SANITIZED && !case_is_named(chosen, "spare");
}

static void promises_hold_with_remote_members(void **state)
{
	uint64_t wanted = test_is_long() ? WANTED_STATES_LONG / 10 : 0;
	struct tally tally = { 0 };
	struct crash_case chosen;

	(void)state;
	for (uint64_t number = 0; number < case_count(FAMILY_REMOTE); number++)
		if (case_numbered(first_case(FAMILY_REMOTE) + number, &chosen) &&
		    is_staple(&chosen))
			case_run_or_fail(&chosen, &tally);
	for (uint64_t step = 0; tally.states < wanted;) {
		chosen = case_next(&step, FAMILY_REMOTE);
		case_run_or_fail(&chosen, &tally);
	}
	print_message("%" PRIu64 " states with remote members (%" PRIu64
		      " after a cut of the primary alone, %" PRIu64 " opened as files), %" PRIu64
		      " deaths of a link, %" PRIu64 " returns by the dirty map\n",
		      tally.states, tally.primary_cuts, tally.opened_as_files, tally.link_deaths,
		      tally.partial_returns);
	assert_true(tally.primary_cuts && tally.opened_as_files && tally.link_deaths &&
		    tally.partial_returns);
}

/* The workloads that the usual run has on every level, both whole and degraded. */
static bool is_central(const struct crash_case *chosen)
{
	return case_is_named(chosen, "fault in a batch") ||
	       case_is_named(chosen, "batch and re-add");
}

/*
 * The usual run has each of the other workloads on every third layout, where the volume is by turns
 * whole, degraded, and of pages. A group that can lose two members has many losses to try in each
 * state, so it is whole only for the central workloads.
 */
static bool is_staple_batch(const struct crash_case *chosen)
{
	const struct layout_case *layout = chosen->layout;
	uint64_t degraded = layout_tolerates(layout, 1) ? bit(chosen->diagonal % 2) : 0;
	bool on_dax = chosen->medium == MEDIUM_DAX;
	size_t turn = chosen->diagonal % 9;

	if (case_is_named(chosen, "lone writes") || case_is_named(chosen, "unreadable log"))
		return layout->members == 2 && chosen->medium != MEDIUM_EADR;
	if (case_is_named(chosen, "poison beside a rebuild"))
		return layout->members == 3 && layout->chunk_bytes == BLOCK_BYTES &&
		       chosen->medium != MEDIUM_EADR && !chosen->away;
	if (case_is_named(chosen, "link dies in rounds"))
		return on_dax && !chosen->away;
	if (is_central(chosen))
		return on_dax &&
		       (chosen->away == degraded || (!chosen->away && layout->members < 5));
	if (turn % 3 || chosen->medium != (turn == 6 ? MEDIUM_PAGE : MEDIUM_DAX))
		return false;
	return chosen->away == (turn == 3 || layout_tolerates(layout, 3) ? degraded : 0);
}

static void run_batches(enum family family, struct tally *tally)
{
	uint64_t wanted =
		test_is_long() ? WANTED_STATES_LONG / (family == FAMILY_BATCHES ? 4 : 20) : 0;
	struct crash_case chosen;
	uint64_t cases = 0;

	for (uint64_t number = 0; number < case_count(family); number++) {
		if (!case_numbered(first_case(family) + number, &chosen) ||
		    !is_staple_batch(&chosen) || (SANITIZED && chosen.layout->members > 3))
			continue;
		case_run_or_fail(&chosen, tally);
		cases++;
	}
	for (uint64_t step = 0; tally->states < wanted; cases++) {
		chosen = case_next(&step, family);
		case_run_or_fail(&chosen, tally);
	}
	print_message("%" PRIu64 " cases, %" PRIu64 " states; in a batch, %" PRIu64
		      " deaths of a member, %" PRIu64 " poisoned blocks and %" PRIu64
		      " refusals for want of space\n",
		      cases, tally->states, tally->deaths, tally->poisonings, tally->shortages);
	assert_true(tally->kills && tally->second_crashes && tally->deaths && tally->poisonings &&
		    tally->shortages);
}

static void promises_hold_in_batches(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	run_batches(FAMILY_BATCHES, &tally);
	assert_true(tally.unreadable_logs);
}

static void promises_hold_in_batches_beside_a_link(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	run_batches(FAMILY_REMOTE_BATCHES, &tally);
	assert_true(tally.link_deaths && tally.primary_cuts);
}

/*
 * The usual run has each workload on some of the layouts, whole or degraded by turns. Some states
 * are slow, so only the narrowest layout has `page` members, a wide level 6 is never whole, and
 * large chunks get only the workloads that they are there for.
 */
static bool is_staple_on_strips(const struct crash_case *chosen, enum family family)
{
	const struct layout_case *layout = chosen->layout;
	bool wide = layout->level == PMRAID_LEVEL_6 && layout->members > 4;
	size_t period = family == FAMILY_STRIPS ? 8 : wide ? 4 : 2;
	size_t turn = chosen->diagonal / period % 3;
	bool plainest = chosen->medium == MEDIUM_DAX && chosen->away == wide;

	if (layout->chunk_bytes > 2 * BLOCK_BYTES)
		return plainest && case_is_named(chosen, layout->page_bytes > layout->chunk_bytes
								 ? "atomic pages"
								 : "more than a step");
	if (case_is_named(chosen, "fresh after a redo"))
		return plainest;
	if (chosen->diagonal % period || case_is_named(chosen, "fault in a shared cell") ||
	    (wide && chosen->workload->rebuilds))
		return false;
	return chosen->medium == (turn == 2 && layout->members == 3 ? MEDIUM_PAGE : MEDIUM_DAX) &&
	       chosen->away == (wide || turn == 1);
}

static void run_strips(enum family family, struct tally *tally)
{
	uint64_t wanted = test_is_long() ? WANTED_STATES_LONG / 10 : 0;
	struct crash_case chosen;
	uint64_t cases = 0;

	for (uint64_t number = 0; number < case_count(family); number++) {
		if (!case_numbered(first_case(family) + number, &chosen) ||
		    !is_staple_on_strips(&chosen, family))
			continue;
		case_run_or_fail(&chosen, tally);
		cases++;
	}
	for (uint64_t step = 0; tally->states < wanted; cases++) {
		chosen = case_next(&step, family);
		case_run_or_fail(&chosen, tally);
	}
	print_message("%" PRIu64 " cases, %" PRIu64 " states (%" PRIu64 " after a kill, %" PRIu64
		      " after a second crash); %" PRIu64 " deaths of a member, %" PRIu64
		      " poisoned blocks and %" PRIu64 " refusals for want of space\n",
		      cases, tally->states, tally->kills, tally->second_crashes, tally->deaths,
		      tally->poisonings, tally->shortages);
	assert_true(tally->kills && tally->second_crashes && tally->deaths && tally->poisonings &&
		    tally->shortages);
}

static void pages_are_all_old_or_all_new(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	run_strips(FAMILY_PAGES, &tally);
}

static void the_other_promises_hold_on_strips(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	run_strips(FAMILY_STRIPS, &tally);
}

/* Whether the usual run has a case. Its choices repeat with `period` along the diagonals. */
typedef bool staple_filter(const struct crash_case *chosen, size_t period);

/* Runs a family's staple cases, and in a long run others too. */
static struct tally run_family(enum family family, staple_filter *is_wanted, size_t period)
{
	uint64_t wanted = test_is_long() ? WANTED_STATES_LONG / 20 : 0;
	struct tally tally = { 0 };
	struct crash_case chosen;
	uint64_t cases = 0;

	for (uint64_t number = 0; number < case_count(family); number++) {
		if (!case_numbered(first_case(family) + number, &chosen) ||
		    !is_wanted(&chosen, period))
			continue;
		case_run_or_fail(&chosen, &tally);
		cases++;
	}
	for (uint64_t step = 0; tally.states < wanted; cases++) {
		chosen = case_next(&step, family);
		case_run_or_fail(&chosen, &tally);
	}
	print_message("%" PRIu64 " cases, %" PRIu64 " states (%" PRIu64 " after a kill, %" PRIu64
		      " after a second crash), %" PRIu64 " later losses\n",
		      cases, tally.states, tally.kills, tally.second_crashes, tally.later_losses);
	assert_true(tally.kills && tally.second_crashes && tally.later_losses);
	return tally;
}

/*
 * The usual run has each workload on one layout in `period`: whole, degraded, or of pages by turns.
 * Wide or large rows are slow, so those layouts are degraded, and never rebuilt. Faults get the
 * smallest layouts.
 */
static bool is_staple_with_sums(const struct crash_case *chosen, size_t period)
{
	const struct layout_case *layout = chosen->layout;
	bool slow = layout->chunk_bytes > 2 * BLOCK_BYTES || layout->members > 4;
	size_t turn = chosen->diagonal / period % 3;

	if (case_is_named(chosen, "fault in pages") || case_is_named(chosen, "fault in a batch"))
		return layout->members == (layout->remote ? 2 : 3) && !slow && !chosen->away &&
		       chosen->medium == MEDIUM_DAX && layout->level != PMRAID_LEVEL_4;
	if (case_is_named(chosen, "link dies in a batch"))
		return layout->remote == 0x2 && !chosen->away && chosen->medium == MEDIUM_DAX;
	if (chosen->diagonal % period || (slow && chosen->workload->rebuilds) ||
	    case_is_named(chosen, "fault in a shared cell") || (SANITIZED && layout->members > 3))
		return false;
	return chosen->medium == (turn == 2 && layout->members <= 3 ? MEDIUM_PAGE : MEDIUM_DAX) &&
	       chosen->away == (slow || turn == 1);
}

static void no_crash_raises_a_false_alarm(void **state)
{
	struct tally tally = run_family(FAMILY_SUMS, is_staple_with_sums, 13);

	(void)state;
	assert_true(tally.deaths && tally.poisonings && tally.shortages);
}

static void no_false_alarm_beside_a_link(void **state)
{
	struct tally tally = run_family(FAMILY_REMOTE_SUMS, is_staple_with_sums, 23);

	(void)state;
	assert_true(tally.primary_cuts && tally.opened_as_files && tally.link_deaths);
}

static void no_false_alarm_on_strips(void **state)
{
	struct tally tally = run_family(FAMILY_STRIP_SUMS, is_staple_with_sums, 17);

	(void)state;
	assert_true(tally.deaths && tally.poisonings && tally.shortages);
}

static void corruption_is_never_laundered(void **state)
{
	struct tally tally = run_family(FAMILY_CORRUPTIONS, is_staple_with_sums, 2);

	(void)state;
	print_message("%" PRIu64 " corruptions; %" PRIu64 " repairs, and %" PRIu64
		      " lost ranges written again\n",
		      tally.corruptions, tally.mendings, tally.restorations);
	assert_true(tally.corruptions && tally.mendings && tally.restorations);
}

/*
 * The usual run has every workload on every layout, where the medium goes by turns, and on DAX on
 * the simplest. Three copies with a remote one are slowest, so those volumes are degraded.
 */
static bool is_staple_with_maps(const struct crash_case *chosen, size_t period)
{
	const struct layout_case *layout = chosen->layout;
	bool simplest = layout->members == 2 && !(layout->remote & 1);
	bool on_dax = chosen->medium == MEDIUM_DAX;
	bool degraded = simplest ? on_dax : layout->members == 3 && layout->remote;

	if (simplest && on_dax && !chosen->away)
		return true;
	return !SANITIZED && chosen->medium == chosen->diagonal % period &&
	       chosen->away == (degraded ? 0x2 : 0);
}

static void expect_work_on_maps(const struct tally *tally)
{
	print_message("%" PRIu64 " reads of unequal copies, %" PRIu64 " resyncs, %" PRIu64
		      " revocations; %" PRIu64 " faults\n",
		      tally->unequal_copies, tally->resyncs, tally->revocations,
		      tally->deaths + tally->poisonings + tally->shortages + tally->link_deaths);
	assert_true(tally->unequal_copies && tally->resyncs && tally->revocations);
}

static void persisted_is_durable(void **state)
{
	struct tally tally = run_family(FAMILY_MAPS, is_staple_with_maps, MEDIUM_COUNT);

	(void)state;
	expect_work_on_maps(&tally);
	assert_true(tally.deaths && tally.poisonings && tally.shortages);
}

static void persisted_is_durable_beside_a_link(void **state)
{
	struct tally tally = run_family(FAMILY_REMOTE_MAPS, is_staple_with_maps, MEDIUM_COUNT);

	(void)state;
	expect_work_on_maps(&tally);
	assert_true(tally.primary_cuts && tally.opened_as_files && tally.link_deaths);
}

static void the_case_keeps_its_promises(void **state)
{
	struct tally tally = { 0 };
	struct crash_case chosen;

	(void)state;
	if (!case_numbered(replayed_case, &chosen))
		fail_test("there is no case %" PRIu64, replayed_case);
	case_run_or_fail(&chosen, &tally);
	assert_true(tally.states > 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest crashes[] = { cmocka_unit_test(promises_hold_after_any_crash),
					      cmocka_unit_test(promises_hold_with_remote_members) };
	const struct CMUnitTest batches[] = { cmocka_unit_test(promises_hold_in_batches),
					      cmocka_unit_test(
						      promises_hold_in_batches_beside_a_link) };
	const struct CMUnitTest strips[] = { cmocka_unit_test(pages_are_all_old_or_all_new),
					     cmocka_unit_test(the_other_promises_hold_on_strips) };
	const struct CMUnitTest sums[] = { cmocka_unit_test(no_crash_raises_a_false_alarm),
					   cmocka_unit_test(no_false_alarm_beside_a_link),
					   cmocka_unit_test(no_false_alarm_on_strips),
					   cmocka_unit_test(corruption_is_never_laundered) };
	const struct CMUnitTest maps[] = { cmocka_unit_test(persisted_is_durable),
					   cmocka_unit_test(persisted_is_durable_beside_a_link) };
	const struct CMUnitTest errands[] = { cmocka_unit_test(a_repair_keeps_to_the_trusted_slots),
					      cmocka_unit_test(findings_are_old_or_new),
					      cmocka_unit_test(a_spare_survives_a_rename),
					      cmocka_unit_test(a_torn_commit_stays_torn),
					      cmocka_unit_test(a_torn_rescue_stays_torn) };
	const struct CMUnitTest replay[] = { cmocka_unit_test(the_case_keeps_its_promises) };

	/* The usual run checks the same states each time; the long one looks for new ones. */
	if (!test_is_long())
		setenv("PMRAID_TEST_SEED", "1", 0);
	if (argc == 3)
		cmocka_set_test_filter(argv[2]);
	if (argc > 1 && !strcmp(argv[1], "fences"))
		return run_fence_tests();
	if (argc > 1 && !strcmp(argv[1], "batches"))
		return cmocka_run_group_tests(batches, NULL, NULL);
	if (argc > 1 && !strcmp(argv[1], "strips"))
		return cmocka_run_group_tests(strips, NULL, NULL);
	if (argc > 1 && !strcmp(argv[1], "checksums"))
		return cmocka_run_group_tests(sums, NULL, NULL);
	if (argc > 1 && !strcmp(argv[1], "maps"))
		return cmocka_run_group_tests(maps, NULL, NULL);
	if (argc > 1 && !strcmp(argv[1], "rescue"))
		return run_rescue_tests();
	if (argc > 1 && !strcmp(argv[1], "shapes"))
		return run_shape_tests();
	if (argc > 1 && !strcmp(argv[1], "errands"))
		return cmocka_run_group_tests(errands, NULL, NULL);
#ifdef CRASH_RDMA
	if (argc > 1 && !strcmp(argv[1], "rdma"))
		return run_rdma_tests();
	if (argc == 4)
		return replay_rdma_case(argv + 1);
#endif
	if (argc > 1 && !strcmp(argv[1], "remote"))
		cmocka_set_test_filter("*remote*");
	if (argc == 1 || !strcmp(argv[1], "remote"))
		return cmocka_run_group_tests(crashes, NULL, NULL);
	replayed_case = strtoull(argv[1], NULL, 10);
	return cmocka_run_group_tests(replay, NULL, NULL);
}
