/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line as people type it. */
#include "harness.h"

#define PLAN "pmraid-create --json --dry-run "
#define MEMBERS " v/a v/b v/c v/d"

static void help_shows_examples(void **state)
{
	static const char *const commands[] = {
		"pmraid",	  "pmraid-create", "pmraid create",  "pmraid write",
		"pmraid read",	  "pmraid detail", "pmraid examine", "pmraid wipe",
		"pmraid recover", "pmraid fail",   "pmraid replace", "pmraid re-add",
		"pmraid spare",	  "pmraid scrub",  "pmraid monitor"
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		run(0, "%s --help", commands[i]);
		assert_has(out, commands[i]);
		assert_has(out, "Examples:\n  ");
		assert_string_equal(err, "");
		run(0, "%s --version", commands[i]);
		assert_string_equal(out, "pmraid " VERSION "\n");
	}
	run(0, "pmraid help read");
	assert_has(out, "--length");
	run(USAGE, "pmraid");
	assert_has(err, "Commands:");
}

static void typos_get_a_suggestion(void **state)
{
	(void)state;
	refused(USAGE, "did you mean 'create'?", "pmraid craete");
	refused(USAGE, "'pmraid recover'", "pmraid resync v");
	refused(USAGE, "did you mean 'detail'?", "pmraid --detail v");
	refused(USAGE, "see 'pmraid --help'", "pmraid frobnicate");
	refused(USAGE, "did you mean --level?", "pmraid create --levle=5 v/a");
	refused(USAGE, "did you mean --chunk?", "pmraid create --chunk-size 64K v/a");
	refused(USAGE, "did you mean --json?", "pmraid detail -json v");
	refused(USAGE, "did you mean mirror?", "pmraid create --level miror v/a");
	refused(USAGE, "did you mean per-node?", "pmraid create --placement per_node v/a");
	refused(USAGE, "choose 0, linear", "pmraid create --level raid50 v/a");
}

static void malformed_command_lines_are_refused(void **state)
{
	(void)state;
	refused(USAGE, "--level is missing", "pmraid-create --size 32M" MEMBERS);
	refused(USAGE, "--level needs a value", "pmraid-create v/a --level");
	refused(USAGE, "--name needs a value", "pmraid-create --name --force v/a");
	refused(USAGE, "twice", "pmraid-create --level 5 --level 0 v/a");
	refused(USAGE, "takes no value", "pmraid-create --force=no v/a");
	refused(USAGE, "expected VOLUME", "pmraid detail");
	refused(USAGE, "empty", "pmraid wipe ''");
	refused(USAGE, "--slot is missing", "pmraid fail v");
	refused(USAGE, "not a number", "pmraid fail --slot -1 v");
	refused(USAGE, "not a number", "pmraid fail --slot 4294967296 v");
	refused(USAGE, "not a number", "pmraid replace --slot v/a --with v/d v");
	refused(USAGE, "--with is missing", "pmraid replace --slot 0 v");
	refused(USAGE, "not both", "pmraid spare --add v/d --remove v/e v");
	refused(USAGE, "leave out --repair", "pmraid scrub --cancel --repair v");
	refused(USAGE, "not a size", "pmraid scrub --rate fast v");
	refused(USAGE, "'--'", "pmraid read --=1 v");
}

static void levels_are_read_in_every_spelling(void **state)
{
	static const char *const cases[][2] = {
		{ "5", "5" },	   { "raid5", "5" },	   { "RAID5", "5" }, { "raid-5", "5" },
		{ "RAID 5", "5" }, { "mirror", "1" },	   { "raid1", "1" }, { "stripe", "0" },
		{ "0", "0" },	   { "Linear", "linear" }, { "4", "4" },     { "raid6", "6" },
		{ "raid10", "10" }
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run(0, PLAN "--size 32M --level '%s'" MEMBERS, cases[i][0]);
		assert_string_equal(json_text("/level"), cases[i][1]);
	}
}

static void sizes_are_read_in_every_spelling(void **state)
{
	static const char *const chunks[] = { " 128k",	  "=128K",	   " 128KiB",
					      " 128kb",	  " 128KB",	   " 131072",
					      " 131072B", " '128 K'",	   " 128 K",
					      "=128 KiB", " 128\xc2\xa0K", " 128\xe2\x80\xafKiB",
					      " 0.125M",  " ' 128K '" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(chunks); i++) {
		run(0, PLAN "--level=5 --size=32M --chunk%s" MEMBERS, chunks[i]);
		assert_int_equal(json_number("/chunk_bytes"), 128 * KIB);
		assert_int_equal(json_object_array_length(json_at("/members")), 4);
	}
	run(0, PLAN "v/a --level 0 --size 0.03125G");
	assert_int_equal(json_number("/members/0/size_bytes"), 32 * MIB);
	run(0, PLAN "--level 0 --size 33.3M v/a");
	assert_in_range(json_number("/members/0/size_bytes"), 32 * MIB, 34 * MIB);
	make_volume();
	refused(1, "--offset 1610612736 ", "pmraid read --offset 1.5G v");
	refused(1, "--offset 2199023255552 ", "pmraid read --offset 2t v");
}

static void bad_sizes_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{ "--chunk 64", "did you mean 64K?" },
		{ "--chunk 2", "did you mean 2M?" },
		{ "--chunk 48K", "power of two" },
		{ "--chunk 0", "power of two" },
		{ "--chunk 2G", "power of two" },
		{ "--chunk 4.1K", "whole number" },
		{ "--size 64", "did you mean 64M?" },
		{ "--size 1M", "32M or more" },
		{ "--size 0", "32M or more" },
		{ "--size 1,5G", "comma" },
		{ "--size -1G", "negative" },
		{ "--size 40000000.5", "whole number" },
		{ "--size big", "not a size" },
		{ "--size 1Q", "not a size" },
		{ "--size G", "not a size" },
		{ "--size 1.2.3G", "not a size" },
		{ "--size 1e9", "not a size" },
		{ "--size=", "needs a value" },
		{ "--size 18446744073709551616", "too large" },
		{ "--size 8388608T", "too large" },
		{ "--size 99999999999999999999999G", "too large" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run(USAGE, "pmraid-create --level 5 %s" MEMBERS, cases[i][0]);
		assert_has(err, cases[i][1]);
		assert_int_equal(count_of(err, "\n"), 1);
	}
	run(0, "rmdir v");
}

static void a_detached_unit_never_becomes_a_member(void **state)
{
	(void)state;
	run(0, "pmraid-create --level 0 --size 32 M --chunk 64 K v/a v/b && test ! -e K -a ! -e M");
	refused(USAGE, "64K, or ./K", "touch K; pmraid-create --level 0 --chunk 64 K v/c");
}

static void mdadm_habits_name_our_way_and_change_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "--detail /dev/md0", "'pmraid detail VOLUME'" },
		{ "-D v", "'pmraid detail VOLUME'" },
		{ "--detail --scan", "'pmraid list'" },
		{ "-Es", "'pmraid list'" },
		{ "--examine v/a", "'pmraid examine MEMBER" },
		{ "--create /dev/md0 --level=5 --raid-devices=3 v/a v/b v/c",
		  "'pmraid create --l" },
		{ "-Cv /dev/md0 -l5 -n3 v/a v/b v/c", "'pmraid create --level" },
		{ "--verbose --create /dev/md0", "'pmraid create --level" },
		{ "--raid-devices=3", "counts its members" },
		{ "--assemble --scan", "'pmraid list'" },
		{ "assemble v/a v/b v/c", "'pmraid recover VOLUME'" },
		{ "-Af /dev/md0 v/a v/b", "recover --force" },
		{ "--grow /dev/md0 --size=max", "'pmraid grow " },
		{ "--zero-superblock v/a", "'pmraid wipe MEMBER" },
		{ "--misc --zero-superblock --force v/a", "'pmraid wipe MEMBER" },
		{ "zero-superblock v/a", "'pmraid wipe MEMBER" },
		{ "/dev/md0 --fail v/a --remove v/a", "'pmraid fail --slot N" },
		{ "v -f v/a", "'pmraid fail --slot N" },
		{ "--manage /dev/md0 --add v/d", "'pmraid spare --add" },
		{ "add v v/d", "'pmraid replace --slot N" },
		{ "/dev/md0 -r v/a", "'pmraid detach --slot N" },
		{ "/dev/md0 --re-add v/a", "'pmraid re-add VOLUME'" },
		{ "--stop /dev/md0", "while a program has it open" },
		{ "stop v", "while a program has it open" },
		{ "--monitor --scan", "'pmraid monitor " },
		{ "--run /dev/md0", "--degraded" },
		{ "/dev/md0", "name=NAME" },
		{ "detail /dev/md/db", "name=NAME" },
		{ "examine --scan", "'pmraid list'" },
		{ "wipe --zero-superblock v/a", "'pmraid wipe MEMBER" },
		{ "create --force --level 5 /dev/md0 v/a v/b v/c", "--name NAME" },
		{ "create --force --level 5 --size 32M md0 v/a v/b v/c", "--name md0" },
		{ "create --force --level 5 --raid-devices 3 v/a v/b v/c", "counts its members" },
		{ "create --force --level 5 -n3 v/a v/b v/c", "counts its members" },
		{ "create --force -lraid5 v/a v/b v/c", "is --level" },
		{ "create --force --level 1 --spare-devices=1 v/a v/b v/c", "'pmraid spare --add" },
		{ "create --force --level 5 --bitmap=internal v/a v/b v/c", "dirty map" },
		{ "create --force --level 5 --assume-clean v/a v/b v/c", "erases its members" },
		{ "create --force --level 5 --run v/a v/b v/c", "asks no question" },
		{ "craete --level 5 --raid-devices=3 v/a", "did you mean 'create'?" },
		{ "create -levle 5 v/a", "did you mean --level?" },
	};

	(void)state;
	make_volume();
	remember_files();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run(USAGE, "pmraid %s", cases[i][0]);
		assert_has(err, cases[i][1]);
		assert_int_equal(count_of(err, "\n"), 1);
		assert_string_equal(out, "");
	}
	assert_files_unchanged();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(help_shows_examples),
		CLI_TEST(typos_get_a_suggestion),
		CLI_TEST(mdadm_habits_name_our_way_and_change_nothing),
		CLI_TEST(malformed_command_lines_are_refused),
		CLI_TEST(levels_are_read_in_every_spelling),
		CLI_TEST(sizes_are_read_in_every_spelling),
		CLI_TEST(bad_sizes_are_explained),
		CLI_TEST(a_detached_unit_never_becomes_a_member),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
