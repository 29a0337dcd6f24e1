/* SPDX-License-Identifier: BSD-3-Clause */
#include "proofs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../cases.h"
#include "check.h"
#include "network.h"
#include "takeovers.h"

#define WANTED_STATES_LONG 500000 /* of each family, by each method */

/* A case of the usual run. The first layout is a local copy and a remote one. */
struct staple {
	enum family family;
	const char *workload;
	enum medium medium;
	uint64_t remote, away;
	bool sanitized; /* it runs under a sanitizer too */
};

#define PAIR(family, workload, ...) { FAMILY_##family, workload, MEDIUM_DAX, 0x2, 0, __VA_ARGS__ }

static const struct staple staples[] = {
	PAIR(REMOTE, "small", false),
	PAIR(REMOTE, "ragged", true),
	PAIR(REMOTE, "crossing chunks", false),
	PAIR(REMOTE, "atomic", false),
	PAIR(REMOTE, "rounds", false),
	PAIR(REMOTE, "close and reopen", false),
	PAIR(REMOTE, "heartbeat", false),
	PAIR(REMOTE, "failover", false),
	PAIR(REMOTE, "link dies in a write", false),
	PAIR(REMOTE, "link dies in a batch", true),
	PAIR(REMOTE, "link dies in an atomic batch", false),
	PAIR(REMOTE, "link dies in an epoch", false),
	PAIR(REMOTE, "link dies in its return", false),
	PAIR(REMOTE, "takeover and back", false),
	PAIR(REMOTE, "takeover of a torn reservation", false),
	PAIR(REMOTE, "takeover in a write", false),
	PAIR(REMOTE, "takeover in a batch", true),
	PAIR(REMOTE, "takeover in an atomic batch", false),
	PAIR(REMOTE_BATCHES, "joined batch", false),
	PAIR(REMOTE_BATCHES, "atomic each", false),
	PAIR(REMOTE_SUMS, "ragged", false),
	PAIR(REMOTE_SUMS, "link dies in a batch", false),
	PAIR(REMOTE_MAPS, "persists", false),
	{ FAMILY_REMOTE, "ragged", MEDIUM_DAX, 0x2, 0x1, false },
	{ FAMILY_REMOTE, "re-add", MEDIUM_DAX, 0x5, 0, false },
	{ FAMILY_REMOTE, "rounds", MEDIUM_DAX, 0x6, 0x1, false },
	{ FAMILY_REMOTE, "rounds", MEDIUM_EADR, 0x2, 0, false },
	{ FAMILY_REMOTE, "rounds", MEDIUM_PAGE, 0x2, 0, false },
	{ FAMILY_REMOTE, "link dies in a batch", MEDIUM_PAGE, 0x2, 0, false },
	{ FAMILY_REMOTE, "takeover and back", MEDIUM_PAGE, 0x2, 0, false },
};

static const struct workload *takeover_named(const char *name)
{
	for (size_t i = 0; i < takeover_workload_count; i++)
		if (!strcmp(takeover_workloads[i].name, name))
			return &takeover_workloads[i];
	for (size_t i = 0; i < local_takeover_workload_count; i++)
		if (!strcmp(local_takeover_workloads[i].name, name))
			return &local_takeover_workloads[i];
	return NULL;
}

/* A takeover has no number of its own: it takes the place of another case's workload. */
static struct crash_case case_of(const struct staple *staple, const struct transport *method)
{
	const struct workload *takeover = takeover_named(staple->workload);
	struct crash_case chosen;

	for (uint64_t number = 0; number < case_count(staple->family); number++) {
		if (!case_numbered(first_case(staple->family) + number, &chosen))
			continue;
		chosen.transport = method;
		if (takeover)
			chosen.workload = takeover;
		if (!strcmp(chosen.workload->name, staple->workload) &&
		    chosen.medium == staple->medium && chosen.layout->remote == staple->remote &&
		    chosen.away == staple->away)
			return chosen;
	}
	fail_test("there is no such case of the workload \"%s\"", staple->workload);
}

/* A target refuses the appliance method for a member in the page cache. */
static bool is_possible(const struct crash_case *chosen)
{
	return chosen->transport != &appliance || chosen->medium != MEDIUM_PAGE;
}

static void run_at_random(enum family family, const struct transport *method, struct tally *tally)
{
	uint64_t wanted = tally->states + WANTED_STATES_LONG;
	struct rng rng = rng_stream(~(uint64_t)family);
	struct crash_case chosen;

	while (tally->states < wanted) {
		const struct workload *takeover =
			&takeover_workloads[rng_below(&rng, takeover_workload_count)];

		if (!case_numbered(first_case(family) + rng_below(&rng, 1000 * case_count(family)),
				   &chosen))
			continue;
		chosen.transport = method;
		if (family != FAMILY_REMOTE_MAPS && takeover->suits(chosen.layout, chosen.away) &&
		    !rng_below(&rng, 3))
			chosen.workload = takeover;
		if (is_possible(&chosen))
			case_run_or_fail(&chosen, tally);
	}
}

static void promises_hold(void **state)
{
	static const enum family families[] = { FAMILY_REMOTE, FAMILY_REMOTE_BATCHES,
						FAMILY_REMOTE_SUMS, FAMILY_REMOTE_MAPS };
	const struct transport *method = *state;
	struct tally tally = { 0 };

	network = (struct network){ 0 };
	for (size_t i = 0; i < COUNT_OF(staples); i++) {
		struct crash_case chosen = case_of(&staples[i], method);

		if (is_possible(&chosen) && (!SANITIZED || staples[i].sanitized))
			case_run_or_fail(&chosen, &tally);
	}
	for (size_t i = 0; test_is_long() && i < COUNT_OF(families); i++) {
		run_at_random(families[i], method, &tally);
		print_message("family %zu of %zu has passed; %" PRIu64 " states so far\n", i + 1,
			      COUNT_OF(families), tally.states);
	}
	print_message("%" PRIu64 " states (%" PRIu64 " after a cut of the primary alone, %" PRIu64
		      " of the target alone, %" PRIu64 " after a kill of both, %" PRIu64
		      " after a second crash), %" PRIu64 " later losses\n",
		      tally.states, tally.primary_cuts, tally.target_cuts, tally.kills,
		      tally.second_crashes, tally.later_losses);
	print_message("%" PRIu64 " targets killed, cut or cut off under a primary; %" PRIu64
		      " late arrivals; %" PRIu64 " returns by the dirty map\n",
		      tally.link_deaths, network.late_arrivals, tally.partial_returns);
	print_message("%" PRIu64 " takeovers, and %" PRIu64 " opens after a crash in one; %" PRIu64
		      " requests that store, and %" PRIu64 " puts\n",
		      tally.takeovers, tally.undecided_takeovers, network.requests, network.puts);
	assert_true(tally.primary_cuts && tally.target_cuts && tally.kills &&
		    tally.second_crashes && tally.link_deaths && network.late_arrivals &&
		    tally.partial_returns && tally.takeovers);
	assert_true(SANITIZED || tally.undecided_takeovers);
	assert_int_equal(network.puts > 0, method == &appliance);
}

/* The case must break a promise with what has been taken away, and keep them all with it. */
static void show_need(const char *what, struct staple staple, const struct transport *method,
		      struct omission omission)
{
	struct crash_case chosen = case_of(&staple, method);
	struct tally tally = { 0 };
	const char *broken = case_run(&chosen, omission, &tally);

	for (unsigned round = 1; !broken && round < PROOF_ROUNDS; round++) {
		chosen.number += case_count(staple.family);
		broken = case_run(&chosen, omission, &tally);
	}
	network.omits_reads = false;
	if (!broken)
		fail_test("no promise broke without %s: remove it, or extend the simulator", what);
	print_message("without %s: %.*s\n", what, (int)strcspn(broken, "\n"), broken);
	case_run_or_fail(&chosen, &tally);
}

void show_need_on_a_target(enum fence_site site, const char *name)
{
	const char *workload = site == FENCE_RESERVED ? "takeover of a torn reservation" : "small";

	show_need(name, (struct staple)PAIR(REMOTE, workload, false), &general_purpose,
		  (struct omission){ site, OMIT_BOTH });
}

static void a_put_needs_its_read(void **state)
{
	(void)state;
	network.omits_reads = true;
	show_need("the read that closes a put", (struct staple)PAIR(REMOTE, "small", false),
		  &appliance, (struct omission){ 0 });
}

static void a_torn_takeover_must_be_spoilt(void **state)
{
	(void)state;
	show_need("the spoiling of a torn takeover",
		  (struct staple)PAIR(REMOTE, "local takeover after a torn one", false),
		  &general_purpose, (struct omission){ FENCE_TORN_SPOILT, OMIT_BOTH });
}

static void a_local_takeover_holds(void **state)
{
	struct tally tally = { 0 };

	(void)state;
	network = (struct network){ 0 };
	for (size_t i = 0; i < local_takeover_workload_count; i++) {
		for (enum medium medium = 0; medium < (SANITIZED ? 1 : MEDIUM_COUNT); medium++) {
			struct staple staple = {
				FAMILY_REMOTE, local_takeover_workloads[i].name, medium, 0x2, 0,
				false
			};
			struct crash_case chosen = case_of(&staple, &general_purpose);

			for (unsigned round = test_is_long() ? 10 : 1; round; round--) {
				case_run_or_fail(&chosen, &tally);
				chosen.number += case_count(FAMILY_REMOTE);
			}
		}
	}
	print_message("%" PRIu64 " states; %" PRIu64 " takeovers, and %" PRIu64
		      " opens after a crash in one\n",
		      tally.states, tally.takeovers, tally.undecided_takeovers);
	assert_true(tally.takeovers && tally.undecided_takeovers && tally.kills);
	show_need("the fence of a local takeover",
		  (struct staple)PAIR(REMOTE, "local takeover", false), &general_purpose,
		  (struct omission){ FENCE_RESERVED, OMIT_LOCAL });
}

int run_rdma_tests(void)
{
	const struct CMUnitTest tests[] = {
		{ "general_purpose", promises_hold, NULL, NULL, (void *)&general_purpose },
		{ "appliance", promises_hold, NULL, NULL, (void *)&appliance },
		cmocka_unit_test(a_put_needs_its_read),
		cmocka_unit_test(a_torn_takeover_must_be_spoilt),
		cmocka_unit_test(a_local_takeover_holds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

static void the_case_keeps_its_promises(void **state)
{
	char **args = *state;
	struct tally tally = { 0 };
	struct crash_case chosen;

	if (!case_numbered(strtoull(args[0], NULL, 10), &chosen))
		fail_test("there is no case %s", args[0]);
	chosen.transport = strcmp(args[1], appliance.name) ? &general_purpose : &appliance;
	if (takeover_named(args[2]))
		chosen.workload = takeover_named(args[2]);
	assert_string_equal(args[1], chosen.transport->name);
	assert_string_equal(args[2], chosen.workload->name);
	case_run_or_fail(&chosen, &tally);
	print_message("%" PRIu64 " states\n", tally.states);
}

int replay_rdma_case(char **args)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test_prestate(the_case_keeps_its_promises,
								      (void *)args) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
