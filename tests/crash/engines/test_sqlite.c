/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Power cuts under SQLite and the VFS. After each, the database must pass its integrity check and
 * hold the last commit that returned, or the one in flight. An argument chooses tests by name.
 */
#include <stdio.h>

#include "check.h"
#include "plans.h"
#include "sqlite_boots.h"
#include "sqlite_stories.h"

/* The first four keep a journal or WAL on the volume. */
static const char *const journal_modes[] = {
	"delete", "wal", "truncate", "persist", "memory", "off"
};
#define SAFE_MODES 4
static const char *const sync_levels[] = { "OFF", "NORMAL", "FULL", "EXTRA" };
static const char *const other_pragmas[] = {
	"",
	"PRAGMA locking_mode = EXCLUSIVE",
	"PRAGMA page_size = 1024",
	"PRAGMA secure_delete = OFF; PRAGMA page_size = 4096",
	"PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE",
};

struct sql_trial {
	struct trial trial;
	struct sql_script script;
};

struct setting {
	const char *journal_mode, *sync_level, *pragmas;
};

static struct trial *plan(struct sql_trial *planned, uint64_t number, const char *const *steps,
			  struct setting setting, struct counts *counts)
{
	struct trial *trial = &planned->trial;

	planned->script = (struct sql_script){ steps, setting.journal_mode, "" };
	(void)snprintf(planned->script.pragmas, sizeof(planned->script.pragmas),
		       "%s; PRAGMA synchronous = %s", setting.pragmas, setting.sync_level);
	*trial = plan_trial(number, counts);
	trial->story = sql_story;
	trial->recover = sql_recover;
	trial->script = &planned->script;
	(void)snprintf(trial->name, sizeof(trial->name), "journal mode %s, synchronous %s, \"%s\"",
		       setting.journal_mode, setting.sync_level, setting.pragmas);
	return trial;
}

/* Consecutive numbers go through each pair of the first `modes` and a level of synchronous. */
static struct setting setting_of(uint64_t number, size_t modes)
{
	return (struct setting){ journal_modes[number % modes],
				 sync_levels[number / modes % COUNT_OF(sync_levels)],
				 other_pragmas[(number + test_seed()) % COUNT_OF(other_pragmas)] };
}

static void small_commits_are_durable_in_every_mode(void **state)
{
	const size_t pairs = COUNT_OF(journal_modes) * COUNT_OF(sync_levels);
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < pairs * plan_rounds(6); number++)
		expect_promises_kept(plan(&planned, number + number / pairs, small_commits,
					  setting_of(number, COUNT_OF(journal_modes)), &counts));
	expect_variety(&counts);
}

static void large_commits_are_rolled_back_or_whole(void **state)
{
	const size_t pairs = SAFE_MODES * COUNT_OF(sync_levels);
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < pairs * plan_rounds(6); number++)
		expect_promises_kept(plan(&planned, number, large_commit,
					  setting_of(number, SAFE_MODES), &counts));
	expect_variety(&counts);
	assert_true(counts.repairs && counts.crashed_repairs);
}

static void a_database_shrinks_safely(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < UINT64_C(4) * plan_rounds(9); number++) {
		struct setting setting = setting_of(number, 2);
		bool by_itself = number % 4 == 1 || number % 4 == 2;

		if (by_itself)
			setting.pragmas = "PRAGMA auto_vacuum = FULL";
		expect_promises_kept(plan(&planned, number, shrinking, setting, &counts));
	}
	expect_variety(&counts);
}

static void transactions_larger_than_memory_are_atomic(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < UINT64_C(2) * plan_rounds(9); number++) {
		struct setting setting = setting_of(number, 2);
		struct trial *trial = plan(&planned, number, spilling, setting, &counts);

		trial->data_bytes = 6 * MIB;
		trial->thorough = false;
		expect_promises_kept(trial);
		trial = plan(
			&planned, number, refilling,
			(struct setting){ "delete", setting.sync_level, "PRAGMA page_size = 4096" },
			&counts);
		trial->thorough = false;
		expect_promises_kept(trial);
		/* Appending needs no journal. */
		setting.journal_mode = number % 2 ? "off" : "delete";
		expect_promises_kept(plan(&planned, number + 2, appending, setting, &counts));
	}
	expect_variety(&counts);
}

static void checkpoints_lose_no_commit(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < (uint64_t)VOLUME_KINDS * plan_rounds(3); number++) {
		struct setting setting = { "wal", sync_levels[number % COUNT_OF(sync_levels)],
					   number % 5 == 2 ? "PRAGMA page_size = 512" : "" };

		expect_promises_kept(plan(&planned, number, checkpoints, setting, &counts));
		if (number % 4 == 0)
			expect_promises_kept(
				plan(&planned, number, long_restart, setting, &counts));
	}
	expect_variety(&counts);
}

static void a_wal_survives_its_move_after_a_grow(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < UINT64_C(2) * plan_rounds(4); number++) {
		struct setting setting = { "wal", sync_levels[number % COUNT_OF(sync_levels)], "" };
		struct trial *trial = plan(&planned, number, growing, setting, &counts);

		plan_on_kind(trial, (unsigned)number);
		/* The mirror's WAL is longer than the new space, so it moves over itself. */
		trial->data_bytes = number == ON_MIRROR ? 6 * MIB : 2 * MIB;
		trial->points_in_a_write = 1;
		trial->deepen *= 4;
		trial->fills = true;
		trial->thorough = false;
		expect_promises_kept(trial);
	}
	expect_variety(&counts);
}

static void any_mix_of_commits_is_safe(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (uint64_t number = 0; number < UINT64_C(8) * plan_rounds(40); number++) {
		struct rng rng = rng_stream(number);
		const char *steps[MIXED_STEPS];
		struct trial *trial;

		mix_steps(steps, &rng);
		trial = plan(&planned, number, steps, setting_of(rng_below(&rng, 80), SAFE_MODES),
			     &counts);
		trial->data_bytes = 8 * MIB;
		trial->points_in_a_write = 1;
		trial->thorough = false;
		expect_promises_kept(trial);
	}
	expect_variety(&counts);
}

static struct trial *plan_on(struct sql_trial *planned, unsigned kind, const char *const *steps,
			     struct setting setting, struct counts *counts)
{
	struct trial *trial = plan(planned, kind, steps, setting, counts);

	plan_on_kind(trial, kind);
	return trial;
}

static const struct setting exclusive = { "delete", "FULL", "PRAGMA locking_mode = EXCLUSIVE" };

static void lone_pages_are_atomic_in_place(void **state)
{
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (unsigned kind = 0; kind < VOLUME_KINDS; kind++) {
		struct trial *trial = plan_on(&planned, kind, lone_pages, exclusive, &counts);

		trial->points_in_a_write = 8;
		if (trial->kind->layout.page_bytes)
			expect_promises_kept(trial);
	}
	expect_variety(&counts);
}

/* Level 0 has no write log, so a killed plain write can be seen, and then lost in a power cut. */
static void what_a_kill_left_stays_on_level_0(void **state)
{
	const char *const *const stories[] = { small_commits, checkpoints, large_commit };
	struct counts counts = { 0 };
	struct sql_trial planned;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(stories); i++) {
		struct trial *trial =
			plan_on(&planned, ON_LEVEL_0, stories[i],
				(struct setting){ journal_modes[i % 2], "FULL", "" }, &counts);

		trial->only_kills = true;
		trial->thorough = false;
		trial->deepen = 1;
		expect_promises_kept(trial);
	}
	print_counts(&counts);
	assert_true(counts.kills && counts.second_crashes);
}

static void planted_bugs_are_found(void **state)
{
	static const struct setting usual = { "delete", "FULL", "" }, wal = { "wal", "OFF", "" };
	static const struct {
		const char *cause;
		enum plant plant;
		unsigned kind;
		const char *const *steps;
		const struct setting *setting;
	} bugs[] = {
		{ "a commit that is not atomic", PLANT_NOT_ATOMIC, ON_MIRROR, small_commits,
		  &usual },
		{ "a commit in pieces", PLANT_SPLIT, ON_LEVEL_5, small_commits, &usual },
		{ "a FRESH page in place", PLANT_FRESH, ON_STRIPS, lone_pages, &exclusive },
		{ "a length before its pages", PLANT_LATE_DATA, ON_MIRROR, small_commits, &usual },
		{ "a commit that returns early", PLANT_LATE_COMMIT, ON_MIRROR, checkpoints, &wal },
		{ "a journal that goes before its rollback", PLANT_LATE_RECOVERY, ON_MIRROR,
		  large_commit, &usual },
	};
	struct sql_trial planned;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(bugs); i++) {
		struct trial *trial =
			plan_on(&planned, bugs[i].kind, bugs[i].steps, *bugs[i].setting, NULL);

		trial->plant = bugs[i].plant;
		if (trial->plant == PLANT_LATE_RECOVERY)
			trial->deepen = 1;
		expect_a_broken_promise(trial, bugs[i].cause);
	}
}

/* The manual gives this limit. */
static void a_large_commit_needs_its_journal(void **state)
{
	struct sql_trial planned;

	(void)state;
	for (size_t mode = SAFE_MODES; mode < COUNT_OF(journal_modes); mode++) {
		struct setting setting = { journal_modes[mode], "FULL", "" };
		struct trial *trial = plan_on(&planned, ON_MIRROR, large_commit, setting, NULL);

		expect_a_broken_promise(trial, trial->name);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_commits_are_durable_in_every_mode),
		cmocka_unit_test(large_commits_are_rolled_back_or_whole),
		cmocka_unit_test(a_database_shrinks_safely),
		cmocka_unit_test(transactions_larger_than_memory_are_atomic),
		cmocka_unit_test(checkpoints_lose_no_commit),
		cmocka_unit_test(a_wal_survives_its_move_after_a_grow),
		cmocka_unit_test(any_mix_of_commits_is_safe),
		cmocka_unit_test(lone_pages_are_atomic_in_place),
		cmocka_unit_test(what_a_kill_left_stays_on_level_0),
		cmocka_unit_test(planted_bugs_are_found),
		cmocka_unit_test(a_large_commit_needs_its_journal),
	};

	plan_run(argc, argv);
	return cmocka_run_group_tests(tests, sql_start, NULL);
}
