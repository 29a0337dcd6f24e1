/* SPDX-License-Identifier: BSD-3-Clause */
#include "plans.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

#define DEEPEN 10
#define TRIES 40
#define NUMBERS_IN_A_TRY 1000003

static const struct volume_kind volume_kinds[VOLUME_KINDS] = {
	[ON_MIRROR] = { { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false },
	[ON_LEVEL_5] = { { PMRAID_LEVEL_5, 3, 16 * KIB, 0, 0 }, false },
	[ON_LEVEL_6] = { { PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 }, false },
	[ON_STRIPS] = { { PMRAID_LEVEL_5, 4, 32 * KIB, 0, 4 * KIB }, false },
	[ON_SUMMED_MIRROR] = { { PMRAID_LEVEL_1, 2, 0, 0, 0 }, true },
	[ON_SUMMED_STRIPS] = { { PMRAID_LEVEL_5, 3, 64 * KIB, 0, 4 * KIB }, true },
	[ON_LEVEL_0] = { { PMRAID_LEVEL_0, 2, 64 * KIB, 0, 0 }, false },
	[ON_LARGE_STRIPS] = { { PMRAID_LEVEL_6, 4, 64 * KIB, 0, 16 * KIB }, false },
	[ON_SUMMED_LEVEL_6] = { { PMRAID_LEVEL_6, 4, 64 * KIB, 0, 0 }, true },
};

unsigned plan_rounds(unsigned most)
{
	return test_is_long() ? most : 1;
}

struct trial plan_trial(uint64_t number, struct counts *counts)
{
	const struct volume_kind *kind = &volume_kinds[(number + test_seed()) % VOLUME_KINDS];
	struct rng rng = rng_stream(~number);
	uint64_t away = bit((unsigned)rng_below(&rng, kind->layout.members));
	uint64_t medium = rng_below(&rng, 8);

	if (rng_below(&rng, 5) || !layout_tolerates(&kind->layout, away))
		away = 0;
	return (struct trial){ .number = number,
			       .kind = kind,
			       .medium = medium < MEDIUM_COUNT ? (enum medium)medium : MEDIUM_DAX,
			       .away = away,
			       .data_bytes = 4 * MIB,
			       .points_in_a_write = test_is_long() ? 8 : 2,
			       .thorough = !SANITIZED && !test_is_quick(),
			       .deepen = DEEPEN,
			       .counts = counts };
}

void plan_on_kind(struct trial *trial, unsigned kind)
{
	trial->kind = &volume_kinds[kind];
	trial->medium = MEDIUM_DAX;
	trial->away = 0;
}

static const char *describe(const struct trial *trial)
{
	static const char *const media[] = { "dax", "eADR", "page" };
	static char text[sizeof(trial->name) + sizeof(trial->broken) + 256];
	const struct layout_case *layout = &trial->kind->layout;

	(void)snprintf(text, sizeof(text),
		       "%s, on level %s with %u %s members, %#" PRIx64 " away, page size %" PRIu64
		       "%s: %s",
		       trial->name, level_rules(layout->level)->name, layout->members,
		       media[trial->medium], trial->away, layout->page_bytes,
		       trial->kind->checksums ? ", checksums" : "", trial->broken);
	return text;
}

void expect_promises_kept(struct trial *trial)
{
	if (!trial_run(trial))
		fail_test("%s\nReplay with PMRAID_TEST_SEED=%" PRIu64 "%s", describe(trial),
			  test_seed(), test_is_long() ? " PMRAID_TEST_LONG=1" : "");
}

void expect_a_broken_promise(const struct trial *trial, const char *cause)
{
	struct counts counts = { 0 };

	for (uint64_t try = 0; try < TRIES; try++) {
		struct trial planted = *trial, sound;

		planted.number += try * NUMBERS_IN_A_TRY;
		planted.counts = &counts;
		planted.thorough = false;
		sound = planted;
		sound.plant = PLANT_NOTHING;
		if (trial_run(&planted))
			continue;
		if (planted.broken_depth <= (trial->plant == PLANT_LATE_RECOVERY))
			fail_test("%s showed without the crash that it needs: %s", cause,
				  describe(&planted));
		print_message("%s: found in %" PRIu64 " states, as %.*s\n", cause, counts.states,
			      (int)strcspn(planted.broken, ";\n"), planted.broken);
		if (trial->plant != PLANT_NOTHING)
			expect_promises_kept(&sound);
		return;
	}
	fail_test("%s broke no promise in %" PRIu64 " states of %s", cause, counts.states,
		  trial->name);
}

void print_counts(const struct counts *counts)
{
	print_message("%" PRIu64 " trials, %" PRIu64 " states (%" PRIu64 " after a kill, %" PRIu64
		      " with members lost, %" PRIu64
		      " after a second crash); of changes in flight, %" PRIu64
		      " were lost and %" PRIu64 " kept; the engine wrote in %" PRIu64
		      " recoveries, and %" PRIu64 " states are from inside those\n",
		      counts->trials, counts->states, counts->kills, counts->losses,
		      counts->second_crashes, counts->found_old, counts->found_new, counts->repairs,
		      counts->crashed_repairs);
}

void expect_variety(const struct counts *counts)
{
	print_counts(counts);
	assert_true(counts->kills && counts->losses && counts->second_crashes);
	assert_true(counts->found_old && counts->found_new);
}

void plan_run(int argc, char **argv)
{
	/* The usual run checks the same states each time; the long one looks for new ones. */
	if (!test_is_long())
		setenv("PMRAID_TEST_SEED", "1", 0);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
}
