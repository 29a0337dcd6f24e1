/* SPDX-License-Identifier: BSD-3-Clause */
/* A network that goes silent: a veth pair between two namespaces of the test's own. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"

#define SKIPPED 77
#define FAR_ADDRESS "192.0.2.2"

static int near_side, far_side;

static int this_side(void)
{
	return assert_sys(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
}

static void run_on(int side, const char *command)
{
	int status;

	assert_sys(setns(side, CLONE_NEWNET));
	status = run_command("/", command);
	assert_sys(setns(near_side, CLONE_NEWNET));
	if (status)
		fail_test("\"%s\" gave %d", command, status);
}

static int lay_the_cable(void **state)
{
	(void)state;
	near_side = this_side();
	assert_sys(unshare(CLONE_NEWNET));
	far_side = this_side();
	run_on(far_side,
	       format_text("ip link add name far type veth peer name near netns /proc/%d/fd/%d",
			   getpid(), near_side)
		       .text);
	run_on(far_side, "ip address add " FAR_ADDRESS "/24 dev far");
	run_on(far_side, "ip link set dev far up");
	run_on(near_side, "ip address add 192.0.2.1/24 dev near");
	run_on(near_side, "ip link set dev near up");
	return 0;
}

static void the_link_goes_down_and_up(void **state)
{
	struct rig *rig = *state;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig->far->uri = format_text("nbd://" FAR_ADDRESS ":10809");
	rig->far->listen = format_text("--ipaddr " FAR_ADDRESS " --port 10809");
	assert_sys(setns(far_side, CLONE_NEWNET));
	rig_serve(rig, ONE_THREAD);
	assert_sys(setns(near_side, CLONE_NEWNET));
	assert_ok(rig_try_create(rig, 0));
	rig_reopen_impatient(rig, 0);

	load_start(&rig->load, rig->fix, SPAN_BYTES, 3000);
	load_await(&rig->load, 10);
	run_on(far_side, "ip link set dev far down");
	await_failure(rig, 1, "timeout");
	load_await(&rig->load, 10);
	run_on(far_side, "ip link set dev far up");
	assert_in_range(await_health(rig), REGION_BYTES, SPAN_BYTES);
	load_await(&rig->load, 10);
	load_stop(&rig->load);
	assert_mirrored(rig);
}

/* Runs the test again in a network namespace. Returns only if that fails. */
static int start_again_in_a_namespace(const char *self)
{
	const char *flags = geteuid() || run_command("/", "unshare -n true") ? "-rn" : "-n";

	if (run_command("/", "ip -Version") || run_command("/", "unshare --version")) {
		fprintf(stderr, "ip or unshare is missing: run tools/install-deps test\n");
		return 1;
	}
	if (run_command("/", format_text("unshare %s ip link add type veth", flags).text)) {
		fprintf(stderr, "skipped: the kernel gives this user no veth in a new namespace\n");
		return SKIPPED;
	}
	execlp("unshare", "unshare", flags, self, "inside", (char *)NULL);
	return 1;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(the_link_goes_down_and_up),
	};

	if (argc < 2 || strcmp(argv[1], "inside") != 0)
		return start_again_in_a_namespace(argv[0]);
	return cmocka_run_group_tests(tests, lay_the_cable, NULL);
}
