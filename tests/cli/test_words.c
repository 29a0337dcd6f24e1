/* SPDX-License-Identifier: BSD-3-Clause */
/* No word is dropped in silence or becomes a file by mistake, and right scripts keep working. */
#include "application.h"

#define EN_DASH "\u2013"
#define CREATE "pmraid-create --level 1 --size 32M "
#define IGNORED " is not a member of the volume, and is ignored"

/* Each succeeds on a healthy volume, and leaves it with the same members. */
static const char *const commands[] = { "detail", "read --length 0", "write",	       "recover",
					"spare",  "scrub",	     "scrub --cancel", "re-add" };

static void assert_all_refused(const char *const cases[][2], size_t count)
{
	remember_files();
	for (size_t i = 0; i < count; i++)
		refused(USAGE, cases[i][1], cases[i][0]);
	assert_files_unchanged();
	run(0, "ls -A");
	assert_string_equal(out, "data\nv\n");
}

static void a_word_that_is_clearly_no_member_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "pmraid scrub cancel v", "did you mean --cancel?" },
		{ "pmraid scrub v/a v/b v/c REPAIR", "did you mean --repair?" },
		{ "cd v && pmraid scrub cancel a b c", "did you mean --cancel?" },
		{ "pmraid scrub repiar v", "did you mean --repair?" },
		{ "pmraid scrub stop v", "'stop'" },
		{ "pmraid scrub v " EN_DASH "repair", "type --repair" },
		{ "pmraid scrub v \u2014repair", "type --repair" },
		{ "pmraid scrub v " EN_DASH "-repair", "type --repair" },
		{ "pmraid scrub v \u00a0--repair", "type the spaces again" },
		{ "pmraid scrub v \\ ", "blank" },
		{ "pmraid scrub v \r", "carriage return" },
		{ "pmraid scrub v \u201c--repair\u201d", "quotation mark" },
		{ "pmraid spare add s v", "did you mean --add?" },
		{ "pmraid spare add=v/s v", "did you mean --add?" },
		{ "pmraid write offset=4096 v < data", "did you mean --offset?" },
		{ "pmraid write seek=1 v/a v/b v/c < data", "'seek=1'" },
		{ "pmraid write v 4K < data", "such as --offset" },
		{ "pmraid write UUID=1 v < data", "lower case" },
		{ "pmraid write name test v < data", "write name=NAME" },
		{ "pmraid write 8548a141-79b6-4fb1-bd37-bd3402783753 v < data", "uuid=UUID" },
		{ "pmraid scrub --repair no v", "leave it out" },
		{ "pmraid create --level 1 --size 32M --force False v/a v/b", "leave it out" },
		{ "pmraid scrub --rate 100 Mbps v", "'100 Mbps' is not a size" },
		{ "pmraid read --offset 0 100 v", "such as --length" },
		{ "pmraid read skip_lost v", "did you mean --skip-lost?" },
		{ "pmraid fail 1 v", "such as --slot" },
		{ "pmraid fail --slot 1 2 v", "'2'" },
		{ "pmraid replace --slot 0 --with v/d force v", "did you mean --force?" },
		{ "pmraid re-add member v", "did you mean --member?" },
		{ "pmraid recover winner v", "did you mean --winner?" },
		{ "pmraid detail json v", "did you mean --json?" },
		{ "pmraid detail --timeout 2 min v", "500ms" },
		{ "pmraid monitor json v", "did you mean --json?" },
		{ "pmraid wipe " EN_DASH "yes v", "type --yes" },
		{ "pmraid list " EN_DASH "json v", "type --json" },
		{ "pmraid " EN_DASH "help", "did you mean 'help'?" },
	};

	(void)state;
	fill_volume("5", "a b c");
	assert_all_refused(cases, ARRAY_SIZE(cases));
}

static void a_word_that_is_clearly_no_path_becomes_no_file(void **state)
{
	static const char *const cases[][2] = {
		{ CREATE "a b name=db", "did you mean --name?" },
		{ CREATE "a b name db", "did you mean --name?" },
		{ CREATE "a b uuid=1", "names a volume" },
		{ CREATE "a b chunk=64K", "did you mean --chunk?" },
		{ CREATE "a b dry-run", "did you mean --dry-run?" },
		{ CREATE "a b " EN_DASH "name db", "type --name" },
		{ CREATE "a b " EN_DASH "x", "typographic dash" },
		{ CREATE "--name " EN_DASH "force a b", "--name needs a value" },
		{ CREATE "--name \u201cmy db\u201d a b", "quotation mark" },
		{ CREATE "a b\u00a0--force", "type the spaces again" },
		{ CREATE "a v/d\r", "carriage return" },
		{ CREATE "a b \\ ", "blank" },
		{ "pmraid spare --add missing v", "./missing" },
		{ CREATE "create a b", "leave it out" },
		{ "pmraid replace --slot 0 --with name=db v", "names a volume" },
		{ "pmraid replace --slot 0 --with -force v", "--with needs a value" },
		{ "pmraid replace --slot 0 --with " EN_DASH "new v", "typographic dash" },
		{ "pmraid spare --add uuid=1 v", "names a volume" },
		{ "pmraid spare --add rate=1G v", "did you mean --rate?" },
	};

	(void)state;
	fill_volume("5", "a b c");
	assert_all_refused(cases, ARRAY_SIZE(cases));
}

static void any_word_can_still_be_a_file(void **state)
{
	(void)state;
	run(0, CREATE "./name=db ./force -- -x " EN_DASH "y && test -f name=db");
	run(0, "pmraid detail --json ./name=db force ./-x " EN_DASH "y");
	assert_int_equal(json_object_array_length(json_at("/members")), 4);
	assert_int_equal(count_of(err, IGNORED), 0);
	run(0, CREATE "--dry-run --json --timeout 500 ms 0 1 chunk0");
	assert_int_equal(json_object_array_length(json_at("/members")), 3);
	assert_int_equal(count_of(err, "taken for"), 0);
}

static void an_odd_new_file_draws_a_warning(void **state)
{
	static const char *const cases[][2] = {
		{ "db v/a v/b", "'db' is taken for a member file" },
		{ "a b devices=2", "looks like a setting" },
		{ "a 'v/{b,c}'", "did not expand" },
		{ "a v/*", "did not expand" },
		{ "a, b", "comma" },
		{ "a,b c", "looks like a list" },
		{ "--name 'db ' a b", "all of 'db '" },
		{ "a b 64K", "looks like the value" },
		{ "a 'b\"'", "quote" },
		{ "--name \u201cdb\u201d a b", "found as name=\u201cdb\u201d" },
		{ "--name name=db a b", "found as name=name=db" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run(0, CREATE "--dry-run %s", cases[i][0]);
		assert_has(err, cases[i][1]);
	}
}

static void a_word_that_gives_no_member_draws_a_warning(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	/* A script still lists the members and the spare that the volume once had. */
	run(0, "mkdir empty && pmraid replace --slot 0 --with v/c v && "
	       "pmraid replace --slot 1 --with v/d v && rm v/b");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		run(0, "pmraid %s v/a v/b v/c v/d spare 1 empty", commands[i]);
		assert_has(err, "v/a" IGNORED ": it has been replaced");
		assert_has(err, "v/b" IGNORED ": there is no such file");
		assert_has(err, "empty" IGNORED ": the directory holds no member");
		assert_int_equal(count_of(err, IGNORED), 5);
		run(0, "pmraid %s v/c v/d v", commands[i]);
		assert_int_equal(count_of(err, IGNORED), 0);
	}
	run(0, "pmraid fail --slot 0 v data");
	assert_has(err, "data" IGNORED ": it has no superblock");
	run(0, "pmraid replace --slot 0 --with new v new gone");
	assert_has(err, "gone" IGNORED);
	assert_int_equal(count_of(err, "\n"), 1);
	run(1, "pmraid monitor v gone > /dev/full");
	assert_has(err, "gone" IGNORED);
}

static void an_absent_member_may_have_any_name(void **state)
{
	(void)state;
	fill_volume("6", "a b ./degraded ./id=3");
	run(0, "rm v/degraded v/id=3 && cd v && "
	       "pmraid read --degraded --length 4M a b degraded id=3 | cmp - ../data");
	assert_has(err, "degraded" IGNORED);
	assert_has(err, "id=3" IGNORED);
	run(1, "pmraid detail v 3");
	assert_has(err, "3" IGNORED);
	refused(USAGE, "did you mean --degraded?", "pmraid read degraded v");
	refused(4, "no volume found", "pmraid detail 0 1 json");
}

static void a_name_must_match_in_every_command(void **state)
{
	static const char *const changes[] = { "fail --slot 0", "replace --slot 0 --with v/c",
					       "spare --add v/c", "wipe", "monitor" };

	(void)state;
	fill_volume("1", "--name prod a b");
	remember_files();
	for (size_t i = 0; i < ARRAY_SIZE(commands) + ARRAY_SIZE(changes); i++) {
		run(0, "! pmraid %s name=test v < data",
		    i < ARRAY_SIZE(commands) ? commands[i] : changes[i - ARRAY_SIZE(commands)]);
		assert_has(err, "name=test does not match");
		assert_has(err, "name=prod");
	}
	assert_files_unchanged();
	run(0, "pmraid scrub name=prod v");
	assert_string_equal(err, "");
	refused(1, "names a volume", "pmraid examine name=prod");
}

static void what_has_no_effect_draws_a_warning(void **state)
{
	static const char *const cases[][2] = {
		{ "create --dry-run --force --level 1 --size 32M v/a v/b", "--size is ignored" },
		{ "create --dry-run --force --level 1 --size 64M v/a new",
		  "slot 0: a member that" },
		{ "recover --rate 50 v", "only 50 bytes a second; did you mean 50M?" },
		{ "recover --rate 200000 v", "did you mean 200000K?" },
		{ "recover --winner v/a v", "--winner is ignored" },
		{ "spare --force v", "--force is ignored" },
		{ "spare --rate 1G v", "--rate is ignored" },
		{ "detail --timeout 1 v", "--timeout is ignored" },
		{ "create --dry-run --timeout 1 --level 0 --size 32M new", "--timeout is ignored" },
		{ "scrub --repair true v", "'true' is ignored" },
		{ "create --dry-run --placement per-node --level 0 --size 32M new",
		  "--placement is ignored" },
		{ "version v", "'v' is ignored" },
		{ "scrub -V v", "other words are ignored" },
		{ "help read write", "'write' is ignored" },
	};

	(void)state;
	fill_volume("1", "a b");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run(0, "pmraid %s", cases[i][0]);
		assert_has(err, cases[i][1]);
	}
	run(0, "pmraid recover --rate 50K v && pmraid recover --rate 0 v && pmraid help help");
	assert_string_equal(err, "");
	run(0, "pmraid recover --rate 50 MB/s v && pmraid recover --rate=1GiB/s v && "
	       "pmraid recover --rate 50 Mbytes v");
	assert_string_equal(err, "");
	run(0, CREATE "--dry-run --force v/a new");
	assert_int_equal(count_of(err, "--size"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APPLICATION_TEST(a_word_that_is_clearly_no_member_is_refused),
		APPLICATION_TEST(a_word_that_is_clearly_no_path_becomes_no_file),
		CLI_TEST(any_word_can_still_be_a_file),
		CLI_TEST(an_odd_new_file_draws_a_warning),
		APPLICATION_TEST(a_word_that_gives_no_member_draws_a_warning),
		APPLICATION_TEST(an_absent_member_may_have_any_name),
		APPLICATION_TEST(a_name_must_match_in_every_command),
		APPLICATION_TEST(what_has_no_effect_draws_a_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
