/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid grow, attach, detach and rename, on their own and through a volume's application. */
#include <signal.h>

#include "application.h"

static void assert_zeros_from(int64_t offset)
{
	run(0, "test \"$(pmraid read --offset %lld v | tr -d '\\0' | wc -c)\" = 0",
	    (long long)offset);
}

static void grow_uses_the_room_on_larger_members(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(1, "pmraid grow v");
	assert_has(err, "no room");
	assert_has(err, "--size");
	refused(USAGE, "did you mean 'grow'", "pmraid resize v");
	refused(1, "cannot shrink", "pmraid grow --size 32M v");
	run(0, "for m in a b c; do cat data >>v/$m && truncate -s 40M v/$m; done");
	run(0, "pmraid grow --json v");
	assert_int_equal(json_number("/old_size_bytes"), 48 * MIB);
	assert_int_equal(json_number("/size_bytes"), 64 * MIB);
	assert_int_equal(json_object_get_boolean(json_at("/live")), live);
	run(0, "pmraid grow --size 42M v && test \"$(stat -c %%s v/b)\" = 44040192");
	assert_has(out, "Grown        by 4 MiB");
	assert_data_on("v/a v/c");
	assert_zeros_from(48 * MIB);
}

static void grow_appends_a_zone(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	refused(1, "attach", "pmraid grow --add v/c v");
	run(1, "pmraid grow --add v/c --add v/d v/e v");
	assert_has(err, "put --add before v/e");
	run(0, "test ! -e v/c && cp data other && truncate -s 32M other");
	refused(1, "--force", "pmraid grow --add v/c --add other v");
	run(0, "test ! -e v/c && pmraid grow --add v/c --add other --force --json v");
	assert_int_equal(json_number("/size_bytes"), 48 * MIB);
	assert_int_equal(json_number("/added_slots/1"), 3);
	assert_has(err, "other is outside the VOLUME");
	run(0, "mv other v/d");
	release();
	run(0, "pmraid grow --size 34M v");
	assert_has(err, "zone 0 stays as it is");
	assert_data_on("v/a v/d");
	assert_zeros_from(24 * MIB);
}

static void an_interrupted_grow_leaves_the_old_size_or_goes_on(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start("exec pmraid grow --add v/c --add v/d --rate 1M v");
	await_detail("\"activity\": \"grow\"");
	run(0, "pmraid detail v");
	assert_has(out, "Grow ");
	assert_return_code(kill(job.pid, SIGINT), 0);
	finish(&job, KILLED_BY(SIGINT));
	assert_has(err, live ? "goes on in the application" : "keeps its size");
	if (live)
		await_detail("\"first_slot\": 2");
	else
		run(0, "test ! -e v/c && test ! -e v/d");
	assert_data_on("v");
}

static void a_killed_grow_can_be_run_again(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start("exec pmraid grow --add v/c --add v/d --rate 1M v");
	await_detail("\"activity\": \"grow\"");
	assert_return_code(kill(job.pid, SIGKILL), 0);
	finish(&job, KILLED_BY(SIGKILL));
	run(0, "pmraid grow --add v/c --add v/d --json v");
	assert_int_equal(json_number("/old_size_bytes"), 24 * MIB);
	assert_data_on("v/b v/c");
}

static void attach_and_detach_move_a_mirror(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	refused(USAGE, "--with", "pmraid attach v");
	refused(USAGE, "--slot", "pmraid detach v");
	refused(1, "two slots", "pmraid detach --slot 0 v");
	refused(1, "in use in slot 1", "pmraid attach --with v/b v");
	run(0, "pmraid attach --with v/c --json v");
	assert_int_equal(json_number("/slot"), 2);
	assert_int_equal(json_number("/copies"), 3);
	assert_string_equal(json_text("/state"), "healthy");
	refused(1, "slots 0 to 2", "pmraid detach --slot 3 v");
	run(0, "pmraid detach --slot 0 v");
	assert_has(out, "moved down");
	assert_has(err, "/v/a still holds the data");
	run(0, "pmraid detail --json v");
	assert_has(json_text("/members/0/path"), "/v/b");
	release();
	run(1, "pmraid read --degraded --length 1 v/a");
	assert_has(err, "detached");
	run(0, "pmraid wipe --yes v/a");
	assert_data_on("v/c");
}

static void an_interrupted_attach_resumes(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start("exec pmraid attach --with v/c --rate 1M v");
	await_detail("\"activity\": \"rebuild\"");
	assert_return_code(kill(job.pid, SIGKILL), 0);
	finish(&job, KILLED_BY(SIGKILL));
	run(0, "pmraid recover v && pmraid detail v");
	assert_data_on("v/c");
}

static void other_levels_have_no_copies_to_attach(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	refused(1, "grow --add", "pmraid attach --with v/d v");
	refused(1, "replace", "pmraid detach --slot 0 v");
	run(0, "test ! -e v/d");
}

static void rename_changes_the_name_and_frees_a_clone(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	refused(USAGE, "--new-uuid", "pmraid rename v");
	refused(USAGE, "keep one", "pmraid rename --name x --no-name v");
	refused(1, "63 bytes", "pmraid rename --name \"$(printf %064d 0)\" v");
	run(0, "pmraid rename --name 'a \"b\" \u00fc' --json v");
	assert_string_equal(json_text("/name"), "a \"b\" \u00fc");
	assert_string_equal(json_text("/uuid"), json_text("/old_uuid"));
	run(0, "pmraid rename --no-name v && pmraid detail --json v >report && cat report >&2");
	assert_has(err, "\"name\": \"\"");
	run(0, "cp v/a c");
	if (live)
		refused(1, "would keep the old UUID", "pmraid rename --new-uuid c v/b");
	run(0, "pmraid attach --with v/e v && pmraid detach --slot 2 v");
	refused(1, "/v/e is not a working member", "pmraid rename --new-uuid v");
	run(0, "rm v/e");
	release();
	run(0, "cp v/a c && cp v/b d && pmraid rename --new-uuid --name clone --json c d");
	assert_string_not_equal(json_text("/uuid"), json_text("/old_uuid"));
	run(0, "mv c d v && pmraid list v");
	assert_int_equal(count_of(out, "healthy"), 2);
	assert_data_on("v/c v/d");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(grow_uses_the_room_on_larger_members),
		OFFLINE_AND_LIVE(grow_appends_a_zone),
		OFFLINE_AND_LIVE(an_interrupted_grow_leaves_the_old_size_or_goes_on),
		APPLICATION_TEST(a_killed_grow_can_be_run_again),
		OFFLINE_AND_LIVE(attach_and_detach_move_a_mirror),
		APPLICATION_TEST(an_interrupted_attach_resumes),
		APPLICATION_TEST(other_levels_have_no_copies_to_attach),
		OFFLINE_AND_LIVE(rename_changes_the_name_and_frees_a_clone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
