/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid recover --force. */
#include <signal.h>
#include <string.h>

#include "../cli/harness.h"

#define FAR "'nbd+unix:///?socket=socket'"
#define WIPE(members)                                                                              \
	"for m in " members                                                                        \
	"; do dd if=/dev/zero of=$m bs=1M count=1 conv=notrunc status=none; done"

static void fill_a_volume(void)
{
	make_volume();
	make_random_file("data", 4 * MIB);
	run(0, "pmraid write v < data");
}

/* Slot 1 misses a write to the second MiB, and then slot 2 is gone. */
static void lose_two_members(void)
{
	fill_a_volume();
	run(0,
	    "pmraid fail --slot 1 v && head -c 100K data | pmraid write --offset 1M v && rm v/c");
}

static bool flag(const char *pointer)
{
	return json_object_get_boolean(json_at(pointer));
}

static void nothing_changes_without_a_yes(void **state)
{
	static const char *const answers[] = { "no\n", "\n", "yes please\n", "\004" };

	(void)state;
	lose_two_members();
	remember_files();
	run(1, "pmraid recover --degraded v");
	assert_has(err, "pmraid recover --force");
	run(2, "pmraid detail v");
	assert_has(err, "pmraid recover --force");
	run(1, "echo yes | pmraid recover --force v");
	assert_has(out, "the dirty map says what it has missed");
	assert_has(out, "at offset 1048576");
	assert_has(err, "add --yes");
	run(1, "pmraid recover --force --json v");
	assert_true(flag("/rescue/needed") && !flag("/rescue/applied"));
	assert_int_equal(json_number("/rescue/lost/0/offset"), MIB);
	assert_string_equal(json_text("/rescue/members/1/use"), "stale");
	assert_int_equal(json_number("/rescue/empty_slots/0"), 2);
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		struct job job = start_on_terminal("exec pmraid recover --force v");

		feed(&job, answers[i]);
		finish(&job, 1);
		assert_has(out, "nothing was changed");
	}
	run(1, "pmraid recover --force --yes v > /dev/full");
	assert_files_unchanged();
}

static void a_yes_loses_only_what_was_shown(void **state)
{
	struct job job;

	(void)state;
	lose_two_members();
	job = start_on_terminal("exec pmraid recover --force v");
	feed(&job, "yes\n");
	finish(&job, 0);
	assert_has(out, "Rescued");
	run(0, "pmraid read --length 1M v | cmp -n 1048576 - data");
	run(0, "pmraid read --offset 1152K --length 2944K v | cmp - data 0 1179648");
	run(1, "pmraid read --offset 1M --length 128K v > /dev/null");
	run(0, "pmraid recover --force --yes v");
	assert_has(out, "not needed");
	run(0, "pmraid write v < data && pmraid replace --slot 2 --with v/c v && pmraid detail v");
}

static void wiped_members_come_back(void **state)
{
	(void)state;
	fill_a_volume();
	run(0, WIPE("v/a v/b v/c"));
	refused(1, "pmraid recover --force", "pmraid read v");
	run(0, "pmraid recover --force --yes --json v");
	assert_true(flag("/rescue/applied"));
	assert_int_equal(json_number("/rescue/lost_bytes"), 0);
	assert_string_equal(json_text("/state"), "healthy");
	run(0, WIPE("v/b"));
	run(0, "pmraid recover --force --yes v/a v/b v/c");
	assert_has(out, "Will rebuild");
	run(0, "pmraid detail v && pmraid read --length 4M v | cmp - data");
	run(0, WIPE("v/a v/b v/c") " && pmraid wipe v");
	refused(1, "no volume found", "pmraid recover --force --yes v/a v/b v/c");
}

static void a_rebuild_beside_agreed_losses_is_no_failure(void **state)
{
	(void)state;
	run(0, "pmraid create --level 1 --size 32M v/a v/b && echo data | pmraid write v && "
	       "printf DATA | dd of=v/b bs=1M seek=8 conv=notrunc status=none");
	run(0, WIPE("v/a v/b"));
	run(0, "pmraid recover --force --yes --json v/a v/b");
	assert_string_equal(json_text("/rescue/members/0/use"), "rebuilt");
	assert_int_equal(json_number("/lost_bytes"), 4 * KIB);
}

static void what_is_in_doubt_can_be_saved_first(void **state)
{
	(void)state;
	make_random_file("data", 4 * MIB);
	run(0, "pmraid create --level 1 --size 32M v/a v/b && pmraid write v < data && "
	       "pmraid fail --slot 0 v && rm v/b");
	remember_files();
	run(1, "pmraid recover --force v");
	assert_has(out, "ALL of the volume");
	assert_has(err, "--save FILE");
	refused(1, "overwrites nothing", "pmraid recover --force --yes --save data v");
	run(1, "pmraid recover --force --yes --save nowhere/image v");
	assert_has(err, "cannot save");
	run(1, "trap '' XFSZ; ulimit -f 1000; pmraid recover --force --yes --save image v");
	assert_has(err, "cannot save");
	run(0, "! ls image*");
	assert_files_unchanged();
	run(0, "pmraid recover --force --yes --save image v && cmp -n 4194304 image data");
	run(1, "pmraid read v > /dev/null");
	run(0, "pmraid write v < image && pmraid read v | cmp - image");
}

static void mistakes_are_caught(void **state)
{
	(void)state;
	fill_a_volume();
	remember_files();
	refused(USAGE, "add --force", "pmraid recover --yes v");
	refused(USAGE, "add --force", "pmraid recover --save image v");
	refused(USAGE, "did you mean --yes", "pmraid recover --force yes v");
	refused(1, "nowhere", "pmraid recover --force --yes nowhere");
	refused(1, "pmraid read --skip-lost", "pmraid recover --force --yes v/a");
	refused(1, "needs no rescue", "pmraid recover --force --save image v");
	run(0, "pmraid recover --force --json v");
	assert_false(flag("/rescue/needed"));
	assert_files_unchanged();
	run(0, "pmraid fail --slot 1 v");
	run(1, "pmraid recover --force v/a v/b v/cc");
	assert_has(err, "v/cc does not exist");
	run(0, "mkdir empty && truncate -s 32M blank");
	remember_files();
	refused(1, "v/cc does not exist, and slot 2", "pmraid recover --force --yes v/a v/b v/cc");
	refused(1, "blank gives no member", "pmraid recover --force --yes v/a v/b blank");
	refused(1, "empty gives no member", "pmraid recover --force --yes v/a v/b empty");
	assert_files_unchanged();
	run(0, "pmraid recover --force --yes v/a v/b");
}

static void rescuable_members_are_not_erased_without_force(void **state)
{
	static const char *const commands[] = {
		"pmraid create --level 1 v/a v/b", "pmraid replace --slot 1 --with v/a w",
		"pmraid attach --with v/a w",	   "pmraid grow --add v/a --add v/b w",
		"pmraid spare --add v/a w",	   "pmraid examine v/a",
	};

	(void)state;
	run(0, "mkdir w && pmraid create --level 1 --size 32M w/a w/b && "
	       "pmraid create --level 1 --size 32M v/a v/b && echo data | pmraid write v");
	run(0, WIPE("v/a v/b"));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		run(1, "%s", commands[i]);
		assert_has(err, "'pmraid recover --force' can bring");
	}
	run(0, "pmraid recover --force --yes v && pmraid read --length 5 v | grep -qx data");
	run(0, WIPE("v/b") " && pmraid replace --degraded --slot 1 --with v/b v/a");
	run(0, WIPE("v/a v/b") " && pmraid wipe v/a v/b && pmraid create --level 1 v/a v/b");

	/* These members' tables have pushed the rescue copy on. */
	run(0, "pmraid create --level 5 --checksums --page-size 512 --size 32M 1 2 3 4 5");
	run(0,
	    "for m in 1 2; do dd if=/dev/zero of=$m bs=1M count=8 conv=notrunc status=none; done");
	refused(1, "pmraid recover --force", "pmraid create --level 1 ./1 ./2");
}

static void a_member_that_left_does_not_tell_of_a_crash(void **state)
{
	(void)state;
	run(0, "pmraid create --level 1 --size 32M v/a v/b c && pmraid detach --slot 2 v c");
	run(0, "pmraid fail --slot 1 v && rm v/a && pmraid examine c v/b");
	assert_has(out, "replaced or detached\n");
	assert_null(strstr(out, "crash"));
	run(2, "pmraid detail v");
	assert_null(strstr(out, "needs recovery"));
	run(0, "pmraid recover --force --yes v");
	assert_null(strstr(out, "crash"));
}

static void ranges_are_shown_once_and_briefly(void **state)
{
	(void)state;
	run(0, "pmraid create --level 1 --size 32M v/a v/b && for i in $(seq 8 27); do "
	       "printf DATA | dd of=v/b bs=1M seek=$i conv=notrunc status=none; done");
	run(0, WIPE("v/a v/b"));
	run(0, "pmraid recover --force --yes v > told && cat told && "
	       "test $(grep -c 'at offset' told) = 16");
	assert_has(out, "and 4 more");
}

static void a_remote_copy_comes_back(void **state)
{
	struct job server;

	(void)state;
	if (!HAS_REMOTE)
		skip();
	make_random_file("data", 4 * MIB);
	run(0, "truncate -s 32M far");
	server = start("exec nbdkit -f --exit-with-parent -U socket -P pid file far");
	run(0, "until test -s pid; do kill -0 %d || exit; sleep 0.01; done", server.pid);
	run(0, "pmraid create --level 1 --size 32M v/a " FAR " && pmraid write v " FAR " < data");
	run(0, WIPE("v/a far"));
	run(0, "pmraid recover --force --yes --json --timeout 60 v " FAR);
	assert_string_equal(json_text("/rescue/members/1/use"), "wiped");
	assert_string_equal(json_text("/state"), "healthy");
	run(0, "pmraid read --degraded --length 4M " FAR " | cmp - data");
	assert_return_code(kill(server.pid, SIGKILL), 0);
	finish(&server, KILLED_BY(SIGKILL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(nothing_changes_without_a_yes),
		CLI_TEST(a_yes_loses_only_what_was_shown),
		CLI_TEST(wiped_members_come_back),
		CLI_TEST(a_rebuild_beside_agreed_losses_is_no_failure),
		CLI_TEST(what_is_in_doubt_can_be_saved_first),
		CLI_TEST(mistakes_are_caught),
		CLI_TEST(rescuable_members_are_not_erased_without_force),
		CLI_TEST(a_member_that_left_does_not_tell_of_a_crash),
		CLI_TEST(ranges_are_shown_once_and_briefly),
		CLI_TEST(a_remote_copy_comes_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
