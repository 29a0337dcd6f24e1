/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid scrub, on its own and through a volume's application. */
#include <inttypes.h>
#include <signal.h>

#include "application.h"

static void corrupt(const char *member)
{
	run(0, "pmraid detail --json v");
	run(0, "printf 'bit rot!' | dd of=%s bs=1 seek=%" PRId64 " conv=notrunc", member,
	    json_number("/members/0/data_offset") + 100);
}

static void the_wrong_member_is_named_and_repaired(void **state)
{
	(void)state;
	fill_volume("6", "a b c d");
	run(0, "pmraid scrub v");
	assert_has(out, "Mismatched   nothing\n");
	corrupt("v/b");
	run(1, "pmraid scrub v");
	assert_has(out, "Wrong        slot 1, /");
	assert_has(out, "--repair");
	run(0, "pmraid scrub --repair --json v");
	assert_int_equal(json_number("/mismatched_bytes"), 4 * KIB);
	assert_int_equal(json_number("/repaired_bytes"), 4 * KIB);
	assert_int_equal(json_number("/wrong_slots/0"), 1);
	run(0, "pmraid scrub v");
	assert_data_on("v/b v/c");
}

static void without_proof_it_says_what_it_trusts(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	corrupt("v/b");
	run(1, "pmraid scrub v");
	assert_has(out, "Suspect      slot 1, /");
	assert_has(out, "Trusted      slot 0, /");
	assert_int_equal(count_of(out, "Wrong"), 0);
	run(0, "pmraid scrub --repair v");
	assert_data_on("v/b");
}

static void a_damaged_superblock_is_named_and_repaired(void **state)
{
	static const char *const damage = "dd if=/dev/zero of=v/b bs=4096 count=1 conv=notrunc";

	(void)state;
	fill_volume("1", "a b");
	run(0, "%s && pmraid scrub v", damage);
	assert_has(out, "/v/b: one of its two was damaged, and is repaired\n");
	run(0, "%s && pmraid scrub --json v", damage);
	assert_int_equal(json_number("/damaged_superblock_slots/0"), 1);
	assert_int_equal(json_number("/repaired_superblock_slots/0"), 1);
	run(0, "pmraid scrub v");
	assert_int_equal(count_of(out, "Superblock"), 0);
}

static void the_exit_status_judges_the_volume(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	refused(4, "nowhere", "pmraid scrub nowhere");
	refused(4, "--degraded", "pmraid scrub v/a v/b");
	run(1, "pmraid scrub --degraded --json v/a v/b");
	assert_string_equal(json_text("/state"), "degraded");
	run(2, "pmraid scrub --degraded v/a");
	run(0, "pmraid scrub v");
}

static void a_crashed_volume_is_recovered_first(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "mkfifo pipe; pmraid write v < pipe & { cat data; kill -KILL $!; } > pipe; wait");
	await_detail("\"needs_recovery\": true");
	run(0, "pmraid scrub v > /dev/null && pmraid detail --json v");
	assert_false(json_object_get_boolean(json_at("/needs_recovery")));
}

static struct job start_slow_scrub(void)
{
	struct job job = start("exec pmraid scrub --rate 1M v");

	await_detail("\"activity\": \"scrub\"");
	return job;
}

static void assert_idle(void)
{
	await_detail("\"progress\": null");
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/rate_limit"), 0);
}

static void an_interrupt_cancels_the_scrub(void **state)
{
	struct job job;

	(void)state;
	fill_volume("5", "a b c");
	job = start_slow_scrub();
	run(0, "pmraid detail v");
	assert_has(out, "Scrub        ");
	refused(4, "scrub", "pmraid scrub v");
	assert_return_code(kill(job.pid, SIGINT), 0);
	finish(&job, KILLED_BY(SIGINT));
	assert_has(err, "cancelled");
	assert_idle();
}

static void a_cancelled_scrub_is_not_called_clean(void **state)
{
	struct job job;

	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid scrub --cancel v");
	assert_has(out, "none was running");
	job = start_slow_scrub();
	run(0, "pmraid scrub --cancel --json v");
	assert_true(json_object_get_boolean(json_at("/cancelled")));
	finish(&job, 4);
	assert_string_equal(out, "");
	assert_idle();
}

static void a_scrub_whose_application_dies_cannot_tell(void **state)
{
	struct job job;

	(void)state;
	fill_volume("5", "a b c");
	hold();
	job = start_slow_scrub();
	kill_application();
	finish(&job, 4);
	assert_int_equal(count_of(err, "\n"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(the_wrong_member_is_named_and_repaired),
		OFFLINE_AND_LIVE(without_proof_it_says_what_it_trusts),
		OFFLINE_AND_LIVE(a_damaged_superblock_is_named_and_repaired),
		APPLICATION_TEST(the_exit_status_judges_the_volume),
		APPLICATION_TEST(a_crashed_volume_is_recovered_first),
		OFFLINE_AND_LIVE(an_interrupt_cancels_the_scrub),
		OFFLINE_AND_LIVE(a_cancelled_scrub_is_not_called_clean),
		APPLICATION_TEST(a_scrub_whose_application_dies_cannot_tell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
