/* SPDX-License-Identifier: BSD-3-Clause */
/* Members that were cut short and made long again, and members that have lost their names. */
#include <fcntl.h>
#include <unistd.h>

#include "tamper.h"

static const struct shape redundant[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(6, 4),
					  STRIPED(10, 4) };
static const struct shape some[] = { STRIPED(0, 2), UNSTRIPED(1, 2), STRIPED(5, 3) };

static void cut(const struct fixture *fix, struct place place)
{
	assert_sys(truncate(fix->members[place.slot], (off_t)place.at));
}

static void allocate(const char *path, uint64_t size)
{
	int fd = assert_sys(open(path, O_RDWR | O_CLOEXEC));

	assert_int_equal(posix_fallocate(fd, 0, (off_t)size), 0);
	close(fd);
}

static void readd_in_full(struct fixture *fix, unsigned slot)
{
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(progress_of(fix->vol).copied_bytes,
			 member_info(fix->vol, slot).data_bytes);
	fix->away = 0;
	assert_whole(fix);
}

static void a_member_whose_holes_hide_data_is_failed_at_the_open(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	uint64_t size;

	start_volume(fix, 0);
	place = place_of(fix, 0);
	fixture_close(fix);
	size = file_size(fix->members[place.slot]);
	cut(fix, place);
	assert_sys(truncate(fix->members[place.slot], (off_t)size));
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);
	fixture_open(fix, 0);
	assert_failed_slots(fix, SLOT(place.slot));
	readd_in_full(fix, place.slot);
}

static void a_sparse_copy_is_as_good_as_the_member(void **state)
{
	struct fixture *fix = *state;
	uint64_t zeros_at;
	int fd;

	start_volume(fix, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	model_write(fix, 8, 0, 0);
	zeros_at = place_of(fix, 0).at + 4 * MIB;
	fd = assert_sys(open(fix->members[0], O_RDWR | O_CLOEXEC));
	for (unsigned is_closed = 0; is_closed < 2; is_closed++) {
		assert_sys(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				     (off_t)zeros_at, MIB));
		if (is_closed)
			break;
		assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_true(progress_of(fix->vol).copied_bytes < MIB);
		fixture_close(fix);
	}
	close(fd);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void a_member_cut_while_it_was_away_gets_a_full_copy(void **state)
{
	struct fixture *fix = *state;
	struct place place;
	uint64_t size;

	start_volume(fix, 0);
	place = place_of(fix, 0);
	size = file_size(fix->members[place.slot]);
	assert_ok(pmraid_fail(fix->vol, place.slot));
	cut(fix, place);
	assert_sys(truncate(fix->members[place.slot], (off_t)size));
	readd_in_full(fix, place.slot);
}

/* The member has no holes by then, so only the volume's memory of its length shows the cut. */
static void a_member_that_was_seen_short_gets_a_full_copy(void **state)
{
	struct fixture *fix = *state;

	for (unsigned at_open = 0; at_open < 2; at_open++) {
		struct place place;
		uint64_t size;

		start_volume(fix, 0);
		place = place_of(fix, 0);
		size = file_size(fix->members[place.slot]);
		if (at_open)
			fixture_close(fix);
		else
			assert_ok(pmraid_fail(fix->vol, place.slot));
		place.at = size - 4 * MIB;
		cut(fix, place);
		if (at_open) {
			fixture_open(fix, PMRAID_OPEN_DEGRADED);
			model_write(fix, 8, 0, 0);
			fixture_close(fix);
			fix->away = SLOT(place.slot);
			fixture_open(fix, 0);
		} else {
			assert_true(pmraid_readd(fix->vol, fix->members[place.slot], 0) < 0);
		}
		allocate(fix->members[place.slot], size);
		readd_in_full(fix, place.slot);
	}
}

static void a_member_that_lost_a_superblock_gets_a_full_copy(void **state)
{
	struct fixture *fix = *state;

	for (uint64_t copy = 0; copy < 2; copy++) {
		start_volume(fix, 0);
		assert_ok(pmraid_fail(fix->vol, 0));
		scribble(fix->members[0], copy * SUPERBLOCK_AT);
		readd_in_full(fix, 0);
	}
}

static void deleting_members_that_are_needed_is_reported(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned slot = 0; slot < 2; slot++)
		assert_sys(unlink(fix->members[slot]));
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	assert_int_equal(volume_info(fix->vol).tolerates_now, 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MEMBER_DELETED], 2);
	assert_int_not_equal(member_info(fix->vol, 0).caveat[0], 0);
	for (unsigned slot = 0; slot < 2; slot++) {
		assert_ok(pmraid_replace(fix->vol, slot, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	assert_whole(fix);
}

static void the_service_thread_reports_a_deleted_member(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	assert_sys(unlink(fix->members[1]));
	assert_int_equal(await_event(fix->vol, PMRAID_EVENT_MEMBER_DELETED).slot, 1);
}

int main(void)
{
	static const struct shape plain[] = { STRIPED(0, 2) };
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_member_whose_holes_hide_data_is_failed_at_the_open, redundant);
	failed += RUN_FOR_SHAPES(a_sparse_copy_is_as_good_as_the_member, redundant);
	failed += RUN_FOR_SHAPES(a_member_cut_while_it_was_away_gets_a_full_copy, redundant);
	failed += RUN_FOR_SHAPES(a_member_that_was_seen_short_gets_a_full_copy, redundant);
	failed += RUN_FOR_SHAPES(a_member_that_lost_a_superblock_gets_a_full_copy, redundant);
	failed += RUN_FOR_SHAPES(deleting_members_that_are_needed_is_reported, some);
	failed += RUN_FOR_SHAPES(the_service_thread_reports_a_deleted_member, plain);
	return failed != 0;
}
