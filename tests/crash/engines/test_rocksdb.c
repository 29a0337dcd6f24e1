/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Power cuts under the RocksDB file system. After each, its names and bytes must be those of the
 * last call that returned, or of the one in flight, and no space may be missing. An argument
 * chooses tests by name.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "check.h"
#include "plans.h"
#include "rocksdb_boots.h"

/*
 * Takes the place of the clock that files are stamped with, so that a seed replays the same stores.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
time_t time(time_t *now)
{
	const time_t fixed = 1700000000;

	if (now)
		*now = fixed;
	return fixed;
}

static struct trial plan(uint64_t number, const char *story, struct counts *counts)
{
	struct trial trial = plan_trial(number, counts);

	trial.story = store_story;
	trial.recover = store_recover;
	trial.script = story;
	trial.data_bytes = 2 * MIB;
	(void)snprintf(trial.name, sizeof(trial.name), "the story \"%s\"", story);
	return trial;
}

/* On every kind of volume. Stories that are slow to check get one state at each point. */
static struct counts tell(const char *story, unsigned most_rounds, bool slow)
{
	struct counts counts = { 0 };

	for (unsigned number = 0; number < VOLUME_KINDS * plan_rounds(most_rounds); number++) {
		struct trial trial = plan(number, story, &counts);

		if (!strcmp(story, "growth"))
			trial.away = 0; /* a grow needs every member */
		if (slow) {
			trial.thorough = false;
			trial.points_in_a_write = test_is_long() ? 4 : 1;
		}
		expect_promises_kept(&trial);
	}
	expect_variety(&counts);
	return counts;
}

static void the_format_and_appends_are_atomic(void **state)
{
	(void)state;
	assert_true(tell("appends", 4, false).crashed_repairs);
}

static void changes_of_names_are_atomic(void **state)
{
	(void)state;
	tell("names", 4, false);
}

static void freed_space_shows_no_old_bytes(void **state)
{
	(void)state;
	tell("truncations", 4, false);
}

static void a_scattered_file_keeps_its_extents(void **state)
{
	(void)state;
	tell("fragments", 4, true);
}

static void the_table_grows_and_shrinks_safely(void **state)
{
	(void)state;
	assert_true(tell("table", 4, true).crashed_repairs);
}

static void a_full_volume_grows_safely(void **state)
{
	(void)state;
	tell("growth", 4, true);
}

static void any_mix_of_calls_is_safe(void **state)
{
	(void)state;
	tell("mix", 40, true);
}

/* Level 0 has no write log, so a killed plain write can be seen, and then lost in a power cut. */
static void what_a_kill_left_stays_on_level_0(void **state)
{
	struct counts counts = { 0 };

	(void)state;
	for (unsigned number = 0; number < 2 * plan_rounds(10); number++) {
		struct trial trial = plan(number, number % 2 ? "appends" : "truncations", &counts);

		plan_on_kind(&trial, ON_LEVEL_0);
		trial.only_kills = true;
		trial.deepen = 1;
		expect_promises_kept(&trial);
	}
	print_counts(&counts);
	assert_true(counts.kills && counts.second_crashes);
}

static struct trial plan_database(uint64_t number, struct counts *counts)
{
	struct trial trial = plan(number, "RocksDB", counts);

	trial.story = database_story;
	trial.recover = database_recover;
	trial.thorough = false;
	trial.points_in_a_write = 1;
	trial.deepen = 100; /* each open writes much */
	return trial;
}

/* Its threads make each run differ, so the seed does not replay a failure exactly. */
static void rocksdb_loses_no_synced_write(void **state)
{
	struct counts counts = { 0 };

	(void)state;
	for (unsigned number = 0; number < 3 * plan_rounds(12); number++) {
		struct trial trial = plan_database(number, &counts);

		if (number <= ON_LEVEL_6)
			plan_on_kind(&trial, number);
		expect_promises_kept(&trial);
	}
	expect_variety(&counts);
}

static void planted_bugs_are_found(void **state)
{
	static const struct {
		const char *cause;
		enum plant plant;
		unsigned kind;
		const char *story; /* NULL for RocksDB's */
	} bugs[] = {
		{ "records that are not atomic", PLANT_NOT_ATOMIC, ON_MIRROR, "names" },
		{ "a rename in two steps", PLANT_SPLIT, ON_LEVEL_5, "names" },
		{ "records that are FRESH", PLANT_FRESH, ON_STRIPS, "table" },
		{ "a length before its bytes", PLANT_LATE_DATA, ON_LEVEL_6, "appends" },
		{ "a call that returns early", PLANT_LATE_COMMIT, ON_MIRROR, "truncations" },
		{ "a gap that is not zeroed", PLANT_NO_ZEROS, ON_MIRROR, "truncations" },
		{ "a sync that returns early", PLANT_LATE_COMMIT, ON_MIRROR, NULL },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(bugs); i++) {
		struct trial trial =
			bugs[i].story ? plan(i, bugs[i].story, NULL) : plan_database(i, NULL);

		plan_on_kind(&trial, bugs[i].kind);
		trial.plant = bugs[i].plant;
		expect_a_broken_promise(&trial, bugs[i].cause);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_format_and_appends_are_atomic),
		cmocka_unit_test(changes_of_names_are_atomic),
		cmocka_unit_test(freed_space_shows_no_old_bytes),
		cmocka_unit_test(a_scattered_file_keeps_its_extents),
		cmocka_unit_test(the_table_grows_and_shrinks_safely),
		cmocka_unit_test(a_full_volume_grows_safely),
		cmocka_unit_test(any_mix_of_calls_is_safe),
		cmocka_unit_test(what_a_kill_left_stays_on_level_0),
		cmocka_unit_test(rocksdb_loses_no_synced_write),
		cmocka_unit_test(planted_bugs_are_found),
	};

	plan_run(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
