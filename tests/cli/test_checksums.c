/* SPDX-License-Identifier: BSD-3-Clause */
/* Volumes with checksums, whose member files are corrupted behind the library's back. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "application.h"

#define CREATE "pmraid create --size 32M "

/* Overwrites 8 bytes, so far into a member's data. Each member gets different ones. */
static void corrupt(const char *member, int64_t offset)
{
	run(0, "pmraid examine --json %s", member);
	run(0, "printf %%8s %s | dd of=%s bs=1 seek=%" PRId64 " conv=notrunc", member, member,
	    json_number("/0/data_offset") + offset);
}

static void corrupt_ten_places(const char *member)
{
	for (int64_t i = 0; i < 10; i++)
		corrupt(member, i * 8 * KIB);
}

static void checksums_are_reported(void **state)
{
	int64_t table;

	(void)state;
	run(0, CREATE "--level 1 --checksums --dry-run --json v/a v/b");
	table = json_number("/checksum_bytes");
	assert_true(table >= json_number("/members/0/data_bytes") / 512);
	assert_int_equal(json_number("/checksum_cost_bytes"), 0);
	run(0, CREATE "--level 1 --checksums --name summed v/a v/b");
	assert_has(out, "Checksums    yes, in a table of up to 48 KiB on each member\n");
	assert_has(out, "cost no capacity");
	run(0, "pmraid examine v/a && pmraid detail v");
	assert_int_equal(count_of(out, "Checksums    yes"), 2);
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/checksum_bytes"), table);
	run(0, "pmraid examine --json v/a");
	assert_int_equal(json_number("/0/checksum_bytes"), table);
	run(0, "pmraid list --json v");
	assert_int_equal(json_number("/0/checksum_bytes"), table);

	run(0, "mkdir w && " CREATE "--level 1 --name plain w/a w/b && pmraid detail w && "
	       "pmraid examine w/a && pmraid list w");
	assert_null(strcasestr(out, "checksum"));
	run(0, "pmraid detail --json w");
	assert_int_equal(json_number("/checksum_bytes"), 0);
	assert_null(json_at("/members/0/checksum_errors"));
	run(0, "pmraid list v w");
	assert_has(out, "CHECKSUMS  NAME\n");
	assert_has(out, "yes        summed\n");
	assert_has(out, "no         plain\n");
}

static void the_cost_is_what_the_volume_would_hold_without(void **state)
{
	const char *plan = CREATE "--dry-run --level 5 --page-size 512 $(seq -f v/%g 9)";
	int64_t plain;

	(void)state;
	run(0, "%s --json", plan);
	plain = json_number("/size_bytes");
	run(0, "%s --json --checksums", plan);
	assert_true(json_number("/size_bytes") < plain);
	assert_int_equal(json_number("/checksum_cost_bytes"), plain - json_number("/size_bytes"));
	run(0, "%s --checksums", plan);
	assert_has(out, "The checksums cost 16 MiB, or 8.33% of the capacity.\n");
}

static void levels_without_redundancy_refuse(void **state)
{
	(void)state;
	refused(USAGE, "Level 0 has neither; choose --level 1",
		CREATE "--level stripe --checksums v/a v/b");
	refused(USAGE, "leave --checksums out", CREATE "--checksums --level linear v/a v/b");
	run(0, "ls -A v");
	assert_string_equal(out, "");
}

static void a_read_gives_the_right_bytes_and_a_command_that_repairs(void **state)
{
	static const char *const shapes[] = { "1", "4", "4 --page-size 4K" };

	(void)state;
	make_random_file("data", MIB);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		run(0, CREATE "--checksums --level %s v/a v/b v/c && pmraid write v < data",
		    shapes[i]);
		corrupt("v/a", 5000);
		run(0,
		    "ln -s v \"it's \\$v\" && pmraid read --length 1M it* > copy && cmp data copy");
		assert_has(err, "/a) failed its checksum in 1 ");
		assert_has(err, "warning: slot 0 (");
		run(0,
		    "pmraid read --length 1M it* 2>&1 > copy | sed -n 's/.*good copy: //p' | sh");
		run(0, "pmraid read --length 1M v | cmp - data");
		assert_string_equal(err, "");
		run(0, "pmraid detail --json v && rm v/* it*");
		assert_int_equal(json_number("/members/0/checksum_errors"), 1);
		assert_int_equal(json_number("/members/1/checksum_errors"), 0);
	}
}

static void a_write_says_what_it_met(void **state)
{
	(void)state;
	fill_volume("4 --checksums", "a b c");
	corrupt("v/a", 100);
	run(0, "head -c 10 data | pmraid write v");
	assert_has(err, "/a) failed its checksum in 1 block;");
	run(0, "pmraid read --length 4M v | cmp - data");
	assert_string_equal(err, "");
}

static void a_block_with_no_good_copy_is_an_error_or_is_skipped(void **state)
{
	(void)state;
	fill_volume("1 --checksums", "a b");
	corrupt("v/a", 8 * KIB + 1);
	corrupt("v/b", 8 * KIB + 99);
	remember_files();
	run(1, "pmraid read v");
	assert_string_equal(out, "");
	assert_has(err, "offset 8192 fail their checksum, and no good copy is here");
	assert_has(err, "--skip-lost");
	run(1, "pmraid read --skip-lost --length 4M v > copy");
	assert_has(err, "lost 4 KiB (4096 bytes) at offset 8192;");
	assert_int_equal(count_of(err, "failed its checksum in 1 block;"), 2);
	run(0, "dd if=/dev/zero of=data bs=4K seek=2 count=1 conv=notrunc && cmp data copy");
	assert_files_unchanged();
}

/* Fragments of 5504 bytes: the second starts its checksums at no multiple of 4 KiB. */
static void skip_lost_keeps_the_rest_of_a_long_fragment(void **state)
{
	(void)state;
	fill_volume("4 --checksums --page-size 16K", "a b c d");
	corrupt("v/b", 0);
	run(0, "rm v/d");
	run(1, "pmraid read --skip-lost --length 4M v > copy");
	assert_has(err, "lost 4 KiB (4096 bytes) at offset 5504;");
	assert_has(err, "bring back the absent members");
	run(0, "dd if=/dev/zero of=data bs=64 seek=86 count=64 conv=notrunc && cmp data copy");
}

static void an_unreliable_member_is_to_be_replaced(void **state)
{
	(void)state;
	fill_volume("1 --checksums", "a b");
	corrupt_ten_places("v/b");
	run(0, "pmraid scrub --repair v");
	assert_has(err, "pmraid replace --slot 1 --with NEW_MEMBER v\n");
	run(0, "pmraid detail --json v");
	assert_string_equal(json_text("/state"), "healthy");
	assert_int_equal(json_number("/members/1/checksum_errors"), 10);
	assert_true(json_object_get_boolean(json_at("/members/1/unreliable")));
	assert_false(json_object_get_boolean(json_at("/members/0/unreliable")));
	run(0, "pmraid detail v");
	assert_has(out, "Checksum errors  Path\n");
	assert_has(out, " 10  /");
	run(0, "pmraid detail v 2>&1 | sed -n 's/NEW_MEMBER/v\\/c/; s/.*replace it: //p' | sh");
	run(0, "pmraid detail v");
	assert_int_equal(count_of(out, "Caveat") + count_of(err, "replace"), 0);
	assert_data_on("v/c");
}

static void the_monitor_names_the_events(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1 --checksums", "a b");
	corrupt_ten_places("v/b");
	monitor = start("exec pmraid monitor v > log 2> notes");
	await_success("grep -qE 'attached|inspecting' notes");
	run(0, "pmraid scrub --repair v");
	await_success("grep -q 'member-unreliable slot 1' log");
	run(0, "grep -q 'checksum-error slot 1' log");
	kill(monitor.pid, SIGTERM);
	finish(&monitor, 0);

	monitor = start("exec pmraid monitor --json v > later");
	await_success("grep -q member-unreliable later");
	kill(monitor.pid, SIGTERM);
	finish(&monitor, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(checksums_are_reported),
		CLI_TEST(the_cost_is_what_the_volume_would_hold_without),
		CLI_TEST(levels_without_redundancy_refuse),
		CLI_TEST(a_read_gives_the_right_bytes_and_a_command_that_repairs),
		APPLICATION_TEST(a_write_says_what_it_met),
		APPLICATION_TEST(a_block_with_no_good_copy_is_an_error_or_is_skipped),
		APPLICATION_TEST(skip_lost_keeps_the_rest_of_a_long_fragment),
		OFFLINE_AND_LIVE(an_unreliable_member_is_to_be_replaced),
		OFFLINE_AND_LIVE(the_monitor_names_the_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
