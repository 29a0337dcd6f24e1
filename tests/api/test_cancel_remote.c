/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread is not cancelled while it talks to a server, or finds that the server has died. */
#include <signal.h>

#include "../member/nbd/rig.h"
#include "every_call.h"
#include "reads.h"

static void use_the_server_until_it_dies(void *arg)
{
	struct rig *rig = arg;
	struct fixture *fix = rig->fix;

	CANCELLABLE(
		assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED)));
	CANCELLABLE(model_check(fix, 256 * KIB, 0));
	CANCELLABLE(reads_check_random(fix, 256 * KIB));
	CANCELLABLE(rig_reopen(rig, PMRAID_OPEN_NO_THREAD));
	cancellable_io(fix);
	CANCELLABLE(model_run(fix, 20));
	assert_true(pmraid_event_fd(fix->vol) >= 0);
	assert_sys(kill(rig->far->pid, SIGKILL));
	while (member_info(fix->vol, 1).state == PMRAID_MEMBER_ACTIVE)
		CANCELLABLE(model_write(fix, 100, 7, 0));
	cancellable_io(fix);
	CANCELLABLE(fixture_close(fix));
}

static void io_on_a_remote_member_is_not_cancelled(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, rig->variant, 0);
	fixture_close(rig->fix);
	run_with_cancel_pending(use_the_server_until_it_dies, rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(io_on_a_remote_member_is_not_cancelled, "with FUA", PLAIN),
		RIG_VARIANT(io_on_a_remote_member_is_not_cancelled, "with flushes", NO_FUA),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
