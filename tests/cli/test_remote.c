/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands, with a member that a real nbdkit serves. */
#include <signal.h>
#include <stdio.h>

#include "application.h"

#define URI "nbd+unix:///?socket=socket"
#define FAR "'" URI "'"

static struct job serve(void)
{
	struct job server;

	run(0, "rm -f socket pid");
	server = start("exec nbdkit -f --exit-with-parent -U socket -P pid file far");
	run(0, "until test -s pid; do kill -0 %d || exit; sleep 0.01; done", server.pid);
	return server;
}

static void stop(struct job *server)
{
	assert_return_code(kill(server->pid, SIGKILL), 0);
	finish(server, KILLED_BY(SIGKILL));
}

static struct job set_up(void)
{
	struct job server;

	run(0, "truncate -s 32M far");
	server = serve();
	run(0, "pmraid create --level 1 --size 32M --json v/a " FAR);
	assert_string_equal(json_text("/members/1/path"), URI);
	assert_string_equal(json_text("/members/1/persistence"), "remote");
	assert_int_equal(count_of(err, "slot 1"), 0);
	run(0, "printf hello | pmraid write v " FAR);
	return server;
}

static void failover_and_failback_keep_every_write(void **state)
{
	struct job server = set_up();

	(void)state;
	stop(&server);
	run(0, "printf ' world' | pmraid write --degraded --offset 5 far");
	server = serve();
	run(0, "pmraid re-add --json v " FAR);
	assert_int_equal(json_number("/readded/0/slot"), 0);
	assert_in_range(json_number("/readded/0/copied_bytes"), 1, MIB);
	run(0, "pmraid scrub v " FAR);
	stop(&server);
	refused(1, "--degraded", "pmraid read v " FAR);
	run(0, "pmraid read --degraded --length 11 v " FAR);
	assert_string_equal(out, "hello world");
}

static void a_failed_export_gets_what_it_missed(void **state)
{
	struct job server = set_up();

	(void)state;
	run(0, "pmraid fail --slot 1 v " FAR);
	assert_has(err, "leave it out");
	run(0, "printf j | pmraid write v");
	run(0, "pmraid re-add --json v " FAR);
	assert_string_equal(err, "");
	assert_string_equal(json_text("/readded/0/path"), URI);
	assert_string_equal(json_text("/state"), "healthy");
	stop(&server);
	run(0, "pmraid read --degraded --length 5 far");
	assert_string_equal(out, "jello");
}

static void the_advice_on_diverged_copies_can_be_pasted(void **state)
{
	struct job server = set_up();
	char command[256];

	(void)state;
	run(0, "printf c | pmraid write --degraded " FAR);
	run(0, "printf j | pmraid write --degraded v");
	run(1, "pmraid recover --json v " FAR);
	snprintf(command, sizeof(command), "%s", json_text("/sides/1/command"));
	assert_has(command, "--winner " FAR);
	run(0, "%s", command);
	run(0, "pmraid read --length 5 v " FAR);
	assert_string_equal(out, "cello");
	run(0, "pmraid wipe " FAR);
	run(1, "pmraid examine " FAR);
	stop(&server);
}

static void naming_the_loser_does_not_overwrite_it(void **state)
{
	struct job server = set_up();

	(void)state;
	run(0, "printf c | pmraid write --degraded " FAR);
	run(0, "printf j | pmraid write --degraded v");
	run(0, "pmraid recover --winner v/* v " FAR);
	refused(1, "cannot win", "pmraid recover --winner " FAR " v " FAR);
	run(0, "pmraid read --degraded --length 5 " FAR);
	assert_string_equal(out, "cello");
	stop(&server);
}

static void a_frozen_server_is_given_the_timeout(void **state)
{
	struct job server = set_up();

	(void)state;
	assert_return_code(kill(server.pid, SIGSTOP), 0);
	refused(1, "within 20 ms", "pmraid read --timeout 0.02 v " FAR);
	refused(1, "within 30 ms", "pmraid recover --timeout '30 MS' v " FAR);
	refused(1, "within 40 ms", "pmraid create --timeout .04s --level 1 --size 32M new " FAR);
	stop(&server);
	refused(USAGE, "from 1ms to a day", "pmraid detail --timeout 0 v");
	refused(USAGE, "from 1ms to a day", "pmraid detail --timeout 86401 v");
	refused(USAGE, "500ms", "pmraid detail --timeout 2min v");
}

static void an_application_keeps_its_own_timeout(void **state)
{
	struct job server = set_up();
	struct job application = start("exec pmraid write --timeout 1000 v " FAR);

	(void)state;
	await_detail("\"live\": true");
	run(0, "pmraid scrub --cancel --timeout 1 v " FAR);
	assert_has(err, "keeps its own timeout");
	refused(4, "is not an NBD or RDMA URI", "pmraid detail v nbd:host:10809");
	assert_return_code(kill(application.pid, SIGTERM), 0);
	finish(&application, KILLED_BY(SIGTERM));
	stop(&server);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(failover_and_failback_keep_every_write),
		CLI_TEST(a_failed_export_gets_what_it_missed),
		CLI_TEST(the_advice_on_diverged_copies_can_be_pasted),
		CLI_TEST(naming_the_loser_does_not_overwrite_it),
		CLI_TEST(a_frozen_server_is_given_the_timeout),
		CLI_TEST(an_application_keeps_its_own_timeout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
