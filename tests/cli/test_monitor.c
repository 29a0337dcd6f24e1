/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid monitor. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "application.h"

#define AWKWARD "-it's $(touch ran); \"caf\xc3\xa9\" \033[2J *"

static void write_program(const char *path, const char *body)
{
	FILE *file = fopen(path, "we");

	require(file);
	fputs(body, file);
	assert_int_equal(fclose(file), 0);
	assert_return_code(chmod(path, 0700), 0);
}

static void stop(struct job *monitor)
{
	assert_return_code(kill(monitor->pid, SIGTERM), 0);
	finish(monitor, 0);
}

static void bad_arguments_are_reported_at_once(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	refused(1, "No such file", "pmraid monitor --program ./absent v");
	refused(1, "No such file", "pmraid monitor --program 'touch ran' v");
	refused(1, "Permission denied", "pmraid monitor --program data v");
	refused(1, "not a file", "pmraid monitor --program v v");
	refused(1, "nowhere", "pmraid monitor nowhere");
	run(1, "pmraid monitor v/a > /dev/full");
	assert_has(err, "standard output");
}

static void a_degraded_volume_is_reported_at_the_start(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid fail --slot 1 v");
	monitor = start("exec pmraid monitor --json v > log");
	await_success("grep -q volume-degraded log");
	stop(&monitor);
	run(0, "head -n 1 log");
	assert_string_equal(json_text("/event"), "member-failed");
	assert_int_equal(json_number("/slot"), 1);
	assert_has(json_text("/path"), "/v/b");
	run(0, "tail -n +2 log");
	assert_int_equal(count_of(out, "\n"), 1);
	assert_null(json_at("/slot"));
	assert_int_equal(strlen(json_text("/uuid")), 36);
}

static void changes_are_seen_with_no_application(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	monitor = start("exec pmraid monitor v > log 2> notes");
	await_success("grep -q inspecting notes");
	run(0, "mv v/b .");
	await_success("grep -q 'member-missing slot 1 .*/v/b' log");
	run(0, "mv v/a .");
	await_success("grep -q volume-unreadable log");
	run(0, "mv a b v");
	await_success("tail -n 1 log | grep -q volume-healthy");
	stop(&monitor);
}

static void it_follows_one_application_after_another(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	monitor = start("exec pmraid monitor v > log 2> notes");
	await_success("grep -q inspecting notes");
	hold();
	await_success("grep -q attached notes");
	run(0, "pmraid fail --slot 0 v");
	await_success("grep -q volume-degraded log");
	run(0, "pmraid re-add v");
	await_success("grep -q volume-healthy log");
	kill_application();
	await_success("grep -q closed notes");
	hold();
	await_success("[ $(grep -c attached notes) = 2 ]");
	run(0, "pmraid scrub v");
	stop(&monitor);
	run(0, "cut -d ' ' -f 2 log | tr -d : | grep -v ^volume- | xargs");
	assert_string_equal(
		out,
		"member-failed rebuild-started rebuild-finished scrub-started scrub-finished\n");
}

static void a_stalled_monitor_is_told_why_it_was_dropped(void **state)
{
	struct job monitor, others[16];

	(void)state;
	fill_volume("1", "a b");
	hold();
	monitor = start("exec pmraid monitor v > log 2> notes");
	await_success("grep -q attached notes");
	assert_return_code(kill(monitor.pid, SIGSTOP), 0);
	run(0, "for i in $(seq 15); do pmraid fail --slot 0 v && pmraid re-add v || exit; done");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = start("exec pmraid monitor v 2> crowd$$");
	await_success("[ $(grep -l attached crowd* | wc -l) = 16 ]");
	assert_return_code(kill(monitor.pid, SIGCONT), 0);
	await_success("grep -q '16 handles' notes");
	run(0, "grep -q events-missed log && grep -q stalled notes && ! grep -q closed notes");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		stop(&others[i]);
	await_success("[ $(grep -c attached notes) = 2 ]");
	stop(&monitor);
}

static void names_reach_the_program_as_they_are(void **state)
{
	struct job monitor;
	char expected[128];

	(void)state;
	fill_volume("1", "a b");
	assert_return_code(rename("v/b", "v/" AWKWARD), 0);
	write_program(AWKWARD, "#!/bin/sh\necho noise\nprintf '%s|' $# \"$@\" >> calls\n");
	hold();
	run(0, "pmraid detail --json v");
	snprintf(expected, sizeof(expected), "4|member-failed|%s|1|/", json_text("/uuid"));
	monitor = start("for p in -it*; do exec pmraid monitor --program \"$p\" v 2> notes; done");
	await_success("grep -q attached notes");
	run(0, "pmraid fail --slot 1 v");
	await_success("grep -q volume-degraded calls");
	stop(&monitor);
	assert_int_equal(count_of(out, "\n"), 2);
	assert_has(out, "caf\xc3\xa9\" \\x1b[2J");
	run(0, "test ! -e ran && cat calls");
	assert_has(out, expected);
	assert_has(out, "/v/" AWKWARD "|4|volume-degraded|");
	assert_has(out, "|||");
}

static void a_program_is_never_given_to_a_shell(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	write_program("program", "touch ran\n");
	monitor = start("exec pmraid monitor --program program v/a 2> notes");
	await_success("grep -q 'Exec format error' notes");
	stop(&monitor);
	run(0, "test ! -e ran");
}

static void a_slow_and_failing_program_loses_no_events(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	write_program("program", "#!/bin/sh\nwhile [ -e gate ]; do sleep 0.02; done\n"
				 "echo \"$1\" >> calls\nexit 3\n");
	hold();
	monitor = start("touch gate; exec pmraid monitor --program ./program v > log 2> notes");
	await_success("grep -q attached notes");
	run(0, "for i in 1 2 3; do pmraid fail --slot 0 v && pmraid re-add v || exit; done");
	await_success("[ $(grep -c rebuild-finished log) = 3 ]");
	run(0, "test ! -e calls && kill -TERM %d && rm gate", (int)monitor.pid);
	finish(&monitor, 0);
	run(0, "cut -d ' ' -f 2 log | tr -d : | cmp - calls && grep -q 'status 3' notes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APPLICATION_TEST(bad_arguments_are_reported_at_once),
		OFFLINE_AND_LIVE(a_degraded_volume_is_reported_at_the_start),
		APPLICATION_TEST(changes_are_seen_with_no_application),
		APPLICATION_TEST(it_follows_one_application_after_another),
		APPLICATION_TEST(a_stalled_monitor_is_told_why_it_was_dropped),
		APPLICATION_TEST(names_reach_the_program_as_they_are),
		APPLICATION_TEST(a_program_is_never_given_to_a_shell),
		APPLICATION_TEST(a_slow_and_failing_program_loses_no_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
