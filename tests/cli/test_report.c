/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid detail and pmraid examine. */
#include <stdio.h>

#include "harness.h"

static void detail_json_has_the_promised_fields(void **state)
{
	int64_t size = make_volume();
	char uuid[64];

	(void)state;
	snprintf(uuid, sizeof(uuid), "%s", json_text("/uuid"));
	remember_files();
	run(0, "pmraid detail --json v/c v/a v/b");
	assert_string_equal(json_text("/level"), "5");
	assert_string_equal(json_text("/state"), "healthy");
	assert_string_equal(json_text("/uuid"), uuid);
	assert_int_equal(json_number("/size_bytes"), size);
	assert_int_equal(json_number("/chunk_bytes"), 64 * KIB);
	assert_int_equal(json_number("/members/2/slot"), 2);
	assert_has(json_text("/members/2/path"), "/v/c");
	assert_string_equal(json_text("/members/2/state"), "active");
	assert_true(json_number("/members/2/node") >= -1);
	assert_has("dax volatile page", json_text("/members/2/persistence"));
	assert_in_range(json_number("/members/2/data_offset"), 1, 16 * MIB);
	run(0, "pmraid examine --json v/b v/a");
	assert_string_equal(json_text("/0/uuid"), uuid);
	assert_int_equal(json_number("/0/slot"), 1);
	assert_int_equal(json_number("/1/valid_copies"), 2);
	assert_files_unchanged();
}

static void detail_judges_the_volume_in_its_status(void **state)
{
	(void)state;
	make_volume();
	run(0, "pmraid detail v/");
	assert_has(out, "State        healthy\n");
	run(1, "rm v/b; pmraid detail --json v");
	assert_string_equal(json_text("/state"), "degraded");
	assert_string_equal(json_text("/members/1/state"), "missing");
	assert_null(json_at("/members/1/path"));
	assert_null(json_at("/members/1/persistence"));
	run(2, "rm v/c; pmraid detail v");
	assert_has(out, "State        failed\n");
	refused(4, "nowhere", "pmraid detail nowhere");
}

static void examine_goes_on_after_a_stranger(void **state)
{
	(void)state;
	make_volume();
	run(1, "echo text > member_bytes; pmraid examine v/a member_bytes v/c");
	assert_int_equal(count_of(out, "Member UUID"), 2);
	assert_has(out, "Slot         2 ");
	assert_has(err, "member_bytes");
	run(1, "pmraid examine --json nowhere");
	assert_int_equal(json_object_array_length(json_at("")), 0);
}

static void names_and_paths_stay_plain_text(void **state)
{
	(void)state;
	run(0, "cd v; pmraid create --json --level 1 --size 32M --name 'caf\xc3\xa9 \"1\"' -- "
	       "'a b' \"it's\" '\xc3\xa9\"' -dash");
	assert_string_equal(json_text("/name"), "caf\xc3\xa9 \"1\"");
	assert_has(json_text("/members/1/path"), "/v/it's");
	assert_has(out, "/v/\xc3\xa9\\\"\"");
	run(0, "mv v 'd \xc3\xa9' && pmraid detail 'd \xc3\xa9/'");
	assert_has(out, "/d \xc3\xa9/a b\n");
	assert_has(out, "/d \xc3\xa9/-dash\n");
}

static void controls_and_invalid_bytes_never_come_out_raw(void **state)
{
	(void)state;
	run(0, "pmraid create --level 0 --size 32M 'v/\033[2J\n\177\xc2\x9b\xff\xed\xa0\x80.'");
	assert_has(out, "/v/\\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xff\\xed\\xa0\\x80.\n");
	run(0, "pmraid detail --json v");
	assert_has(out, "/v/\\u001b[2J\\n\\u007f\\u009b\xef\xbf\xbd\xef\xbf\xbd");
	assert_has(json_text("/members/0/path"), "\177\xc2\x9b\xef\xbf\xbd");
	run(1, "pmraid examine 'x\033y'");
	assert_int_equal(count_of(err, "\033"), 0);
	refused(USAGE, "x\\x1by", "pmraid 'x\033y'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(detail_json_has_the_promised_fields),
		CLI_TEST(detail_judges_the_volume_in_its_status),
		CLI_TEST(examine_goes_on_after_a_stranger),
		CLI_TEST(names_and_paths_stay_plain_text),
		CLI_TEST(controls_and_invalid_bytes_never_come_out_raw),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
