/* SPDX-License-Identifier: BSD-3-Clause */
/* A full copy is cut short and the program restarts: only the media say whose the member is. */
#include <errno.h>

#include "injury.h"
#include "rig.h"

/* Slot 1 is failed, and what its member holds is from an older epoch. */
static void put_back_a_snapshot(struct rig *rig)
{
	struct path snapshot = path_join(rig->fix->dir.text, "snapshot");

	fixture_close(rig->fix);
	file_copy(rig_file(rig, 1), snapshot.text);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	/* The copying will not get as far as this write, and the dirty map does not name it. */
	model_write(rig->fix, 4 * KIB, rig->fix->size - 4 * KIB, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	file_copy(snapshot.text, rig_file(rig, 1));
}

static void begin_a_return(struct rig *rig)
{
	put_back_a_snapshot(rig);
	assert_ok(pmraid_readd(rig->fix->vol, rig->fix->members[1], 0));
}

static void begin_a_replacement(struct rig *rig)
{
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, 4 * KIB, rig->fix->size - 4 * KIB, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	assert_ok(pmraid_replace(rig->fix->vol, 1, rig->fix->members[1], 0));
}

struct beginning {
	void (*run)(struct rig *rig);
};

static const struct beginning a_return = { begin_a_return };
static const struct beginning a_replacement = { begin_a_replacement };

/* Leaves the volume closed and the server down. */
static void drop_the_link_partway(struct rig *rig, const struct beginning *beginning)
{
	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	beginning->run(rig);
	work_partway(rig->fix);
	server_kill(rig->far);
	await_event(rig, PMRAID_EVENT_REBUILD_FAILED);
	model_write(rig->fix, 4 * KIB, 0, 0);
	fixture_close(rig->fix);
}

static void assert_copied_whole(struct rig *rig)
{
	assert_int_equal(await_health(rig), rig->fix->size);
	assert_mirrored(rig);
}

static void the_next_handle_takes_it_back(void **state)
{
	struct rig *rig = *state;

	drop_the_link_partway(rig, rig->variant);
	server_start(rig->far, PLAIN);
	rig_reopen(rig, 0);
	assert_copied_whole(rig);
}

static void it_is_awaited_if_its_server_starts_later(void **state)
{
	struct rig *rig = *state;

	drop_the_link_partway(rig, &a_return);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_spare_add(rig->fix->vol, rig->fix->paths[2].text, 0));
	assert_ok(pmraid_wait(rig->fix->vol, PATIENCE_MS));
	server_start(rig->far, PLAIN);
	assert_copied_whole(rig);
	assert_int_equal(volume_info(rig->fix->vol).spare_count, 1);
}

static void it_can_be_readded(void **state)
{
	struct rig *rig = *state;

	drop_the_link_partway(rig, rig->variant);
	server_start(rig->far, PLAIN);
	assert_ok(rig_try_open(rig, SLOT(0), 0));
	assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
	assert_copied_whole(rig);
}

/* The server lets the superblocks be written, and fails any change beyond them. */
static void a_return_that_fails_at_once_leaves_it_a_member(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	put_back_a_snapshot(rig);
	fixture_close(rig->fix);
	server_kill(rig->far);
	server_start(rig->far, "--filter=protect protect=262144-");
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	(void)pmraid_wait(rig->fix->vol, PATIENCE_MS);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	fixture_close(rig->fix);
	server_kill(rig->far);
	server_start(rig->far, PLAIN);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_copied_whole(rig);
}

/* The local copy is put back from a backup of the time when the other was still being filled. */
static void one_that_was_filled_and_then_written_is_refused(void **state)
{
	struct rig *rig = *state;
	struct path backup = path_join(rig->fix->dir.text, "backup");
	unsigned runs = *(const unsigned *)rig->variant;
	uint64_t digest;

	rig_plan(rig, PMRAID_LEVEL_1, "LL");
	assert_ok(rig_try_create(rig, 0));
	begin_a_replacement(rig);
	fixture_close(rig->fix);
	file_copy(rig_file(rig, 0), backup.text);
	rig_reopen(rig, 0);
	await_health(rig);
	model_write(rig->fix, 4 * KIB, 0, 0);
	fixture_close(rig->fix);
	file_copy(backup.text, rig_file(rig, 0));
	for (unsigned run = 0; run < runs; run++) {
		assert_ok(rig_try_open(rig, SLOT(0), 0));
		model_write(rig->fix, 4 * KIB, 0, 0);
	}
	digest = scratch_digest(rig->fix->dir.text);
	assert_refused(pmraid_readd(rig->fix->vol, rig_file(rig, 1), 0), EEXIST);
	assert_int_equal(scratch_digest(rig->fix->dir.text), digest);
	assert_ok(pmraid_readd(rig->fix->vol, rig_file(rig, 1), PMRAID_JOIN_FORCE));
	assert_copied_whole(rig);
}

static void readd_a_local_member(struct fixture *fix, const struct beginning *beginning)
{
	struct rig rig = { .fix = fix };

	start_volume(fix, 0);
	beginning->run(&rig);
	work_partway(fix);
	fixture_take_away(fix, 1);
	model_write(fix, 4 * KIB, 0, 0);
	fix->away = 0;
	fixture_open(fix, 0);
	assert_failed_slots(fix, SLOT(1));
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_int_equal(await_health(&rig), member_info(fix->vol, 1).data_bytes);
	assert_whole(fix);
}

static void a_local_return_can_be_readded(void **state)
{
	readd_a_local_member(*state, &a_return);
}

static void a_local_replacement_can_be_readded(void **state)
{
	readd_a_local_member(*state, &a_replacement);
}

int main(void)
{
	static const struct shape shapes[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(6, 4),
					       STRIPED(10, 4) };
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(the_next_handle_takes_it_back, "a return", &a_return),
		RIG_VARIANT(the_next_handle_takes_it_back, "a replacement", &a_replacement),
		SLOW(RIG_TEST(it_is_awaited_if_its_server_starts_later)),
		SLOW(RIG_VARIANT(it_can_be_readded, "a return", &a_return)),
		SLOW(RIG_VARIANT(it_can_be_readded, "a replacement", &a_replacement)),
		SLOW(RIG_TEST(a_return_that_fails_at_once_leaves_it_a_member)),
		RIG_VARIANT(one_that_was_filled_and_then_written_is_refused, "at once",
			    &(unsigned){ 1 }),
		RIG_VARIANT(one_that_was_filled_and_then_written_is_refused, "many epochs later",
			    &(unsigned){ 40 }),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(a_local_return_can_be_readded, shapes) +
	       RUN_FOR_SHAPES(a_local_replacement_can_be_readded, shapes);
}
