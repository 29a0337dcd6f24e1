/* SPDX-License-Identifier: BSD-3-Clause */
/* What a remote member's return must not cost, and when it is not wanted. */
#include <errno.h>

#include "inject.h"
#include "rig.h"

/* Leaves a closed volume that has recorded slot 1 as failed, one region behind. */
static void leave_it_behind(struct rig *rig)
{
	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	fixture_close(rig->fix);
	server_kill(rig->far);
	rig_reopen(rig, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, 4 * KIB, 3 * SPAN_BYTES, 0);
	fixture_close(rig->fix);
}

static void poison_waits_for_the_copy_that_is_away(void **state)
{
	struct rig *rig = *state;
	char block[PAGE_BYTES];

	sigbus_use_library();
	leave_it_behind(rig);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	poison_file(rig_file(rig, 0), member_info(rig->fix->vol, 0).data_offset);
	assert_refused(pmraid_read(rig->fix->vol, block, sizeof(block), 0), EIO);
	server_start(rig->far, PLAIN);
	await_health(rig);
	assert_int_equal(volume_info(rig->fix->vol).lost_bytes, 0);
	model_check(rig->fix, MIB, 0);
	assert_mirrored(rig);
}

/* The local copy is put back from a backup, and written until it has forgotten that epoch. */
static void an_export_that_went_on_without_us_is_left_alone(void **state)
{
	struct rig *rig = *state;
	struct path backup = path_join(rig->fix->dir.text, "backup");
	uint64_t digest;

	rig_start_mirror(rig, PLAIN, 0);
	fixture_close(rig->fix);
	file_copy(rig_file(rig, 0), backup.text);
	rig_reopen(rig, 0);
	model_write(rig->fix, 4 * KIB, 0, 0);
	fixture_close(rig->fix);
	file_copy(backup.text, rig_file(rig, 0));
	for (unsigned run = 0; run < 20; run++) {
		assert_ok(rig_try_open(rig, SLOT(0), PMRAID_OPEN_DEGRADED));
		model_write(rig->fix, 4 * KIB, SPAN_BYTES, 0);
	}
	digest = scratch_digest(rig->far->dir.text);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	await_event(rig, PMRAID_EVENT_REBUILD_FAILED);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

static void failing_a_slot_stops_a_uri_that_never_answered(void **state)
{
	struct rig *rig = *state;

	leave_it_behind(rig);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	server_start(rig->far, PLAIN);
	assert_ok(pmraid_wait(rig->fix->vol, -1));
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);
}

static void a_join_that_is_cut_short_keeps_its_catch_up(void **state)
{
	struct rig *rig = *state;

	leave_it_behind(rig);
	server_set_trigger(rig->far, "broken", true);
	server_start(rig->far, "--filter=error error-pwrite-rate=100% error-pwrite-file=broken");
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	server_set_trigger(rig->far, "broken", false);
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_mirrored(rig);
}

static void a_replacement_goes_before_a_catch_up(void **state)
{
	struct rig *rig = *state;
	const char *path = rig->fix->paths[1].text;

	leave_it_behind(rig);
	server_start(rig->far, PLAIN);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_REBUILDING);
	assert_ok(pmraid_replace(rig->fix->vol, 1, path, 0));
	assert_int_equal(await_health(rig), rig->fix->size);
	assert_string_equal(member_info(rig->fix->vol, 1).path, path);
	assert_int_equal(rig_scrub(rig, 0).mismatched_bytes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(poison_waits_for_the_copy_that_is_away),
		SLOW(RIG_TEST(an_export_that_went_on_without_us_is_left_alone)),
		RIG_TEST(failing_a_slot_stops_a_uri_that_never_answered),
		SLOW(RIG_TEST(a_join_that_is_cut_short_keeps_its_catch_up)),
		RIG_TEST(a_replacement_goes_before_a_catch_up),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
