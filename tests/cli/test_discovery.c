/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid list and pmraid namespaces, as far as they go without persistent memory. */
#include <stdio.h>
#include <unistd.h>

#include "harness.h"

static size_t length_at(const char *pointer)
{
	return json_object_array_length(json_at(pointer));
}

static void list_shows_each_volume_once_and_changes_nothing(void **state)
{
	int64_t size = make_volume();
	char uuid[64];

	(void)state;
	snprintf(uuid, sizeof(uuid), "%s", json_text("/uuid"));
	run(0, "mkdir w && pmraid create --level 1 --size 32M --name café v/m w/m");
	make_random_file("v/stranger", MIB);
	remember_files();
	run(0, "pmraid list --json v w ./v/");
	assert_string_equal(err, "");
	assert_int_equal(length_at(""), 2);
	assert_string_equal(json_text("/0/uuid"), uuid);
	assert_string_equal(json_text("/0/level"), "5");
	assert_int_equal(json_number("/0/size_bytes"), size);
	assert_int_equal(length_at("/0/found"), 3);
	assert_string_equal(json_text("/1/name"), "café");
	assert_string_equal(json_text("/1/state"), "healthy");
	assert_has(json_text("/1/found/1/path"), "/w/m");
	run(0, "pmraid list w");
	assert_has(out, "degraded    1 of 2    café\n");
	assert_files_unchanged();
}

static void list_shows_volumes_that_would_not_open(void **state)
{
	(void)state;
	make_volume();
	run(0, "cp v/a v/copy && pmraid list --json v");
	assert_null(json_at("/0/state"));
	assert_has(json_text("/0/error"), "/v/copy");
	run(0, "rm v/copy v/b v/c && pmraid list v");
	assert_has(out, "failed      1 of 3");
}

static void list_says_what_it_could_not_read(void **state)
{
	const char *as_user = geteuid() ? "" : "setpriv --bounding-set=-all --inh-caps=-all";

	(void)state;
	make_volume();
	run(0, "chmod 0 v/b && %s pmraid list --json v", as_user);
	assert_has(err, "/v/b: Permission denied");
	assert_int_equal(length_at("/0/found"), 2);
	run(0, "chmod 0 v/* && %s pmraid list v", as_user);
	assert_has(err, "no volume in what could be read");
}

static void an_empty_directory_is_no_error_but_a_wrong_one_is(void **state)
{
	(void)state;
	run(0, "mkdir empty && touch file && pmraid list --json empty");
	assert_int_equal(length_at(""), 0);
	assert_has(err, "found no volume");
	refused(1, "nowhere", "pmraid list empty nowhere");
	refused(1, "Not a directory", "pmraid list file");
	refused(USAGE, "empty", "pmraid list ''");
	refused(USAGE, "unexpected", "pmraid namespaces empty");
}

static void without_hardware_both_point_to_memmap(void **state)
{
	static const char *const commands[] = { "list", "namespaces" };

	(void)state;
	run(0, "ls /sys/bus/nd/devices /sys/bus/dax/devices | grep -E '^(namespace|dax)'; true");
	if (*out)
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		run(0, "pmraid %s", commands[i]);
		assert_string_equal(out, "");
		assert_has(err, "\"With memmap=\" in doc/getting-started.md");
		run(0, "pmraid %s --json", commands[i]);
		assert_int_equal(length_at(""), 0);
		assert_has(err, "no persistent memory");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(list_shows_each_volume_once_and_changes_nothing),
		CLI_TEST(list_shows_volumes_that_would_not_open),
		CLI_TEST(list_says_what_it_could_not_read),
		CLI_TEST(an_empty_directory_is_no_error_but_a_wrong_one_is),
		CLI_TEST(without_hardware_both_point_to_memmap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
