/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands beside an application that maps a mirror for stores, and after it is killed. */
#include <signal.h>
#include <string.h>
#include <sys/mount.h>

#include "application.h"

/* tests/support has its own. */
#undef KIB
#undef MIB
#include "tmpfs.h"

#define MOST_ATTEMPTS 50

static int64_t size;

static void order(const char *what)
{
	tell(what);
	assert_string_equal(out, "ok\n");
}

static void map_and_store(void)
{
	hold_for_maps();
	order("persist");
	order("store");
}

/* On files, which have no NUMA node, the first copy is the primary. */
static void map_a_mirror(void)
{
	fill_volume("1", "a b");
	run(0, "pmraid detail --json v");
	size = json_number("/size_bytes");
	map_and_store();
}

static void leave_a_slow_resync(void)
{
	order("slow");
	order("unmap");
}

static void assert_holds(const char *members, bool stored)
{
	run(0, "pmraid read --degraded --offset 8M --length 9 %s", members);
	assert_string_equal(out, "persisted");
	run(0, "pmraid read --degraded --offset 16M --length 6 %s", members);
	assert_string_equal(out, stored ? "stored" : "");
	assert_data_on(members);
}

static void assert_nothing_is_mapped(void)
{
	run(0, "pmraid detail v; pmraid examine v/*");
	assert_null(strstr(out, "Mapped"));
	assert_null(strstr(out, "Primary"));
	assert_null(strstr(out, "Resync"));
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/mapped_bytes"), 0);
	assert_int_equal(json_number("/resync_bytes"), 0);
	assert_int_equal(json_number("/members/0/primary_bytes"), 0);
}

static void detail_follows_a_map_and_its_resync(void **state)
{
	(void)state;
	map_a_mirror();
	run(0, "pmraid detail v");
	assert_has(out, "MiB for stores\nPrimary      slot 0, for ");
	assert_null(strstr(out, "Resync"));
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/mapped_bytes"), size);
	assert_int_equal(json_number("/resync_bytes"), 0);
	assert_int_equal(json_number("/members/0/primary_bytes"), size);
	assert_int_equal(json_number("/members/1/primary_bytes"), 0);
	assert_null(json_at("/progress"));
	run(0, "pmraid examine --json v/b");
	assert_int_equal(json_number("/0/mapped_bytes"), size);

	leave_a_slow_resync();
	run(0, "pmraid detail v");
	assert_has(out, "\nResync       ");
	assert_has(out, "% of ");
	run(0, "pmraid detail --json v");
	assert_string_equal(json_text("/state"), "healthy");
	assert_string_equal(json_text("/progress/activity"), "resync");
	assert_in_range(json_number("/resync_bytes"), 1, size);
	assert_null(json_at("/progress/slot"));
	order("fast");
	await_detail("\"mapped_bytes\": 0");
	assert_nothing_is_mapped();
}

static void each_pair_has_a_primary(void **state)
{
	(void)state;
	fill_volume("10", "a b c d");
	map_and_store();
	run(0, "pmraid detail v");
	assert_int_equal(count_of(out, "\nPrimary "), 2);
	run(0, "pmraid detail --json v");
	assert_int_equal(2 * json_number("/members/2/primary_bytes"), json_number("/size_bytes"));
}

static void recover_finishes_the_resync_after_a_kill(void **state)
{
	(void)state;
	map_a_mirror();
	refused(1, "in use", "pmraid recover v");
	kill_application();
	remember_files();
	run(0, "pmraid detail v");
	assert_has(out, "by an application that has ended\nPrimary      slot 0");
	assert_has(out, "MiB waiting for 'pmraid recover'");
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/resync_bytes"), size);
	assert_null(json_at("/progress"));
	run(0, "pmraid examine v/a");
	assert_has(out, "\nMapped ");
	assert_files_unchanged();

	run(0, "pmraid recover --json v");
	assert_int_equal(json_number("/resynced_bytes"), size);
	assert_int_equal(json_number("/resync_bytes"), 0);
	assert_nothing_is_mapped();
	assert_holds("v/b", true);
	run(0, "pmraid recover v");
	assert_has(out, "nothing to do");
}

/* The resync starts with the open, so on a busy machine it may end before --rate slows it. */
static void recover_shows_progress_and_can_be_interrupted(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	for (int attempt = 0; !attempt || !strstr(out, "\rResyncing ["); attempt++) {
		assert_true(attempt < MOST_ATTEMPTS);
		map_and_store();
		kill_application();
		job = start_on_terminal("pmraid recover --rate 32M v");
		finish(&job, 0);
		assert_has(out, "Resynced  ");
	}
	for (int attempt = 0; !attempt || !strstr(out, "the resync resumes"); attempt++) {
		assert_true(attempt < MOST_ATTEMPTS);
		map_and_store();
		kill_application();
		run(0, "pmraid recover --rate 4K v > log 2>&1 & "
		       "while kill -0 $! && ! pmraid detail v | grep -q 'Rate limit'; do :; done; "
		       "kill $!; wait; cat log");
	}
	run(0, "pmraid recover v");
	assert_has(out, "Resynced  ");
	assert_null(strstr(out, "nothing to do"));
	assert_holds("v/b", true);
}

static void what_was_persisted_outlives_the_primary(void **state)
{
	(void)state;
	map_a_mirror();
	kill_application();
	run(1, "rm v/a; pmraid detail v");
	assert_has(out, "waiting for the absent members");
	run(0, "pmraid replace --degraded --slot 0 --with v/c v && pmraid recover v");
	assert_nothing_is_mapped();
	assert_holds("v/c", false);
}

static void scrub_says_what_it_did_not_compare(void **state)
{
	(void)state;
	map_a_mirror();
	run(0, "pmraid scrub v");
	assert_has(out, "Mismatched   nothing\nNot compared ");
	run(0, "pmraid scrub --json v");
	assert_int_equal(json_number("/skipped_bytes"), size);
	kill_application();
	run(0, "pmraid scrub --json v");
	assert_int_equal(json_number("/skipped_bytes"), 0);
	assert_int_equal(json_number("/mismatched_bytes"), 0);
	assert_holds("v/b", true);
}

static void a_scrub_behind_a_resync_can_be_cancelled(void **state)
{
	struct job scrub;

	(void)state;
	map_a_mirror();
	leave_a_slow_resync();
	scrub = start("exec pmraid scrub v");
	await_success("pmraid scrub --cancel v | grep -q cancelled");
	run(0, "pmraid scrub --cancel v");
	assert_has(out, "none was running");
	finish(&scrub, 4);
	assert_has(err, "cancelled");
}

static void a_scrub_and_a_later_resync_take_turns(void **state)
{
	struct job scrub;

	(void)state;
	map_a_mirror();
	order("slow");
	scrub = start("exec pmraid scrub --json v");
	await_detail("\"activity\": \"scrub\"");
	order("unmap");
	run(0, "pmraid detail v");
	assert_has(out, "in turns with the scrub");
	order("fast");
	finish(&scrub, 0);
	assert_int_equal(json_number("/mismatched_bytes"), 0);
}

/* No resync ends at 4 KiB a second. */
static void repairs_do_not_wait_for_a_resync(void **state)
{
	(void)state;
	fill_volume("1", "a b c");
	map_and_store();
	leave_a_slow_resync();
	run(0, "pmraid spare --add v/d --rate 4K v");
	assert_has(out, "left to the application");
	run(0, "pmraid spare --remove v/d --rate 4K v && pmraid fail --slot 2 --rate 4K v");
	run(0, "pmraid replace --json --slot 2 --with v/e --rate 0 v");
	assert_string_equal(json_text("/state"), "healthy");
	kill_application();
	run(0, "pmraid replace --slot 0 --with v/f v && pmraid recover v");
	assert_holds("v/e", true);
	assert_holds("v/f", true);
}

static void only_the_primary_cannot_be_replaced(void **state)
{
	(void)state;
	map_a_mirror();
	run(1, "pmraid replace --slot 0 --with v/c v");
	assert_has(err, "slot 0 is the primary of a writable map");
	assert_has(err, "stop the application");
	run(0, "test ! -e v/c && pmraid fail --slot 1 v");
	assert_string_equal(err, "");
	run(0, "pmraid re-add v && pmraid replace --slot 1 --with v/c v");
	order("persist");
	order("unmap");
	run(0, "pmraid replace --slot 0 --with v/d v");
	release();
	run(0, "pmraid recover v");
	assert_holds("v/c", true);
	assert_holds("v/d", true);
}

static struct job start_monitor(void)
{
	struct job monitor = start("exec pmraid monitor --json v > log 2> notes");

	await_success("grep -q attached notes");
	return monitor;
}

static void stop(struct job *monitor)
{
	assert_return_code(kill(monitor->pid, SIGTERM), 0);
	finish(monitor, 0);
}

static void failing_the_primary_revokes_the_map(void **state)
{
	struct job monitor;

	(void)state;
	map_a_mirror();
	monitor = start_monitor();
	run(0, "pmraid fail --json --slot 0 v");
	assert_int_equal(json_number("/primary_bytes"), size);
	assert_has(err, "slot 0 was the primary");
	assert_has(err, "is revoked");
	tell("copy");
	assert_has(out, "lost its primary");
	await_success("grep -q map-revoked log");
	stop(&monitor);
	run(0, "grep map-revoked log");
	assert_int_equal(json_number("/offset"), 0);
	assert_int_equal(json_number("/len"), size);
	run(0, "pmraid re-add v");
	kill_application();
	run(0, "pmraid recover v && pmraid scrub v");
	assert_holds("v/a", false);
}

static void a_resync_that_fails_is_reported(void **state)
{
	struct job monitor;

	(void)state;
	if (!tmpfs_mount("v", 128 * MIB))
		skip();
	map_a_mirror();
	monitor = start_monitor();
	run(0, "pmraid detail --json v");
	run(0, "fallocate --punch-hole --offset %jd --length 2M v/b",
	    (intmax_t)json_number("/members/1/data_offset") + (intmax_t)(16 * MIB));
	tmpfs_limit("v", 0);
	order("unmap");
	await_success("grep -q resync-failed log");
	await_success("pmraid detail v | grep -q '^Resync .*stopped: .*space'");
	stop(&monitor);
	tmpfs_limit("v", 64 * MIB);
	await_detail("\"mapped_bytes\": 0");
	kill_application();
	run(0, "pmraid recover v");
	assert_holds("v/b", true);
}

static int leave_mount(void **state)
{
	(void)umount2("v", MNT_DETACH); /* there is none if the test was skipped */
	return leave_application(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APPLICATION_TEST(detail_follows_a_map_and_its_resync),
		APPLICATION_TEST(each_pair_has_a_primary),
		APPLICATION_TEST(recover_finishes_the_resync_after_a_kill),
		APPLICATION_TEST(recover_shows_progress_and_can_be_interrupted),
		APPLICATION_TEST(what_was_persisted_outlives_the_primary),
		APPLICATION_TEST(scrub_says_what_it_did_not_compare),
		APPLICATION_TEST(a_scrub_behind_a_resync_can_be_cancelled),
		APPLICATION_TEST(a_scrub_and_a_later_resync_take_turns),
		APPLICATION_TEST(repairs_do_not_wait_for_a_resync),
		APPLICATION_TEST(only_the_primary_cannot_be_replaced),
		APPLICATION_TEST(failing_the_primary_revokes_the_map),
		cmocka_unit_test_setup_teardown(a_resync_that_fails_is_reported, enter_offline,
						leave_mount),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
