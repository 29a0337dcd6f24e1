/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid fail, replace, re-add and spare, on their own and through a volume's application. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "application.h"

static void fail_records_the_member_but_keeps_the_last_copy(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	refused(1, "slots 0 to 2", "pmraid fail --slot 3 v");
	run(0, "pmraid fail --slot 1 --json v");
	assert_has(json_text("/path"), "/v/b");
	assert_null(json_at("/spare"));
	assert_string_equal(json_text("/state"), "degraded");
	assert_int_equal(json_object_get_boolean(json_at("/live")), live);
	run(0, "pmraid fail --slot 1 v");
	refused(1, "slot 2", "pmraid fail --slot 2 v");
	release();
	run(1, "pmraid detail --json v");
	assert_string_equal(json_text("/members/1/state"), "failed");
	assert_string_equal(json_text("/members/2/state"), "active");
	assert_data_on("v");
}

static void a_member_of_a_clone_is_taken_only_by_force(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "cp -r v clone && echo later | pmraid write v");
	remember_files();
	refused(1, "copy of a working member", "pmraid replace --slot 0 --with clone/b v");
	refused(1, "copy of a working member", "pmraid replace --slot 0 --with clone/a v");
	refused(1, "copy of a working member", "pmraid attach --with clone/a v");
	refused(1, "copy of a working member", "pmraid spare --add clone/a v");
	refused(1, "copy of a working member", "pmraid grow --add clone/a --add clone/b v");
	assert_files_unchanged();
	run(0, "pmraid replace --force --slot 0 --with clone/b v");
}

static void replace_returns_when_rebuilt(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid replace --slot 1 --with v/d --json v");
	assert_has(json_text("/path"), "/v/d");
	assert_true(json_number("/copied_bytes") >= 2 * MIB);
	assert_string_equal(json_text("/state"), "healthy");
	assert_string_equal(err, "");
	run(0, "pmraid fail --slot 0 v && pmraid replace --slot 0 --with outside v");
	assert_has(out, "Replaced     slot 0 with /");
	assert_has(err, "/outside is outside the VOLUME");
	assert_data_on("outside v/d");
}

static void replace_needs_force_for_other_data(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "cp data other && truncate -s 32M other && cp other v/c");
	refused(1, "--force", "pmraid replace --slot 0 --with v/c v");
	refused(1, "v/b", "pmraid replace --slot 0 --with v/b --force v");
	run(0, "cmp other v/c && pmraid replace --slot 0 --with v/c --force v");
	assert_data_on("v/c");
}

static void an_absent_member_is_replaced_only_if_told_to(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	refused(1, "--degraded", "rm v/b; pmraid replace --slot 1 --with v/d v");
	run(0, "test ! -e v/d && pmraid replace --degraded --slot 1 --with v/d v/a v/c");
	assert_has(err, "name it too");
	assert_data_on("v/c v/d");
}

static struct job start_slowly(const char *command)
{
	char slowly[128];
	struct job job;

	(void)snprintf(slowly, sizeof(slowly), "exec pmraid %s --rate 1M v", command);
	job = start(slowly);
	await_detail("\"activity\": \"rebuild\"");
	return job;
}

static void interrupt(struct job job)
{
	assert_return_code(kill(job.pid, SIGINT), 0);
	finish(&job, KILLED_BY(SIGINT));
}

static void interrupt_a_slow_rebuild(void)
{
	struct job job = start_slowly("replace --slot 1 --with v/d");

	run(1, "pmraid detail --json v");
	assert_int_equal(json_number("/progress/slot"), 1);
	assert_int_equal(json_number("/rate_limit"), MIB);
	assert_has(json_text("/members/1/rebuilding_path"), "/v/d");
	interrupt(job);
}

static void an_interrupted_rebuild_resumes(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v");
	interrupt_a_slow_rebuild();
	assert_has(err, "resumes");
	run(1, "pmraid detail v");
	assert_has(out, "paused");
	run(0, "pmraid recover v");
	assert_has(out, "Rebuilt      slot 1\nState        healthy\n");
	assert_data_on("v/a v/d");
}

static void replace_can_be_given_again(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v");
	interrupt_a_slow_rebuild();
	run(0, "pmraid replace --slot 1 --with v/d --rate 100M v");
	assert_data_on("v/a v/d");
}

static void interrupt_and_give_again(const char *command, const char *report)
{
	interrupt(start_slowly(command));
	run(0, "pmraid-dawdling %s v", command);
	assert_has(out, report);
	run(1, "pmraid %s v", command);
	assert_has(err, "has missed nothing");
}

static void a_command_given_again_may_find_its_rebuild_ended(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	interrupt_and_give_again("replace --slot 1 --with v/d", "slot 1 with ");
	interrupt_and_give_again("attach --with v/e", "/v/e as slot 2");
	run(0, "pmraid fail --slot 0 v && pmraid write --degraded v < data");
	interrupt_and_give_again("re-add --member v/a", "slot 0, ");
	assert_data_on("v");
}

static void a_mistaken_member_is_not_excused_by_a_resumed_rebuild(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	interrupt(start_slowly("replace --slot 1 --with v/d"));
	/*
	 * The member that is on its way out is in the slot too, and is refused. But the open may
	 * finish the rebuild first, and that member must then really take the slot back.
	 */
	run(0, "pmraid replace --slot 1 --with v/b --rate 4M v; "
	       "[ $? = 1 ] || pmraid detail v | grep 'active.*/v/b$'");
	run(1, "pmraid-dawdling replace --slot 0 --with v/a v");
	assert_has(err, "in use in slot 0");
}

static void a_replacement_is_not_taken_for_a_further_copy(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	interrupt(start_slowly("replace --slot 1 --with v/d"));
	run(1, "pmraid-dawdling attach --with v/d v");
	assert_has(err, "in use in slot 1");
}

static void a_resumed_attach_reports_its_own_slot(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	interrupt(start_slowly("replace --slot 0 --with v/d"));
	interrupt(start_slowly("attach --with v/e"));
	run(0, "pmraid attach --with v/e --rate 100M v");
	assert_has(out, "/v/e as slot 2\nCopies");
}

static void a_new_uuid_reaches_a_member_that_is_being_rebuilt(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v && rm v/b");
	interrupt_a_slow_rebuild();
	run(0, "pmraid rename --new-uuid v");
	assert_has(out, "/v/d\n");
	assert_null(strstr(err, "another volume"));
	run(0, "pmraid recover v");
	assert_data_on("v/a v/d");
}

static void a_paused_rebuild_can_be_called_off(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v");
	interrupt_a_slow_rebuild();
	run(0, "pmraid fail --slot 1 --rate 1M --json v");
	assert_has(json_text("/path"), "/v/d");
	assert_string_equal(json_text("/state"), "degraded");
	assert_data_on("v");
}

static void the_application_finishes_a_rebuild_at_its_old_rate(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	hold();
	run(0, "pmraid fail --slot 1 v");
	interrupt_a_slow_rebuild();
	assert_has(err, "goes on in the application");
	await_detail("\"state\": \"healthy\"");
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/rate_limit"), 0);
	assert_data_on("v/a v/d");
}

static void a_rebuild_that_is_called_off_is_no_success(void **state)
{
	struct job job;

	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v");
	job = start("exec pmraid replace --slot 1 --with v/d --rate 1M v");
	await_detail("\"activity\": \"rebuild\"");
	run(0, "pmraid fail --slot 1 v");
	finish(&job, 1);
	assert_string_equal(out, "");
	assert_data_on("v");
}

static void a_terminal_shows_rate_and_time_left(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start_on_terminal("pmraid replace --slot 1 --with v/c --rate 16M v");
	finish(&job, 0);
	assert_has(out, "\rRebuilding [#");
	assert_has(out, "MiB/s, 0:0");
}

static void readd_copies_only_what_was_missed(void **state)
{
	(void)state;
	fill_volume("6", "a b c d");
	release();
	make_random_file("data", 4 * MIB + 1);
	run(0, "truncate -s 4M data && mv v/b v/c . && pmraid write --degraded v < data");
	hold_if_live();
	refused(1, "slots 1, 2", "pmraid re-add v");
	run(0, "mv b c v && pmraid re-add --json v");
	assert_int_equal(json_object_array_length(json_at("/readded")), 2);
	assert_int_equal(json_number("/readded/1/slot"), 2);
	assert_in_range(json_number("/readded/1/copied_bytes"), 2 * MIB, 8 * MIB);
	assert_string_equal(json_text("/state"), "healthy");
	run(0, "pmraid re-add v");
	assert_has(out, "nothing to do");
	assert_data_on("v/b v/c");
}

static void readd_takes_only_a_failed_member(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid create --level 1 --size 32M x y && pmraid fail --slot 0 v");
	refused(1, "/x", "pmraid re-add --member x v");
	refused(1, "v/b", "pmraid re-add --member v/b v");
	run(0, "pmraid re-add --member v/a v");
	assert_has(out, "/v/a: copied ");
	assert_data_on("v/a");
}

static void split_a_mirror(void)
{
	fill_volume("1", "a b");
	release();
	run(0, "mv v/b . && pmraid write --degraded v < data && echo apart | pmraid write "
	       "--degraded b");
	hold_if_live();
}

static void the_losing_side_is_readded_in_full(void **state)
{
	(void)state;
	split_a_mirror();
	run(0, "mv b v && pmraid recover --winner v/a v && pmraid re-add v");
	assert_has(out, "copied 24 MiB of 24 MiB");
	assert_data_on("v/b");
}

static void a_member_written_apart_is_readded_only_by_force(void **state)
{
	(void)state;
	split_a_mirror();
	refused(1, "--force", "pmraid re-add --member b v");
	run(0, "pmraid re-add --member b --force v");
	assert_has(err, "/b is outside the VOLUME");
	assert_data_on("b");
}

static void spares_are_added_listed_and_removed(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid spare v");
	assert_has(out, "none waiting");
	run(0, "pmraid spare --add v/s v && pmraid spare --add t v");
	assert_has(err, "/t is outside the VOLUME");
	assert_int_equal(count_of(err, "\n"), 1);
	run(0, "pmraid spare --json v t");
	assert_int_equal(json_object_array_length(json_at("/spares")), 2);
	assert_null(json_at("/spares/0/slot"));
	run(0, "pmraid spare --remove t v t && pmraid detail v");
	assert_int_equal(count_of(out, "Spare "), 2);
	assert_int_equal(count_of(out, "/v/s\n"), 2);
	run(1, "pmraid examine t");
	refused(1, "spare", "pmraid spare --remove v/a v");
	assert_data_on("v/a");
}

static void a_spare_takes_a_failed_slot(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid spare --add v/s v > /dev/null && pmraid fail --slot 2 --json v");
	if (live) {
		await_detail("\"state\": \"healthy\"");
	} else {
		assert_has(json_text("/spare"), "/v/s");
		assert_string_equal(json_text("/state"), "healthy");
	}
	/* With a rate to keep, the command waits for an application too. */
	run(0, "pmraid fail --slot 0 v > /dev/null && pmraid spare --add v/t --rate 1G --json v");
	assert_string_equal(json_text("/state"), "healthy");
	assert_int_equal(json_object_array_length(json_at("/spares")), 0);
	assert_data_on("v/s v/t");
}

static void detail_says_what_it_cannot_tell(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid detail --json v");
	assert_int_equal(json_object_get_boolean(json_at("/live")), live);
	assert_null(json_at("/progress"));
	assert_null(json_at("/members/0/bad_bytes"));
	assert_null(json_at("/members/0/shutdown_count"));
	assert_int_equal(json_object_array_length(json_at("/lost")), 0);
	run(0, "pmraid detail v");
	assert_int_equal(count_of(out, "unknown"), 4);
	assert_int_equal(count_of(out, "(live,"), live);
}

static void accepting_a_loss_asks_for_a_scrub(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid recover --accept-loss v");
	assert_has(err, "pmraid scrub --repair");
	assert_data_on("v");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(fail_records_the_member_but_keeps_the_last_copy),
		OFFLINE_AND_LIVE(replace_returns_when_rebuilt),
		APPLICATION_TEST(a_member_of_a_clone_is_taken_only_by_force),
		OFFLINE_AND_LIVE(replace_needs_force_for_other_data),
		APPLICATION_TEST(an_absent_member_is_replaced_only_if_told_to),
		APPLICATION_TEST(an_interrupted_rebuild_resumes),
		APPLICATION_TEST(a_replacement_is_not_taken_for_a_further_copy),
		APPLICATION_TEST(a_resumed_attach_reports_its_own_slot),
		APPLICATION_TEST(a_new_uuid_reaches_a_member_that_is_being_rebuilt),
		APPLICATION_TEST(a_paused_rebuild_can_be_called_off),
		APPLICATION_TEST(replace_can_be_given_again),
		APPLICATION_TEST(a_command_given_again_may_find_its_rebuild_ended),
		APPLICATION_TEST(a_mistaken_member_is_not_excused_by_a_resumed_rebuild),
		APPLICATION_TEST(the_application_finishes_a_rebuild_at_its_old_rate),
		OFFLINE_AND_LIVE(a_rebuild_that_is_called_off_is_no_success),
		APPLICATION_TEST(a_terminal_shows_rate_and_time_left),
		OFFLINE_AND_LIVE(readd_copies_only_what_was_missed),
		OFFLINE_AND_LIVE(readd_takes_only_a_failed_member),
		APPLICATION_TEST(the_losing_side_is_readded_in_full),
		OFFLINE_AND_LIVE(a_member_written_apart_is_readded_only_by_force),
		OFFLINE_AND_LIVE(spares_are_added_listed_and_removed),
		OFFLINE_AND_LIVE(a_spare_takes_a_failed_slot),
		OFFLINE_AND_LIVE(detail_says_what_it_cannot_tell),
		APPLICATION_TEST(accepting_a_loss_asks_for_a_scrub),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
