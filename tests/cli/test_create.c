/* SPDX-License-Identifier: BSD-3-Clause */
/* What create makes, what it refuses, and what wipe takes back. */
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "harness.h"

#define CREATE "pmraid-create --level 5 --size 32M "

static void create_reports_what_it_made(void **state)
{
	(void)state;
	run(0, CREATE "--name scratch v/a v/b v/c");
	assert_has(out, "Name         scratch\n");
	assert_has(out, "Capacity     ");
	assert_has(out, "Survives     the loss of any 1 member\n");
	assert_has(out, "Node  Persistence");
	assert_int_equal(count_of(out, "  active  "), 3);
	run(0, "stat -c '%%a %%s' v/c");
	assert_string_equal(out, "600 33554432\n");
	run(0, "pmraid create --level 0 --size 32M x");
	assert_has(out, "no redundancy");
}

static void volatile_members_get_one_warning(void **state)
{
	bool in_ram;

	(void)state;
	run(0, "stat -f -c %%T .");
	in_ram = count_of(out, "tmpfs");
	run(0, CREATE "v/a v/b v/c");
	assert_int_equal(count_of(err, "warning: slots 0, 1, 2: volatile"), in_ram);
	assert_int_equal(count_of(out, "volatile"), in_ram ? 3 : 0);
	assert_int_equal(count_of(out, "warning"), 0);
}

static void a_dry_run_changes_nothing(void **state)
{
	int64_t planned;

	(void)state;
	run(0, CREATE "--dry-run --json --placement per-node v/a v/b v/c");
	planned = json_number("/size_bytes");
	assert_true(json_object_get_boolean(json_at("/dry_run")));
	assert_null(json_at("/uuid"));
	assert_string_equal(json_text("/placement"), "per-node");
	run(0, "ls -A v");
	assert_string_equal(out, "");
	assert_int_equal(make_volume(), planned);
	remember_files();
	run(0, CREATE "--dry-run --force v/a v/b v/c");
	assert_has(out, "nothing was changed");
	assert_files_unchanged();
}

static void a_refused_create_leaves_nothing_behind(void **state)
{
	(void)state;
	make_random_file("v/data", 32 * MIB);
	make_random_file("v/small", MIB);
	remember_files();
	refused(USAGE, "3", CREATE "v/a v/small");
	refused(USAGE, "64 members", CREATE "$(seq -f v/%g 65)");
	refused(USAGE, "a name", CREATE "--name $(printf %0300d 0) v/a v/b v/c");
	refused(1, "32 MiB", CREATE "--force v/a v/b v/small");
	refused(1, "a directory", CREATE "v/a v/b v");
	refused(1, "not dax", CREATE "v/a v/b /dev/null");
	refused(USAGE, "3", CREATE "v/a v/b");
	refused(USAGE, "twice", CREATE "v/a v/b v/../v/a");
	refused(USAGE, "--size", "pmraid-create --level 1 v/a v/b");
	refused(1, "--force", CREATE "v/a v/b v/data");
	refused(1, "space", "pmraid-create --level 5 --size 1000T v/a v/b v/c");
	refused(1, "nowhere", CREATE "v/a v/b nowhere/c");
	run(1, "ulimit -f 1000; " CREATE "v/a v/b v/c");
	assert_files_unchanged();
	run(0, CREATE "--force v/a v/b v/data");
	run(0, "pmraid read --length 8M v | cmp -n 8388608 - /dev/zero");
}

static void an_interrupted_create_leaves_no_file(void **state)
{
	static const int signals[] = { SIGINT, SIGTERM };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		int watch = inotify_init1(IN_CLOEXEC);
		char event[4096];
		struct job job;

		/* At the lowest priority, the tool yields to this process as soon as it wakes. */
		assert_return_code(inotify_add_watch(watch, "v", IN_CREATE), 0);
		job = start("exec nice -n 19 pmraid-create --level 5 --size 64M v/a v/b v/c");
		assert_true(read(watch, event, sizeof(event)) > 0);
		kill(job.pid, signals[i]);
		finish(&job, KILLED_BY(signals[i]));
		close(watch);
		run(0, "ls -A v");
		assert_string_equal(out, "");
	}
}

static void wiped_members_can_be_used_again(void **state)
{
	(void)state;
	make_volume();
	refused(1, "--force", CREATE "v/a v/b v/c");
	run(0, "pmraid wipe v/a v/b v/c");
	assert_int_equal(count_of(out, "Wiped"), 3);
	run(1, "pmraid examine v/a");
	run(0, "pmraid-create --level 1 v/a v/b v/c");
	run(0, "pmraid wipe --json v/");
	assert_string_equal(json_text("/0/wiped"), "v/");
	run(4, "pmraid detail v");
}

static void wipe_spares_other_data_and_volumes_in_use(void **state)
{
	struct job writer;

	(void)state;
	make_volume();
	make_random_file("v/data", 32 * MIB);
	remember_files();
	refused(1, "--force", "pmraid wipe v/a v/data");
	assert_files_unchanged();
	writer = start("exec pmraid write v");
	feed(&writer, "x");
	await_drained(&writer);
	run(1, "pmraid wipe --force v/a");
	kill(writer.pid, SIGTERM);
	finish(&writer, KILLED_BY(SIGTERM));
	run(0, "pmraid detail v");
	run(0, "pmraid wipe --force v/data && cmp -n 4096 v/data /dev/zero");
}

static void wipe_asks_only_at_a_prompt(void **state)
{
	struct job job;

	(void)state;
	make_volume();
	job = start_on_terminal("exec pmraid wipe v/a");
	feed(&job, "\n");
	finish(&job, 1);
	assert_has(out, "v/a, a member of volume ");
	run(0, "pmraid detail v");

	job = start_on_terminal("exec pmraid wipe v/a");
	feed(&job, "y\n");
	finish(&job, 0);
	job = start_on_terminal("exec pmraid wipe --yes v/b");
	finish(&job, 0);
	job = start_on_terminal("pmraid wipe v/c && echo from a script");
	finish(&job, 0);
	run(1, "pmraid examine v/a v/b v/c");
	assert_string_equal(out, "");
}

static void a_chunk_that_has_no_effect_draws_a_warning(void **state)
{
	(void)state;
	run(0, "pmraid create --dry-run --level linear --chunk 64K --size 32M v/a v/b");
	assert_has(err, "--chunk is ignored");
	run(0, "pmraid create --dry-run --level 0 --chunk 64K --size 32M v/a v/b");
	assert_int_equal(count_of(err, "--chunk"), 0);
}

static void missing_leaves_a_slot_for_replace(void **state)
{
	(void)state;
	run(0, CREATE "--dry-run --json v/a missing v/c");
	assert_string_equal(json_text("/state"), "degraded");
	assert_int_equal(json_number("/empty_slots/0"), 1);
	assert_null(json_at("/members/1/path"));
	run(0, CREATE "--checksums --page-size 4K v/a missing v/c && test ! -e missing");
	assert_has(out, "pmraid replace --slot 1 --with");
	assert_has(err, "slot 1: empty, so the volume is degraded");
	assert_int_equal(count_of(err, "--size"), 0);
	make_random_file("data", MIB);
	run(0, "pmraid write v <data");
	run(1, "pmraid detail v");
	run(0, "pmraid replace --slot 1 --with v/b v && pmraid detail v");
	run(0, "pmraid read --degraded --length 1M v/b v/c | cmp - data");
}

static void missing_is_never_a_file_by_accident(void **state)
{
	(void)state;
	refused(USAGE, "only 1 of the members in slots 0 to 2", CREATE "v/a missing missing");
	refused(USAGE, "3 are missing", CREATE "missing missing missing");
	refused(USAGE, "no redundancy", "pmraid-create --level 0 --size 32M v/a missing");
	refused(USAGE, "./Missing", CREATE "v/a v/b Missing");
	refused(USAGE, "./MISSING", CREATE "v/a v/b MISSING");
	refused(USAGE, "./mising", CREATE "v/a v/b mising");
	run(0, "ls -A . v");
	assert_string_equal(out, ".:\nv\n\nv:\n");
	run(0, CREATE "v/a v/b ./missing && cp missing before");
	run(0, CREATE "--force v/a v/b missing && cmp missing before");
	assert_has(err, "write ./missing");
}

static void a_limit_lets_a_smaller_replacement_fit(void **state)
{
	(void)state;
	refused(USAGE, "32M or more", CREATE "--limit 31M v/a v/b v/c");
	refused(USAGE, "a larger limit",
		"pmraid-create --level 0 --size 64M --chunk 32M --limit 39M v/a");
	run(0, CREATE "--dry-run --limit 1G v/a v/b v/c");
	assert_has(err, "slots 0, 1, 2: no larger than the --limit");
	run(0, "pmraid-create --level 1 --size 40M --limit 35M --dry-run v/a v/b");
	assert_has(out, "A replacement needs 34 MiB");
	assert_has(out, "a margin of at least 6 MiB");
	run(0, "pmraid-create --level 1 --size 40M --limit 35M --json v/a v/b");
	assert_int_equal(count_of(err, "--limit"), 0);
	assert_int_equal(json_number("/limit_bytes"), 35 * MIB);
	assert_int_equal(json_number("/replacement_bytes"), 34 * MIB);
	assert_int_equal(json_number("/margin_bytes"), 6 * MIB);
	run(0, "truncate -s 35M small && pmraid replace --slot 1 --with small v");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(a_chunk_that_has_no_effect_draws_a_warning),
		CLI_TEST(create_reports_what_it_made),
		CLI_TEST(volatile_members_get_one_warning),
		CLI_TEST(a_dry_run_changes_nothing),
		CLI_TEST(missing_leaves_a_slot_for_replace),
		CLI_TEST(missing_is_never_a_file_by_accident),
		CLI_TEST(a_limit_lets_a_smaller_replacement_fit),
		CLI_TEST(a_refused_create_leaves_nothing_behind),
		CLI_TEST(an_interrupted_create_leaves_no_file),
		CLI_TEST(wiped_members_can_be_used_again),
		CLI_TEST(wipe_spares_other_data_and_volumes_in_use),
		CLI_TEST(wipe_asks_only_at_a_prompt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
