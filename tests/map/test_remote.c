/* SPDX-License-Identifier: BSD-3-Clause */
/* A writable map of a mirror whose other copy is on a real NBD server. */
#include <errno.h>
#include <string.h>

#include "../member/nbd/rig.h"
#include "mapped.h"

static struct view start(struct rig *rig, const char *layout, const char *options)
{
	struct fixture *fix = rig->fix;

	sigbus_use_library();
	rig_plan(rig, PMRAID_LEVEL_1, layout);
	rig_serve(rig, options);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	/* Where slots_behind() looks. */
	for (unsigned slot = 0; layout[slot]; slot++)
		if (layout[slot] == 'R')
			fix->paths[slot] = rig->servers[slot].file;
	return view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
}

static void change_in_every_way(struct fixture *fix, struct view view)
{
	static const size_t lengths[] = { 1, 64, 4097, 200001 };

	for (unsigned i = 0; i < WAYS * COUNT_OF(lengths); i++)
		view_change(fix, view, lengths[i / WAYS], (i + 1) * 256 * KIB - i % 2 * 33,
			    (enum way)(i % WAYS));
}

/* The server is killed, and loses whatever it was not told to make durable. */
static void each_call_is_durable_on_the_remote_copy(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct view view = start(rig, "RL", rig->variant);

	assert_int_equal(primaries(fix), SLOT(1));
	change_in_every_way(fix, view);
	for (uint64_t i = 0; i < 200; i++) {
		view_store(fix, view, 10, i * 200);
		assert_ok(pmraid_flush(fix->vol, view.addr + i * 200, 10));
	}
	assert_ok(pmraid_drain(fix->vol));
	server_kill(rig->far);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	view_check(fix, view);
}

static void the_resync_is_durable_there_too(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct view view = start(rig, "LRL", CACHED);

	view_scatter(fix, view);
	view_unmap(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	server_kill(rig->far);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
}

static void the_server_goes_and_returns_unnoticed(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct view view = start(rig, "LR", PLAIN);

	for (unsigned way = 0; way < WAYS; way++) {
		server_kill(rig->far);
		view_change(fix, view, 100, way * MIB, (enum way)way);
		assert_failed_slots(fix, SLOT(1));
		server_start(rig->far, PLAIN);
		assert_int_equal(await_health(rig), REGION_BYTES);
		assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	}
	view_scatter(fix, view);
	assert_int_equal(rig_scrub(rig, PMRAID_SCRUB_REPAIR).mismatched_bytes, 0);
	view_check(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void the_remote_copy_alone_has_all_that_was_persisted_and_does_not_map(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct view view = start(rig, "LR", PLAIN);
	void *addr;

	change_in_every_way(fix, view);
	view.addr[0] = 1;
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_revoked(fix, view);
	view_unmap(fix, view);
	model_check(fix, MAPPED_BYTES, 0);
	assert_refused(pmraid_map(fix->vol, &addr, 1, 0, PMRAID_MAP_WRITE), ENOTSUP);
	assert_message_has("remote");

	/* The resync settles the store that was not persisted, which the old primary still has. */
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_resynced(fix);
	view_check(fix, view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE));
}

static void a_local_copy_follows_a_lost_primary(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct view view = start(rig, "LRL", PLAIN);

	change_in_every_way(fix, view);
	assert_ok(pmraid_fail(fix->vol, 0));
	view_unmap(fix, view);
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	assert_int_equal(primaries(fix), SLOT(2));
	view_check(fix, view);
	change_in_every_way(fix, view);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), SLOT(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(each_call_is_durable_on_the_remote_copy, "FUA", CACHED),
		RIG_VARIANT(each_call_is_durable_on_the_remote_copy, "flush", NO_FUA CACHED),
		RIG_VARIANT(each_call_is_durable_on_the_remote_copy, "4 KiB blocks",
			    BLOCKS("4096", "32768")),
		RIG_TEST(the_resync_is_durable_there_too),
		SLOW(RIG_TEST(the_server_goes_and_returns_unnoticed)),
		RIG_TEST(the_remote_copy_alone_has_all_that_was_persisted_and_does_not_map),
		RIG_TEST(a_local_copy_follows_a_lost_primary),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
