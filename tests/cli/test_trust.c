/* SPDX-License-Identifier: BSD-3-Clause */
/* The ranges that pmraid scrub lists, and its --trust. */
#include <inttypes.h>
#include <string.h>

#include "application.h"

static void corrupt(const char *member, int64_t offset)
{
	run(0, "pmraid detail --json v");
	run(0, "printf 'bit rot!' | dd of=%s bs=1 seek=%" PRId64 " conv=notrunc", member,
	    json_number("/members/0/data_offset") + offset);
}

static void the_operator_chooses_the_copy(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	corrupt("v/a", 8200);
	run(1, "pmraid scrub v");
	assert_has(out, "Range        4096 bytes at volume offset 8192: slot 1 suspect in 4 KiB at "
			"member offset 8192, not repaired\n");
	assert_has(out, "--trust");
	assert_int_equal(count_of(out, "Guessed"), 0);
	run(0, "pmraid scrub --repair --trust 1 --json v");
	assert_string_equal(json_text("/mismatches/0/verdict"), "chosen");
	assert_string_equal(json_text("/mismatches/0/outcome"), "repaired");
	assert_int_equal(json_number("/mismatches/0/slots/0"), 0);
	assert_int_equal(json_number("/mismatches/0/other_slots/0"), 1);
	assert_int_equal(json_number("/chosen_bytes"), 4 * KIB);
	assert_false(json_object_get_boolean(json_at("/guessed")));
	assert_null(json_at("/unlisted"));
	assert_data_on("v/a");
}

static void a_guess_is_admitted_with_the_range_to_restore(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	corrupt("v/b", 4 * KIB);
	run(0, "pmraid scrub --repair v");
	assert_has(out, "69632 bytes at volume offset 4096: slot 2 suspect");
	assert_has(out, "repaired on a guess\n");
	assert_has(out, "Guessed      4 KiB");
	corrupt("v/b", 8 * KIB);
	run(0, "pmraid scrub --repair --json v");
	assert_true(json_object_get_boolean(json_at("/guessed")));
	assert_int_equal(json_number("/guessed_bytes"), 4 * KIB);
	assert_string_equal(json_text("/mismatches/0/verdict"), "guessed");
	assert_int_equal(json_number("/mismatches/0/offset"), 8 * KIB);
	assert_int_equal(json_number("/mismatches/0/len"), 68 * KIB);
	assert_int_equal(json_number("/mismatches/0/member_offset"), 8 * KIB);
	assert_int_equal(json_number("/mismatches/0/member_len"), 4 * KIB);
}

static void parity_takes_all_but_the_wrong_member(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	corrupt("v/b", 0);
	refused(4, "trust all but", "pmraid scrub --repair --trust 2 v");
	refused(4, "leave out the one", "pmraid scrub --repair --trust 0,1,2 v");
	refused(4, "no slot 3", "pmraid scrub --repair --trust 0,3 v");
	run(0, "pmraid scrub --repair --trust 2,0 v");
	assert_has(out, "at volume offset 65536: slot 1 wrong by your --trust");
	assert_has(out, "Chosen       4 KiB");
	run(0, "pmraid fail --slot 0 v");
	refused(4, "no working member", "pmraid scrub --repair --trust 0,1 v");
	assert_data_on("v/b v/c");
}

static void what_trust_cannot_settle_is_left(void **state)
{
	(void)state;
	fill_volume("1", "a b c");
	corrupt("v/a", 0);
	corrupt("v/a", 8 * KIB);
	corrupt("v/b", 8 * KIB + 100);
	run(1, "pmraid scrub --repair --trust 0,1 v");
	assert_has(out, "slot 0 proved wrong in 4 KiB at member offset 0, left contested\n");
	assert_has(out, "slots 0, 1, 2 suspect in 4 KiB at member offset 8192, left unsettled\n");
	assert_has(out, "Repaired     nothing\n");
	assert_has(out, "Contested    the others prove");
	assert_has(out, "v/a: the others prove it\n");
	assert_has(out, "Unsettled    ");
	run(0, "pmraid scrub --repair --trust 2 v");
	assert_data_on("v/a");
}

static void trust_does_not_overrule_a_checksum(void **state)
{
	(void)state;
	run(0, "pmraid create --level 1 --size 32M --checksums v/a v/b");
	corrupt("v/a", 0);
	run(1, "pmraid scrub --repair --trust 0 v");
	assert_has(out, "v/a: it failed its checksums\n");
	assert_has(out, "leave out --trust to repair it\n");
	assert_null(strstr(out, "the others prove"));
	run(0, "pmraid scrub --repair v");
	corrupt("v/a", 0);
	corrupt("v/b", 100);
	run(1, "pmraid scrub --repair --trust 0 v");
	assert_has(out, "with no good copy\n");
	assert_int_equal(count_of(out, "it failed its checksums\n"), 2);
	assert_int_equal(count_of(out, "Lost "), 1);
}

static void a_list_that_is_cut_short_says_so(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid detail --json v");
	/* From 4 MiB on the volume is zeros. This spoils every other block there. */
	run(0,
	    "yes \"$(printf %%8191s)\" | tr ' ' '\\0' | head -c %" PRId64
	    " | dd of=v/b bs=64K oflag=seek_bytes seek=%" PRId64 " conv=notrunc",
	    8 * KIB * 1026, json_number("/members/0/data_offset") + 4 * MIB);
	run(0, "pmraid scrub v > report; grep -c ^Range report; grep -v ^Range report");
	assert_has(out, "1024\n");
	assert_has(out, "Unlisted     12288 bytes at volume offset 12587008: 8 KiB more");
	run(0, "pmraid scrub --json v | tr -d ' \\n' | grep -o '\"unlisted\":{[^}]*}'");
	assert_has(out, "{\"offset\":12587008,\"len\":12288,\"mismatched_bytes\":8192}");
}

static void a_mistyped_trust_is_refused(void **state)
{
	(void)state;
	refused(USAGE, "add --repair", "pmraid scrub --trust 0 v");
	refused(USAGE, "leave out --trust", "pmraid scrub --cancel --trust 0 v");
	refused(USAGE, "not a number", "pmraid scrub --repair --trust v/a v");
	refused(USAGE, "not a number", "pmraid scrub --repair --trust 64 v");
	refused(USAGE, "not a number", "pmraid scrub --repair --trust=-1 v");
	refused(USAGE, "not a number", "pmraid scrub --repair --trust 0-2 v");
	refused(USAGE, "such as 0,2", "pmraid scrub --repair --trust 0, 1 v");
	refused(USAGE, "such as 0,2", "pmraid scrub --repair --trust ,1 v");
	refused(USAGE, "slot 1 twice", "pmraid scrub --repair --trust 1,1 v");
	refused(USAGE, "twice", "pmraid scrub --repair --trust 0 --trust 1 v");
	refused(USAGE, "with commas", "pmraid scrub --repair --trust 0 2 v");
	assert_null(strstr(err, "0,1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(the_operator_chooses_the_copy),
		APPLICATION_TEST(trust_does_not_overrule_a_checksum),
		APPLICATION_TEST(a_guess_is_admitted_with_the_range_to_restore),
		OFFLINE_AND_LIVE(parity_takes_all_but_the_wrong_member),
		APPLICATION_TEST(what_trust_cannot_settle_is_left),
		OFFLINE_AND_LIVE(a_list_that_is_cut_short_says_so),
		CLI_TEST(a_mistyped_trust_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
