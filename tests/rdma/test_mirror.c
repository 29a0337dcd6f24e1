/* SPDX-License-Identifier: BSD-3-Clause */
/* A mirror with an RDMA member, from its creation to a failover and back. */
#include <errno.h>

#include "far.h"

static void both_copies_follow_the_model(void **state)
{
	struct far *far = *state;

	far_create(far, 0);
	model_run(far->fix, test_rounds(300));
	far_assert_mirrored(far);
	fixture_take_away(far->fix, 0);
	model_run(far->fix, test_rounds(100));
	model_check_windows(far->fix);
}

static void a_killed_target_catches_up(void **state)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct far *far = *state;
	struct fixture *fix = far->fix;

	far_create(far, PMRAID_CREATE_CHECKSUMS);
	model_run(fix, 50);
	far_kill(far);
	model_write(fix, 5000, 3 * MIB, 0);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	far_start(far);
	far_assert_mirrored(far);
	assert_ok(pmraid_get_progress(fix->vol, &progress));
	assert_in_range(progress.copied_bytes, 1, 8 * MIB);
}

static void a_takeover_stops_the_old_primary(void **state)
{
	struct far *far = *state;
	struct fixture *fix = far->fix;
	struct path other = far_uri(far, "other");
	const char *const others[] = { other.text };
	struct pmraid *old, *second;
	char byte = 1;

	far_create(far, 0);
	model_run(fix, 50);
	old = fix->vol;
	assert_refused(open_members(&second, fix->members + 1, 1, PMRAID_OPEN_DEGRADED), EBUSY);
	assert_refused(open_members(&second, others, 1, PMRAID_OPEN_DEGRADED), ESTALE);
	assert_message_has("reserved for the initiator near");

	assert_ok(pmraid_takeover(other.text, NULL));
	assert_ok(open_members(&fix->vol, others, 1, PMRAID_OPEN_DEGRADED));
	assert_refused(pmraid_write(old, &byte, 1, 5 * MIB, 0), ESTALE);
	assert_refused(pmraid_read(old, &byte, 1, 0), ESTALE);
	far_await(old, PMRAID_EVENT_SUPERSEDED);
	assert_refused(pmraid_close(old), ESTALE);
	model_run(fix, 50);
	fixture_close(fix);

	far_kill(far);
	far_start(far);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), ESTALE);
	assert_ok(pmraid_takeover(far->uri.text, NULL));
	fixture_open(fix, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	far_assert_mirrored(far);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FOR_BOTH_METHODS(both_copies_follow_the_model),
		FOR_BOTH_METHODS(a_killed_target_catches_up),
		FOR_BOTH_METHODS(a_takeover_stops_the_old_primary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
