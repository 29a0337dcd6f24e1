/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid status: each state is named, and the command that it gives mends it. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "application.h"

#define CREATE "pmraid create --size 32M "

/* Requires one line, the exit status of detail, and that the first concern is of @kind. */
static void expect(int status, const char *kind, const char *words)
{
	run(status, "pmraid detail v");
	run(status, "pmraid status v");
	assert_int_equal(count_of(out, "\n"), 1);
	assert_has(out, words);
	assert_string_equal(err, "");
	run(status, "pmraid status --json v");
	assert_int_equal(json_number("/0/status"), status);
	if (kind)
		assert_string_equal(json_text("/0/concerns/0/kind"), kind);
	else
		assert_int_equal(json_object_array_length(json_at("/0/concerns")), 0);
}

/* Types the first command of the last JSON. */
static void obey(int status)
{
	FILE *script = fopen("script", "we");

	require(script);
	fputs(json_text("/0/concerns/0/command"), script);
	assert_int_equal(fclose(script), 0);
	run(status, "sed s,NEW_MEMBER,v/new, script | sh");
}

static void expect_only_a_scrub_is_due(void)
{
	expect(0, "scrub-due", ": healthy, ");
}

static void corrupt(const char *member, int64_t offset)
{
	run(0, "pmraid examine --json %s", member);
	run(0, "printf 'bit rot!' | dd of=%s bs=1 seek=%" PRId64 " conv=notrunc", member,
	    json_number("/0/data_offset") + offset);
}

static void a_scrub_is_due_at_first_and_after_45_days(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	expect(0, "scrub-due", "never scrubbed -- a first scrub is due: pmraid scrub v\n");
	assert_null(json_at("/0/scrubbed"));
	obey(0);
	expect(0, NULL, "Z, nothing mismatched -- nothing to do\n");
	run(0,
	    "pmraid status --prometheus v | awk '/^pmraid_volume_last_scrub_t/ {print $2}' > t && "
	    "[ $(cat t) -le $(date +%%s) ] && [ $(cat t) -ge $(stat -c %%Y data) ] && "
	    "pmraid detail v | grep -F $(date -u -d @$(cat t) +%%FT%%TZ)");
	run(0, "DAYS=44 pmraid-later status v; DAYS=-3 pmraid-later status v");
	assert_int_equal(count_of(out, "nothing to do"), 2);
	run(0, "DAYS=45 pmraid-later status v");
	assert_has(out, "the last scrub was 45 days ago: pmraid scrub v\n");
}

static void a_mismatch_stays_until_it_is_repaired(void **state)
{
	(void)state;
	fill_volume("6", "a b c d");
	corrupt("v/b", 100);
	run(1, "pmraid scrub v");
	expect(1, "mismatch", "healthy with a mismatch");
	run(0, "pmraid backup --json --to image v && rm image");
	assert_int_equal(json_number("/unrepaired_bytes"), 4 * KIB);
	release();
	run(0, "pmraid write v < /dev/null && pmraid read --length 1 v > /dev/null");
	assert_has(err, "the output may have wrong bytes");
	run(1, "pmraid detail v");
	assert_has(out, "Unrepaired   4 KiB");
	assert_has(out, "Errors       slot 1: 4 KiB proved wrong\n");
	assert_has(err, "--repair");
	run(1, "pmraid detail --json v");
	assert_int_equal(json_number("/unrepaired_bytes"), 4 * KIB);
	assert_int_equal(json_number("/members/1/wrong_bytes"), 4 * KIB);
	assert_int_equal(json_number("/members/0/wrong_bytes"), 0);
	expect(1, "mismatch", "Errors of slot 1: 4 KiB proved wrong");
	obey(0);
	expect(0, NULL, "4 KiB mismatched and repaired");
	assert_int_equal(json_number("/0/scrub_mismatched_bytes"), 4 * KIB);
	assert_int_equal(json_number("/0/unrepaired_bytes"), 0);
}

static void a_failed_member_is_brought_back_or_replaced(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v");
	expect(1, "member-failed", ": pmraid re-add v\n");
	assert_int_equal(json_number("/0/concerns/0/slots/0"), 1);
	obey(0);
	run(0, "pmraid fail --slot 2 v && rm v/c");
	expect(1, "member-failed", ": pmraid replace --slot 2 --with NEW_MEMBER v\n");
	obey(0);
	expect_only_a_scrub_is_due();
	assert_data_on("v/b v/new");
}

static void missing_members_and_old_copies(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "cp v/c old && pmraid write v < data && cp old v/c");
	expect(1, "member-stale", "slot 2 is an old copy");
	obey(0);
	run(0, "rm v/b");
	expect(1, "member-missing", ": degraded, ");
	obey(0);
	expect_only_a_scrub_is_due();
	assert_data_on("v/c v/new");
}

static void a_failed_volume_is_offered_a_rescue(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "pmraid fail --slot 1 v && rm v/c");
	remember_files();
	expect(2, "failed", "it cannot do without slots 1, 2");
	obey(1);
	assert_has(out, "Will use");
	assert_files_unchanged();
}

static void a_crash_is_left_for_recover(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, "mkfifo pipe; pmraid write v < pipe & { cat data; kill -KILL $!; } > pipe; wait");
	await_detail("\"needs_recovery\": true");
	remember_files();
	run(0, "pmraid status --prometheus v | grep '^pmraid_volume_needs_recovery{.*} 1$'");
	assert_files_unchanged();
	expect(0, "needs-recovery", "crashed");
	obey(0);
	expect_only_a_scrub_is_due();
}

static void a_split_brain_is_named(void **state)
{
	(void)state;
	run(0, CREATE "--level 1 --name db v/a v/b && echo 1 | pmraid write --degraded v/a && "
		      "echo 2 | pmraid write --degraded v/b");
	expect(4, "split-brain", "written apart");
	assert_string_equal(json_text("/0/name"), "db");
	assert_null(json_at("/0/state"));
	assert_null(json_at("/0/members"));
	obey(1);
	assert_has(out, "--winner");
	run(0, "cp v/a v/b");
	expect(4, "unreadable", "copies of the same member");
}

static struct job start_slowly(const char *command, const char *activity)
{
	struct job job = start(command);

	await_detail(activity);
	return job;
}

static void interrupt(struct job *job)
{
	assert_return_code(kill(job->pid, SIGTERM), 0);
	finish(job, KILLED_BY(SIGTERM));
}

static void work_shows_while_it_runs(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start_slowly("exec pmraid scrub --rate 256K v", "\"activity\": \"scrub\"");
	expect(0, "scrubbing", "a scrub is running (");
	interrupt(&job);
	job = start_slowly("exec pmraid grow --size 64M --rate 256K v", "\"activity\": \"grow\"");
	run(0, "pmraid status v");
	assert_has(out, "it is growing (");
	interrupt(&job);
	run(0, "pmraid fail --slot 1 v && rm v/b");
	job = start_slowly("exec pmraid replace --slot 1 --with v/c --rate 256K v",
			   "\"activity\": \"rebuild\"");
	expect(1, "rebuilding", "slot 1 is being rebuilt (");
	assert_null(json_at("/0/concerns/0/command"));
	interrupt(&job);
	expect(1, "rebuild-paused", "paused at ");
	obey(0);
	expect_only_a_scrub_is_due();
}

static void an_unreliable_member_is_to_be_replaced(void **state)
{
	(void)state;
	fill_volume("1 --checksums", "a b");
	for (int64_t i = 0; i < 10; i++)
		corrupt("v/b", i * 8 * KIB);
	run(0, "pmraid scrub --repair v");
	expect(0, "member-unreliable", "Errors of slot 1: 10 checksum errors");
	assert_int_equal(json_number("/0/members/1/checksum_errors"), 10);
	obey(0);
	expect(0, NULL, "nothing to do");
}

static void a_deleted_member_is_to_be_replaced_in_time(void **state)
{
	(void)state;
	fill_volume("0", "a b");
	hold();
	run(0, "rm v/b");
	expect(1, "member-deleted", "before the application closes");
	obey(0);
	assert_data_on("v");
}

static void repaired_poison_is_remembered(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start("exec poisoned-application v");
	await_success("test -e poisoned");
	run(0, "pmraid scrub v");
	end_input(&job);
	expect(0, NULL, "Errors of slot 0: 4 KiB of poison repaired");
	assert_int_equal(json_number("/0/members/0/poison_repaired_bytes"), 4 * KIB);
}

static void lost_data_is_counted(void **state)
{
	(void)state;
	fill_volume("1 --checksums", "a b");
	corrupt("v/a", 0);
	corrupt("v/b", 100);
	run(1, "pmraid scrub --repair v");
	expect(1, "data-lost", " of data is lost");
	assert_true(json_number("/0/lost_bytes") > 0);
	obey(1);
	assert_has(out, "Lost  ");
}

static void a_resync_that_waits_is_left_for_recover(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	hold_for_maps();
	tell("store");
	kill_application();
	expect(0, "needs-recovery", " is waiting: pmraid recover v");
	assert_string_equal(json_text("/0/concerns/1/kind"), "resync-waiting");
	obey(0);
	expect_only_a_scrub_is_due();
}

static void a_holder_that_does_not_answer_is_noted(void **state)
{
	struct job job;
	char stopped[64];

	(void)state;
	fill_volume("1", "a b");
	job = start_slowly("exec pmraid write v", "\"live\": true");
	assert_return_code(kill(job.pid, SIGSTOP), 0);
	snprintf(stopped, sizeof(stopped), "! grep -v ') T ' /proc/%d/task/*/stat", (int)job.pid);
	await_success(stopped);
	run(0, "pmraid status --json v; s=$?; kill -CONT %d; exit $s", (int)job.pid);
	assert_string_equal(json_text("/0/concerns/0/kind"), "holder-silent");
	end_input(&job);
}

static void several_volumes_give_the_worst_status(void **state)
{
	(void)state;
	run(0, "mv v pmem && cd pmem && " CREATE "--level 1 --name one a b && " CREATE
	       "--level 0 --name two c d");
	run(4, "pmraid status pmem typo");
	assert_has(err, "typo does not exist");
	assert_int_equal(count_of(out, "\n"), 2);
	run(4, "mkdir unmounted && pmraid status pmem unmounted");
	assert_has(err, "unmounted holds no member");
	assert_int_equal(count_of(out, "\n"), 2);
	run(0, "pmraid status pmem | sed 's/.*due: //' | sh -e && pmraid status pmem");
	assert_int_equal(count_of(out, "nothing to do"), 2);
	run(1, "mv pmem/b . && pmraid-pretend status");
	assert_has(out, "NEW_MEMBER --degraded uuid=");
	run(4, "cp pmem/a pmem/copy && pmraid status pmem");
	run(2, "rm pmem/d && pmraid status pmem");
	assert_int_equal(count_of(out, "\n"), 2);
}

static void a_volume_that_has_vanished_is_not_called_healthy(void **state)
{
	(void)state;
	run(0, CREATE "--level 1 v/a v/b && mkdir unmounted");
	run(4, "pmraid status --prometheus v unmounted");
	assert_has(out, "pmraid_status 4\n");
	run(4, "pmraid status v typo");
	assert_has(out, "pmraid scrub v\n");
}

static void what_cannot_be_read_is_not_called_healthy(void **state)
{
	const char *as_user = geteuid() ? "" : "setpriv --bounding-set=-all --inh-caps=-all";

	(void)state;
	run(0, CREATE "--level 1 v/a v/b && mv v pmem && mkdir w && " CREATE
		      "--level 0 w/c && chmod 0 w/c");
	run(4, "%s pmraid status pmem w", as_user);
	assert_has(err, "w/c: Permission denied");
	run(4, "mv w/c pmem && %s pmraid-pretend status", as_user);
	assert_has(out, ": healthy, ");
	assert_has(err, "pmem/c: Permission denied");
	run(1, "rm pmem/b && %s pmraid-pretend status", as_user);
	run(4, "rm pmem/a && %s pmraid-pretend status", as_user);
	assert_string_equal(out, "");
}

static void no_volume_is_unknown(void **state)
{
	(void)state;
	refused(4, "no volume", "pmraid status v");
	refused(4, "nowhere", "pmraid status nowhere");
	refused(4, "no", "mkdir pmem && pmraid-pretend status");
	run(4, "pmraid status --json v");
	assert_int_equal(json_object_array_length(json_at("")), 0);
	run(4, "pmraid status --prometheus v");
	assert_has(out, "\npmraid_status 4\n");
	assert_has(out, "\npmraid_volumes 0\n");
	refused(USAGE, "give one", "pmraid status --json --prometheus v");
	make_volume();
	refused(USAGE, "did you mean --prometheus", "pmraid status prometheus v");
	refused(4, "standard output", "pmraid status v > /dev/full");
}

static void odd_names_stay_on_their_line(void **state)
{
	(void)state;
	run(0, CREATE "--level 1 --name 'a\"b\\' v/a 'v/\033\n\xff\\\"' && mv v \"it's\"");
	run(0, "pmraid status it* | sed 's/.*due: //' | sh && pmraid status --prometheus it*");
	assert_has(out, ",name=\"a\\\"b\\\\\",slot=\"1\",path=\"/");
	assert_has(out, "/it's/\xef\xbf\xbd\\n\xef\xbf\xbd\\\\\\\"\",state=\"active\"} 1\n");
	run(1, "rm it*/a && pmraid status it*/*");
	assert_int_equal(count_of(out, "\n"), 1);
	assert_has(out, " VOLUME\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(a_scrub_is_due_at_first_and_after_45_days),
		OFFLINE_AND_LIVE(a_mismatch_stays_until_it_is_repaired),
		OFFLINE_AND_LIVE(a_failed_member_is_brought_back_or_replaced),
		APPLICATION_TEST(missing_members_and_old_copies),
		APPLICATION_TEST(a_failed_volume_is_offered_a_rescue),
		APPLICATION_TEST(a_crash_is_left_for_recover),
		APPLICATION_TEST(a_split_brain_is_named),
		APPLICATION_TEST(work_shows_while_it_runs),
		APPLICATION_TEST(an_unreliable_member_is_to_be_replaced),
		APPLICATION_TEST(a_deleted_member_is_to_be_replaced_in_time),
		APPLICATION_TEST(repaired_poison_is_remembered),
		APPLICATION_TEST(lost_data_is_counted),
		APPLICATION_TEST(a_resync_that_waits_is_left_for_recover),
		APPLICATION_TEST(a_holder_that_does_not_answer_is_noted),
		CLI_TEST(several_volumes_give_the_worst_status),
		CLI_TEST(a_volume_that_has_vanished_is_not_called_healthy),
		CLI_TEST(what_cannot_be_read_is_not_called_healthy),
		CLI_TEST(no_volume_is_unknown),
		CLI_TEST(odd_names_stay_on_their_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
