/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid write and pmraid read. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "harness.h"

static void every_level_returns_what_was_written(void **state)
{
	static const char *const levels[] = { "0", "linear", "1", "4", "5", "6", "10" };

	(void)state;
	make_random_file("data", 5000003);
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		run(0, "pmraid create --level %s --size 32M v/a v/b v/c v/d", levels[i]);
		run(0, "pmraid write --offset 12345 v/ < data");
		assert_string_equal(err, "");
		run(0, "pmraid read --offset=12345 --length=5000003 v/d v/c v/b v/a > copy");
		assert_string_equal(err, "");
		run(0, "cmp data copy && pmraid read --length 12345 v | cmp -n 12345 - /dev/zero");
		run(0,
		    "cat data | pmraid write --fresh v && pmraid read v | cmp -n 5000003 - data");
		run(0, "rm v/*");
	}
}

static void a_missing_member_needs_degraded(void **state)
{
	(void)state;
	make_volume();
	make_random_file("data", MIB);
	run(0, "pmraid write v < data && rm v/b");
	refused(1, "--degraded", "pmraid read v");
	refused(1, "--degraded", "pmraid write v < data");
	run(0, "pmraid read --degraded --length 1M v | cmp - data");
	assert_has(err, "degraded, without slot 1");
	run(0, "pmraid write --degraded --offset 7 v < data");
	run(0, "pmraid read --offset 7 --length 1M v | cmp - data");
}

static void a_range_past_the_end_changes_nothing(void **state)
{
	int64_t size = make_volume();

	(void)state;
	make_random_file("data", 1001);
	remember_files();
	refused(1, "past the end", "pmraid read --length 1G v");
	refused(1, "past the end", "pmraid read --offset 1G v");
	refused(1, "past the end", "pmraid read --offset 1 --length 9223372036854775807 v");
	refused(1, "past the end", "pmraid write --offset 1G v < data");
	run(1, "pmraid write --offset %" PRId64 " v < data", size - 1000);
	assert_has(err, "nothing was written");
	run(0, "pmraid read --offset %" PRId64 " v && pmraid read --length 0 v", size);
	assert_string_equal(out, "");
	run(0, "pmraid read v | wc -c | grep -qx %" PRId64, size);
	assert_files_unchanged();
	/* Only what is left of a file counts. */
	run(0, "{ dd bs=1 count=1 of=/dev/null; pmraid write --offset %" PRId64 " v; } < data",
	    size - 1000);
}

static void a_pipe_is_stored_up_to_the_end(void **state)
{
	int64_t size = make_volume();
	char stored[64];

	(void)state;
	make_random_file("data", size + 1);
	run(1, "cat data | pmraid write v");
	snprintf(stored, sizeof(stored), "(%" PRId64 " bytes) from offset 0", size);
	assert_has(err, stored);
	run(0, "pmraid read v | cmp -n %" PRId64 " - data", size);
	run(0, "head -c %" PRId64 " data | pmraid write v", size);
	assert_string_equal(err, "");
}

static void a_member_is_never_the_stream(void **state)
{
	(void)state;
	make_volume();
	remember_files();
	refused(1, "a member of this volume", "ln v/b link; pmraid write v < link");
	refused(1, "a member of this volume", "pmraid read v >> v/a");
	run(1, "pmraid write --offset 1G v >&- 2>&-");
	assert_files_unchanged();
}

static void stream_errors_are_reported(void **state)
{
	(void)state;
	make_volume();
	refused(1, "No space left", "pmraid read v > /dev/full");
	refused(4, "No space left", "pmraid detail v > /dev/full");
	refused(1, "No space left", "pmraid examine v/a > /dev/full");
	refused(1, "standard output", "pmraid read v >&-");
	refused(1, "standard input", "pmraid write v <&-");
	refused(1, "Is a directory", "pmraid write v < v");
	run(0, "{ pmraid read v; echo $? >&2; } | true");
	assert_string_equal(err, "1\n");
}

static void a_signal_closes_the_volume_cleanly(void **state)
{
	static const int signals[] = { SIGINT, SIGTERM };

	(void)state;
	make_volume();
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		const char *text = i ? "world" : "hello";
		struct job job = start("exec pmraid write v");

		feed(&job, text);
		await_drained(&job);
		kill(job.pid, signals[i]);
		finish(&job, KILLED_BY(signals[i]));
		assert_has(err, "interrupted; stored 5 bytes");
		run(0, "pmraid read --length 5 v");
		assert_string_equal(out, text);
		assert_string_equal(err, "");
	}
}

static void read_recovers_after_a_killed_writer(void **state)
{
	int64_t size = make_volume();
	char command[64];
	struct job job;

	(void)state;
	/* One byte fills the volume, so it is written at once; the tool then waits for more. */
	snprintf(command, sizeof(command), "exec pmraid write --offset %" PRId64 " v", size - 1);
	job = start(command);
	feed(&job, "x");
	await_drained(&job);
	run(0, "until pmraid examine v/c | grep -q 'in use'; do sleep 0.01; done");
	run(0, "pmraid detail --json v");
	assert_true(json_object_get_boolean(json_at("/in_use")));
	run(1, "pmraid read v");
	kill(job.pid, SIGKILL);
	finish(&job, KILLED_BY(SIGKILL));
	run(0, "pmraid detail --json v");
	assert_true(json_object_get_boolean(json_at("/needs_recovery")));
	run(0, "pmraid read --length 1 v");
	assert_has(err, "recovering");
	run(0, "pmraid detail --json v");
	assert_false(json_object_get_boolean(json_at("/needs_recovery")));
}

static void skip_lost_keeps_what_survives(void **state)
{
	(void)state;
	make_random_file("data", 8 * MIB);
	run(0, "pmraid create --level 0 --chunk 2M --size 32M v/a v/b && pmraid write v < data");
	/* The reader is still in the first chunk, blocked on the pipe, when v/b loses its data. */
	run(0, "{ pmraid read --skip-lost --length 8M v; echo exit $? >&2; } | "
	       "{ dd bs=1 count=1 status=none; truncate -s 0 v/b; cat; } > copy");
	assert_has(err, "lost 2 MiB (2097152 bytes) at offset 2097152");
	assert_has(err, "exit 1");
	run(0,
	    "cmp -n 2M copy data && cmp -n 2M -i 2M copy /dev/zero && cmp -n 2M -i 4M copy data");
}

static void skip_lost_salvages_a_failed_volume(void **state)
{
	(void)state;
	make_random_file("data", 192 * KIB);
	run(0, "pmraid create --level 0 --chunk 64K --size 32M v/a v/b v/c && "
	       "pmraid write v < data && rm v/b");
	remember_files();
	run(1, "pmraid read --degraded v");
	assert_string_equal(out, "");
	run(1, "pmraid read --skip-lost --offset 100 --length 196508 v > copy");
	assert_has(err, "lost 64 KiB (65536 bytes) at offset 65536;");
	assert_int_equal(count_of(err, "zeros stand in"), 1);
	run(0,
	    "dd if=/dev/zero of=data bs=64K seek=1 count=1 conv=notrunc && cmp -i 100:0 data copy");
	run(0, "pmraid read --skip-lost --length 64K v | cmp -n 64K - data");
	assert_files_unchanged();
}

static void a_terminal_gets_text_only(void **state)
{
	struct job job;

	(void)state;
	make_volume();
	run(0, "printf 'h\xc3\xa9llo\\033[2J' | pmraid write v");
	job = start_on_terminal("pmraid read --length 6 v");
	finish(&job, 0);
	assert_string_equal(out, "h\xc3\xa9llo");
	job = start_on_terminal("pmraid read --length 10 v");
	finish(&job, 1);
	assert_has(out, "binary");
	assert_int_equal(count_of(out, "\033"), 0);
	job = start_on_terminal("pmraid write v");
	finish(&job, USAGE);
}

static void progress_shows_on_a_terminal_only(void **state)
{
	static const char slow_read[] =
		"pmraid read v | { head -c 1; sleep 0.4; cat; } > /dev/null";
	struct job job;

	(void)state;
	make_volume();
	job = start_on_terminal(slow_read);
	finish(&job, 0);
	assert_has(out, "\rReading [");
	assert_has(out, "% ");
	assert_has(out, "          \r");
	job = start_on_terminal("{ head -c 2M /dev/zero; sleep 0.4; echo; } | pmraid write v");
	finish(&job, 0);
	assert_has(out, "\rWriting ");
	run(0, "%s", slow_read);
	assert_string_equal(err, "");
}

static void too_many_missing_members_are_not_met_with_advice_to_go_on(void **state)
{
	(void)state;
	make_volume();
	refused(1, "more members are lost", "pmraid read v/c");
	assert_int_equal(count_of(err, "--degraded"), 0);
	refused(2, "more members are lost", "pmraid scrub v/c");
}

static void a_name_that_is_no_member_is_not_passed_over(void **state)
{
	(void)state;
	make_volume();
	make_random_file("data", MIB);
	refused(1, "put < before it", "pmraid write v data < /dev/null");
	run(0, "pmraid read --length 1 v copy > /dev/null");
	assert_has(err, "copy is not a member");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(every_level_returns_what_was_written),
		CLI_TEST(a_missing_member_needs_degraded),
		CLI_TEST(too_many_missing_members_are_not_met_with_advice_to_go_on),
		CLI_TEST(a_name_that_is_no_member_is_not_passed_over),
		CLI_TEST(a_range_past_the_end_changes_nothing),
		CLI_TEST(a_pipe_is_stored_up_to_the_end),
		CLI_TEST(a_member_is_never_the_stream),
		CLI_TEST(stream_errors_are_reported),
		CLI_TEST(a_signal_closes_the_volume_cleanly),
		CLI_TEST(read_recovers_after_a_killed_writer),
		CLI_TEST(skip_lost_keeps_what_survives),
		CLI_TEST(skip_lost_salvages_a_failed_volume),
		CLI_TEST(a_terminal_gets_text_only),
		CLI_TEST(progress_shows_on_a_terminal_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
