/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that share a connection, and keep writing while its server goes and comes. */
#include "rig.h"

#define UNIT_BYTES 3000
#define SLOW_BYTES_PER_SECOND (64 * KIB)

/* Each write reads and rewrites a block that holds bytes of all the other threads. */
static void neighbours_share_a_block(void **state)
{
	struct rig *rig = *state;

	rig_plan(rig, PMRAID_LEVEL_10, "LRLR");
	rig->fix->shape.chunk_bytes = 4 * KIB;
	rig_serve(rig, rig->variant);
	assert_ok(rig_try_create(rig, 0));
	load_start(&rig->load, rig->fix, 256 * KIB, 37);
	load_await(&rig->load, test_rounds(120));
	load_stop(&rig->load);
	assert_mirrored(rig);
}

static void start_writing(struct rig *rig)
{
	load_start(&rig->load, rig->fix, SPAN_BYTES, UNIT_BYTES);
	load_await(&rig->load, 10);
}

/* Return: as await_health(). */
static uint64_t finish_writing(struct rig *rig)
{
	uint64_t copied = await_health(rig);

	load_await(&rig->load, 10);
	load_stop(&rig->load);
	assert_mirrored(rig);
	return copied;
}

static void the_server_is_killed(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, rig->variant, 0);
	for (unsigned round = 0; round < (test_is_long() ? 20 : 1); round++) {
		start_writing(rig);
		server_kill(rig->far);
		await_failure(rig, 1, "lost its connection");
		load_await(&rig->load, 10);
		server_start(rig->far, rig->variant);
		assert_in_range(finish_writing(rig), REGION_BYTES, SPAN_BYTES);
	}
}

static void the_server_is_frozen(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	rig_reopen_impatient(rig, 0);
	start_writing(rig);
	server_freeze(rig->far);
	await_failure(rig, 1, "timeout");
	load_await(&rig->load, 10);
	server_thaw(rig->far);
	assert_in_range(finish_writing(rig), REGION_BYTES, SPAN_BYTES);
}

static void one_of_two_servers_is_killed(void **state)
{
	struct rig *rig = *state;

	rig_plan(rig, PMRAID_LEVEL_1, "RR");
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	start_writing(rig);
	server_kill(&rig->servers[0]);
	await_failure(rig, 0, "lost its connection");
	load_await(&rig->load, 10);
	server_start(&rig->servers[0], PLAIN);
	assert_in_range(finish_writing(rig), REGION_BYTES, SPAN_BYTES);
}

/* The rate limit keeps the rebuild from ending first. */
static void kill_during_the_rebuild(struct rig *rig)
{
	await_event(rig, PMRAID_EVENT_REBUILD_STARTED);
	wait_until(rig_progress(rig).copied_bytes > 0);
	load_await(&rig->load, 10);
	server_kill(rig->far);
	await_event(rig, PMRAID_EVENT_REBUILD_FAILED);
	load_await(&rig->load, 10);
	assert_ok(pmraid_limit_rate(rig->fix->vol, 0));
	server_start(rig->far, CACHED);
}

static void the_server_is_killed_while_it_catches_up(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, CACHED, 0);
	server_kill(rig->far);
	model_write(rig->fix, 4 * KIB, 5 * SPAN_BYTES, 0);
	start_writing(rig);
	assert_ok(pmraid_limit_rate(rig->fix->vol, SLOW_BYTES_PER_SECOND));
	server_start(rig->far, CACHED);
	kill_during_the_rebuild(rig);
	assert_in_range(finish_writing(rig), REGION_BYTES, SPAN_BYTES + REGION_BYTES);
}

static void the_server_is_killed_during_its_first_copy(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, CACHED);
	fix->members[1] = fix->paths[1].text;
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, fix->size - MIB, 0);
	assert_ok(pmraid_fail(fix->vol, 1));
	start_writing(rig);
	assert_ok(pmraid_limit_rate(fix->vol, SLOW_BYTES_PER_SECOND));
	assert_ok(pmraid_replace(fix->vol, 1, rig->far->uri.text, 0));
	kill_during_the_rebuild(rig);
	assert_int_equal(finish_writing(rig), fix->size);
	assert_string_equal(member_info(fix->vol, 1).path, rig->far->uri.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(neighbours_share_a_block, "512 bytes", BLOCKS("512", "4K")),
		SLOW(RIG_VARIANT(neighbours_share_a_block, "4K", BLOCKS("4K", "4K"))),
		RIG_VARIANT(neighbours_share_a_block, "64K", NO_FUA BLOCKS("64K", "64K")),
		SLOW(RIG_VARIANT(the_server_is_killed, "FUA", CACHED)),
		RIG_VARIANT(the_server_is_killed, "flush", NO_FUA CACHED),
		SLOW(RIG_TEST(the_server_is_frozen)),
		SLOW(RIG_TEST(one_of_two_servers_is_killed)),
		SLOW(RIG_TEST(the_server_is_killed_while_it_catches_up)),
		RIG_TEST(the_server_is_killed_during_its_first_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
