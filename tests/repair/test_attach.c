/* SPDX-License-Identifier: BSD-3-Clause */
/* Attaching a copy to a mirror, and detaching one. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "injury.h"
#include "reshape.h"

static const struct shape mirrors[] = { UNSTRIPED(1, 2), CHECKED(1, 2, 0) };
static const struct shape mirror[] = { UNSTRIPED(1, 2) };
static const struct shape three_way[] = { UNSTRIPED(1, 3) };
static const struct shape others[] = { STRIPED(10, 4), STRIPED(5, 3), STRIPED(0, 3) };

static void start_attaching(struct fixture *fix, unsigned slot)
{
	struct path path = new_path(fix);

	assert_ok(pmraid_attach(fix->vol, path.text, 0));
	note_attached(fix, slot, path.text);
}

static void attach(struct fixture *fix, unsigned slot)
{
	start_attaching(fix, slot);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
}

static struct path detach(struct fixture *fix, unsigned slot)
{
	assert_ok(pmraid_detach(fix->vol, slot));
	return note_detached(fix, slot);
}

static void assert_paths_are_in_their_slots(struct fixture *fix)
{
	assert_int_equal(volume_info(fix->vol).member_count, fix->shape.members);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_string_equal(member_info(fix->vol, slot).path, fix->members[slot]);
}

static void an_attached_copy_holds_everything_alone(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	start_attaching(fix, 2);
	assert_int_equal(take_events(fix->vol)->last[PMRAID_EVENT_SLOT_ATTACHED].slot, 2);
	work_partway(fix);
	model_run(fix, 50);
	/* It goes on after a close. */
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_REBUILDING);
	assert_ok(pmraid_attach(fix->vol, fix->members[2], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_refused(pmraid_attach(fix->vol, fix->members[2], 0), EALREADY);
	assert_int_equal(volume_info(fix->vol).tolerates, 2);
	model_run(fix, 50);
	assert_whole(fix);
	fix->away = SLOT(0) | SLOT(1);
	fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
	model_check_all(fix);
}

static void a_detached_member_is_never_taken_for_current(void **state)
{
	struct fixture *fix = *state;
	const char *names[3];
	struct pmraid *alone;
	struct path gone;
	uint64_t written;

	start_volume(fix, 0);
	attach(fix, 2);
	written = member_info(fix->vol, 1).writes.local_bytes +
		  member_info(fix->vol, 1).writes.remote_bytes;
	(void)take_events(fix->vol);
	gone = detach(fix, 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MEMBER_FAILED], 0);
	assert_paths_are_in_their_slots(fix);
	assert_int_equal(member_info(fix->vol, 0).writes.local_bytes +
				 member_info(fix->vol, 0).writes.remote_bytes,
			 written);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_refused(pmraid_readd(fix->vol, gone.text, 0), EINVAL);
	assert_whole(fix);

	names[0] = gone.text;
	names[1] = fix->members[0];
	names[2] = fix->members[1];
	assert_refused(open_members(&alone, names, 1, PMRAID_OPEN_DEGRADED), EIO);
	assert_ok(open_members(&fix->vol, names, 3, 0));
	assert_paths_are_in_their_slots(fix);
	model_check_windows(fix);

	/* It needs no force to come back, and gets a full copy. */
	assert_ok(pmraid_attach(fix->vol, gone.text, 0));
	note_attached(fix, 2, gone.text);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void two_working_copies_are_kept(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	assert_refused(pmraid_detach(fix->vol, 3), ERANGE);
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_refused(pmraid_detach(fix->vol, 0), EBUSY);
	assert_refused(pmraid_attach(fix->vol, new_path(fix).text, 0), EINVAL);
	assert_message_has("replace");
	(void)detach(fix, 1);
	assert_refused(pmraid_detach(fix->vol, 0), EINVAL);
	assert_whole(fix);
}

static void a_member_that_is_away_comes_back_to_its_renumbered_slot(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	attach(fix, 3);
	assert_ok(pmraid_fail(fix->vol, 2));
	model_write(fix, 10 * KIB, 0, 0);
	(void)detach(fix, 0);
	model_write(fix, 10 * KIB, 256 * KIB, 0);
	assert_failed_slots(fix, SLOT(1));
	fixture_open(fix, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_in_range(progress_of(fix->vol).copied_bytes, 1, MIB);
	assert_whole(fix);
}

static void an_attach_can_be_called_off(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	start_attaching(fix, 2);
	work_partway(fix);
	assert_refused(pmraid_detach(fix->vol, 0), EBUSY);
	(void)detach(fix, 2);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));

	/* A copy that is lost on the way leaves a failed slot. */
	start_attaching(fix, 2);
	work_partway(fix);
	file_resize(fix->members[2], MIB);
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	assert_failed_slots(fix, SLOT(2));
	(void)detach(fix, 2);
	assert_whole(fix);
}

static void a_spare_can_be_attached(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	assert_ok(pmraid_spare_add(fix->vol, fix->members[2], 0));
	assert_ok(pmraid_attach(fix->vol, fix->members[2], 0));
	fix->shape.members++;
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).spare_count, 0);
	assert_whole(fix);
}

static void each_zone_gets_a_copy_in_turn(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	grow(fix, 0, 2);
	model_run(fix, 30);
	attach(fix, 2);
	assert_int_equal(zone_info(fix->vol, 1).first_slot, 3);
	assert_int_equal(volume_info(fix->vol).tolerates, 1);
	model_run(fix, 30);
	attach(fix, 5);
	assert_int_equal(volume_info(fix->vol).tolerates, 2);
	(void)detach(fix, 1);
	assert_paths_are_in_their_slots(fix);
	model_run(fix, 30);
	assert_whole(fix);
}

static void maps_outlast_copies_that_come_and_go(void **state)
{
	struct fixture *fix = *state;
	uint8_t *loads, *stores;

	start_volume(fix, 0);
	assert_ok(pmraid_map(fix->vol, (void **)&loads, fix->size, 0, 0));
	/* With slot 0 away, slot 1 becomes the primary. */
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_ok(pmraid_map(fix->vol, (void **)&stores, MIB, 0, PMRAID_MAP_WRITE));
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->model[9] = stores[9] ^= 0xff;
	assert_refused(pmraid_detach(fix->vol, 1), EBUSY);
	assert_message_has("primary");
	attach(fix, 3);
	(void)detach(fix, 0);
	assert_int_not_equal(member_info(fix->vol, 0).primary_bytes, 0);
	assert_ok(pmraid_persist(fix->vol, stores, 64));
	model_write(fix, 4 * KIB, fix->size - 4 * KIB, 0);
	model_compare(fix, loads, fix->size, 0);

	/* The read-only map shows slot 0 too, and moves. */
	assert_ok(pmraid_unmap(fix->vol, stores));
	(void)detach(fix, 0);
	model_write(fix, 4 * KIB, 64 * KIB, 0);
	model_write(fix, 4 * KIB, fix->size - 4 * KIB, 0);
	model_compare(fix, loads, fix->size, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void a_scrub_or_a_grow_must_end_first(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	scribble(fix->members[2], 8 * MIB);
	assert_ok(pmraid_scrub(fix->vol, PMRAID_SCRUB_REPAIR));
	assert_refused(pmraid_detach(fix->vol, 0), EBUSY);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_ok(try_grow(fix, 36 * MIB, 0, 0));
	assert_refused(pmraid_attach(fix->vol, new_path(fix).text, 0), EBUSY);
	finish_grow(fix);

	/* What the scrub found still names the right member. */
	(void)detach(fix, 0);
	assert_int_equal(progress_of(fix->vol).wrong_slots, SLOT(1));
	assert_int_equal(member_info(fix->vol, 1).wrong_bytes, PAGE_BYTES);
}

static void a_known_mismatch_is_settled_first(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	scribble(fix->members[0], 8 * MIB);
	(void)run_scrub(fix, 0);
	assert_refused(pmraid_attach(fix->vol, new_path(fix).text, 0), EUCLEAN);
	assert_refused(pmraid_detach(fix->vol, 2), EUCLEAN);
	(void)run_scrub(fix, PMRAID_SCRUB_REPAIR);
	(void)detach(fix, 2);
	assert_whole(fix);
}

static void a_replacement_is_no_further_copy(void **state)
{
	struct fixture *fix = *state;
	struct path path = new_path(fix);

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_replace(fix->vol, 1, path.text, 0));
	assert_refused(pmraid_attach(fix->vol, path.text, 0), EBUSY);
	assert_message_has("is replacing the member in slot 1");
}

static void other_levels_say_why_not(void **state)
{
	struct fixture *fix = *state;
	struct path path = new_path(fix);

	start_volume(fix, 0);
	assert_refused(pmraid_attach(fix->vol, path.text, 0), ENOTSUP);
	assert_message_has("grow --add");
	assert_false(file_exists(path.text));
	assert_refused(pmraid_detach(fix->vol, 0), ENOTSUP);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(an_attached_copy_holds_everything_alone, mirrors);
	failed += RUN_FOR_SHAPES(a_detached_member_is_never_taken_for_current, mirrors);
	failed += RUN_FOR_SHAPES(two_working_copies_are_kept, three_way);
	failed +=
		RUN_FOR_SHAPES(a_member_that_is_away_comes_back_to_its_renumbered_slot, three_way);
	failed += RUN_FOR_SHAPES(an_attach_can_be_called_off, mirror);
	failed += RUN_FOR_SHAPES(a_spare_can_be_attached, mirror);
	failed += RUN_FOR_SHAPES(each_zone_gets_a_copy_in_turn, mirrors);
	failed += RUN_FOR_SHAPES(maps_outlast_copies_that_come_and_go, three_way);
	failed += RUN_FOR_SHAPES(a_scrub_or_a_grow_must_end_first, three_way);
	failed += RUN_FOR_SHAPES(a_known_mismatch_is_settled_first, three_way);
	failed += RUN_FOR_SHAPES(a_replacement_is_no_further_copy, mirror);
	failed += RUN_FOR_SHAPES(other_levels_say_why_not, others);
	return failed != 0;
}
