/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid recover. */
#include <signal.h>
#include <stdio.h>

#include "harness.h"

/* Kills a writer of v once it has stored some of the file "data". */
static void crash_a_writer(void)
{
	struct job job;

	make_volume();
	make_random_file("data", 4 * MIB);
	run(0, "mkfifo pipe");
	job = start("exec pmraid write v < pipe");
	/* The pipe holds far less than this, so the writer is past its first block. */
	run(0, "{ cat data; kill -KILL %d; } > pipe", (int)job.pid);
	finish(&job, KILLED_BY(SIGKILL));
}

static void assert_data_survived(void)
{
	run(0, "pmraid read --length 1M v | cmp -n 1048576 - data");
}

static void split_a_mirror(void)
{
	run(0, "pmraid create --level 1 --size 32M v/a v/b v/c && "
	       "echo one | pmraid write --degraded v/a v/c && "
	       "echo two | pmraid write --degraded v/b");
}

static void run_the_command_at(const char *pointer)
{
	FILE *script = fopen("script", "we");

	require(script);
	fputs(json_text(pointer), script);
	assert_int_equal(fclose(script), 0);
	run(0, "bash script");
}

static void a_clean_volume_is_left_alone(void **state)
{
	(void)state;
	make_volume();
	remember_files();
	run(0, "pmraid recover v");
	assert_has(out, "nothing to do");
	run(0, "pmraid recover --json --degraded v/a v/b");
	assert_false(json_object_get_boolean(json_at("/recovered")));
	assert_int_equal(json_object_array_length(json_at("/dropped_slots")), 0);
	assert_string_equal(json_text("/state"), "degraded");
	run(0, "pmraid recover --winner v/a v");
	assert_has(out, "nothing to do");
	refused(1, "nowhere", "pmraid recover nowhere");
	refused(USAGE, "--winner", "pmraid recover v --winner");
	assert_files_unchanged();
}

static void a_crash_is_recovered_and_reported(void **state)
{
	(void)state;
	crash_a_writer();
	run(0, "pmraid recover --json v");
	assert_true(json_object_get_boolean(json_at("/recovered")));
	assert_true(json_number("/recovered_records") > 0);
	assert_int_equal(json_number("/recovered_batches"), 0);
	assert_true(json_number("/recovery_ns") > 0);
	assert_string_equal(json_text("/state"), "healthy");
	run(0, "pmraid recover v");
	assert_has(out, "nothing to do");
	assert_data_survived();
}

static void recovery_drops_an_absent_member_only_if_told_to(void **state)
{
	(void)state;
	crash_a_writer();
	run(0, "rm v/b");
	remember_files();
	refused(1, "--degraded", "pmraid recover v");
	assert_files_unchanged();
	run(0, "pmraid recover --degraded v");
	assert_has(out, "from a crash");
	assert_has(out, "Dropped      slot 1,");
	assert_has(out, "State        degraded\n");
	assert_data_survived();
}

static void a_split_brain_is_shown_and_nothing_changes(void **state)
{
	(void)state;
	split_a_mirror();
	remember_files();
	run(1, "echo notes > v/notes; pmraid recover v");
	assert_has(err, "diverged");
	assert_int_equal(count_of(out, "Side "), 2);
	assert_has(out, "/v/c (slot 2)\n");
	assert_has(out, "Calls failed slots 0, 2\n");
	assert_has(out, "/v/b v\n");
	run(1, "rm v/notes; pmraid recover --json v/c v/b v/a");
	assert_int_equal(json_object_array_length(json_at("/sides")), 2);
	assert_has(json_text("/sides/0/members/1/path"), "/v/c");
	assert_int_equal(json_number("/sides/0/failed_slots/0"), 1);
	assert_int_equal(json_number("/sides/1/members/0/slot"), 1);
	assert_true(json_number("/sides/1/epoch") > 1);
	refused(1, "v/c", "pmraid recover --winner v/c v/a v/b");
	assert_files_unchanged();
}

static void the_winner_is_kept(void **state)
{
	(void)state;
	split_a_mirror();
	run(0, "pmraid recover --json --winner v/b v");
	assert_string_equal(json_text("/state"), "degraded");
	run(0, "pmraid read --length 4 v");
	assert_string_equal(out, "two\n");
	run(0, "pmraid recover v");
	assert_has(out, "nothing to do");
}

static void a_member_that_has_lost_cannot_win(void **state)
{
	(void)state;
	split_a_mirror();
	run(0, "pmraid recover --winner v/b v");
	assert_has(out, "the side of v/b");
	remember_files();
	refused(1, "v/a cannot win", "pmraid recover --winner v/a v");
	run(1, "pmraid recover --force --yes --winner v/a v");
	assert_has(err, "v/a cannot win");
	run(0, "pmraid recover --winner v/b v");
	assert_has(err, "--winner is ignored");
	assert_int_equal(count_of(out, "Kept"), 0);
	assert_files_unchanged();
	run(0, "pmraid read --degraded --length 4 v/a v/c");
	assert_string_equal(out, "one\n");
}

static void a_clone_that_has_lost_cannot_win(void **state)
{
	(void)state;
	make_volume();
	run(0, "cp -r v clone && echo one | pmraid write v && echo two | pmraid write clone");
	run(0, "pmraid recover --winner v/a v clone");
	refused(1, "clone/a cannot win", "pmraid recover --winner clone/a v clone");
}

static void the_command_shown_works_as_it_is(void **state)
{
	(void)state;
	split_a_mirror();
	run(1, "mv v/a \"./-it's \\$a\"; mv v/b 'v/\033\\b'\\'; rm v/c; "
	       "pmraid recover --json -- -it* v");
	assert_has(json_text("/sides/0/command"), "--degraded");
	assert_int_equal(count_of(json_text("/sides/1/command"), "--degraded"), 0);
	assert_has(json_text("/sides/1/command"), "/v/\\x1b\\\\b\\''");
	run_the_command_at("/sides/0/command");
	run(0, "pmraid read --length 4 -- -it* v");
	assert_string_equal(out, "one\n");
}

static void duplicates_and_stale_members_are_not_sides(void **state)
{
	(void)state;
	run(0, "pmraid create --level 1 --size 32M v/a v/b && cp v/a v/old && "
	       "echo one | pmraid write v/a v/b && cp v/a v/twin");
	refused(1, "copies of the same member", "pmraid recover v");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(a_clean_volume_is_left_alone),
		CLI_TEST(a_crash_is_recovered_and_reported),
		CLI_TEST(recovery_drops_an_absent_member_only_if_told_to),
		CLI_TEST(a_split_brain_is_shown_and_nothing_changes),
		CLI_TEST(the_winner_is_kept),
		CLI_TEST(a_member_that_has_lost_cannot_win),
		CLI_TEST(a_clone_that_has_lost_cannot_win),
		CLI_TEST(the_command_shown_works_as_it_is),
		CLI_TEST(duplicates_and_stale_members_are_not_sides),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
