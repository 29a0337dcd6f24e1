/* SPDX-License-Identifier: BSD-3-Clause */
/* What an operator sees when a member is overwritten, swapped or cut, and the way back from it. */
#include <signal.h>

#include "application.h"

/* See doc/format.md. */
#define HEARTBEAT(file) "$(od -An -tu4 -N12 -j200K " file " | awk '{ print ($1 > $3 ? $1 : $3) }')"
#define ZERO_HEAD "dd if=/dev/zero of=v/a bs=1M count=16 conv=notrunc status=none"

static struct job start_monitor(void)
{
	struct job monitor = start("exec pmraid monitor v > log 2> notes");

	await_success("grep -q attached notes");
	return monitor;
}

static void stop(struct job *job)
{
	assert_return_code(kill(job->pid, SIGTERM), 0);
	finish(job, 0);
}

static void the_monitor_names_each_accident_and_its_remedy_works(void **state)
{
	struct job monitor;

	(void)state;
	fill_volume("1", "a b");
	hold();
	monitor = start_monitor();
	run(0, "pmraid spare --add v/s v && rm v/s");
	await_success("grep -q 'spare-dropped .*/v/s: ' log");

	run(0, ZERO_HEAD);
	await_success("grep -q 'member-failed slot 0 .*overwritten' log");
	run(0, "pmraid replace --slot 0 --with v/a v");

	run(0, "cp v/a copy && mv copy v/a");
	await_success("[ $(grep -c 'member-failed slot 0' log) = 2 ]");
	run(0, "pmraid re-add v");

	run(0, "truncate -s -100 v/a");
	await_success("grep -q 'range-in-doubt slot 0' log");
	run(0, "rm v/a && pmraid replace --slot 0 --with v/a v");
	stop(&monitor);
	assert_data_on("v/a");
}

static void the_monitor_tells_of_a_displaced_handler(void **state)
{
	struct job application, monitor;

	(void)state;
	fill_volume("1", "a b");
	application = start("exec displacing-application v");
	monitor = start_monitor();
	feed(&application, "x");
	await_success("grep -q 'handler-displaced: .*pmraid_handle_sigbus' log");
	stop(&monitor);
	end_input(&application);
}

/* Copies slot 0 while the volume is written, kills the writer later, and puts the copy back. */
static void put_back_a_lagging_copy(void)
{
	struct job writer =
		start("mkfifo feed && exec pmraid write --offset 4M v 0<> feed 2> /dev/null");

	await_detail("\"live\": true");
	run(0, "head -c 3M data > feed && cp v/a copy && head -c 3M data > feed");
	await_success("[ " HEARTBEAT("v/b") " -gt $((" HEARTBEAT("copy") " + 1)) ]");
	assert_return_code(kill(writer.pid, SIGKILL), 0);
	finish(&writer, KILLED_BY(SIGKILL));
	run(0, "cp copy v/a");
}

static void an_old_copy_is_brought_up_to_date(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(0, "cp v/a copy && head -c 4M /dev/urandom > data && pmraid write v < data");
	run(1, "cp copy v/a && pmraid detail v");
	assert_has(err, "slot 0: what was found is an old copy");
	assert_has(err, "'pmraid re-add --degraded'");
	run(0, "pmraid re-add --degraded v");
	assert_data_on("v/a");
}

static void a_lagging_copy_is_not_used_where_the_others_will_do(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	put_back_a_lagging_copy();
	run(1, "pmraid detail v");
	assert_has(out, "degraded, needs recovery\n");
	refused(1, "old copy", "pmraid recover --accept-loss v");
	run(0, "pmraid re-add --degraded v && pmraid scrub v");
	assert_data_on("v/a");
}

static void a_lagging_copy_that_is_needed_takes_accept_loss(void **state)
{
	(void)state;
	fill_volume("0", "a b");
	put_back_a_lagging_copy();
	run(2, "pmraid detail v");
	assert_has(out, "failed, needs recovery\n");
	assert_has(err, "'pmraid recover' says");
	remember_files();
	refused(1, "'pmraid recover --accept-loss'", "pmraid recover --degraded v");
	refused(1, "'pmraid recover --accept-loss'", "pmraid read v");
	refused(2, "'pmraid recover --accept-loss'", "pmraid scrub v");
	assert_files_unchanged();
	run(0, "pmraid recover --accept-loss v");
	assert_has(err, "pmraid scrub --repair");
	assert_data_on("v");
}

static void write_tells_of_a_member_that_fails_under_it(void **state)
{
	struct job writer;

	(void)state;
	fill_volume("1", "a b");
	writer = start("exec pmraid write v");
	await_detail("\"live\": true");
	run(0, ZERO_HEAD);
	await_detail("\"degraded\"");
	end_input(&writer);
	assert_has(err, "/v/a: slot 0 has failed: the member was overwritten");
}

static void scrub_tells_why_the_volume_became_degraded(void **state)
{
	struct job scrub;

	(void)state;
	fill_volume("1", "a b");
	scrub = start("exec pmraid scrub --rate 1K v");
	await_detail("\"activity\": \"scrub\"");
	run(0, "rm v/a");
	await_detail("\"degraded\"");
	assert_return_code(kill(scrub.pid, SIGTERM), 0);
	finish(&scrub, KILLED_BY(SIGTERM));
	assert_has(err, "/v/a: slot 0 has failed: the member was deleted");
}

/* The pipe holds the reader back until the file is cut. */
#define READ_WHILE(accident)                                                                       \
	"{ pmraid read v; echo $? > status; } | { head -c 1 && " accident " && cat; } > image"

static void read_does_not_vouch_for_a_file_that_is_cut_under_it(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	run(1, READ_WHILE("truncate -s -100 v/a") "; exit $(cat status)");
	assert_has(err, "/v/a was cut short");
	assert_data_on("v");
}

static void read_goes_on_where_a_cut_file_can_be_done_without(void **state)
{
	(void)state;
	fill_volume("5", "a b c");
	run(0, READ_WHILE("truncate -s 9M v/a") "; exit $(cat status)");
	assert_has(err, "/v/a: slot 0 has failed");
	run(0, "cmp -n 4M image data");
}

static void the_examples_of_the_manual_work(void **state)
{
	(void)state;
	run(0,
	    "sed -n '/^```sh$/,/^```$/{/^```/d;s,/dev/shm/,,;p}' '%s' > script && sh -ex script && "
	    "head -c 12 ops.img > start",
	    MANUAL);
	run(0, "cat start");
	assert_string_equal(out, "hello\nworld\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APPLICATION_TEST(the_monitor_names_each_accident_and_its_remedy_works),
		APPLICATION_TEST(the_monitor_tells_of_a_displaced_handler),
		APPLICATION_TEST(an_old_copy_is_brought_up_to_date),
		APPLICATION_TEST(a_lagging_copy_is_not_used_where_the_others_will_do),
		APPLICATION_TEST(a_lagging_copy_that_is_needed_takes_accept_loss),
		APPLICATION_TEST(write_tells_of_a_member_that_fails_under_it),
		APPLICATION_TEST(scrub_tells_why_the_volume_became_degraded),
		APPLICATION_TEST(read_does_not_vouch_for_a_file_that_is_cut_under_it),
		APPLICATION_TEST(read_goes_on_where_a_cut_file_can_be_done_without),
		APPLICATION_TEST(the_examples_of_the_manual_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
