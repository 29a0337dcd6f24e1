/* SPDX-License-Identifier: BSD-3-Clause */
/* Finishing the atomic batches that a crash, or a lack of space, left half done. */
#include <stdlib.h>

#include "group/log.h"
#include "io/atomic.h"
#include "io/heal.h"
#include "io/lane.h"
#include "meta/observer.h"

struct replay {
	struct lane_write write;
	struct pmraid_iov extents[ATOMIC_MAX_EXTENTS];
	char lane[LANE_BYTES];
};

/* Return: the number of extents in the first whole copy of a lane's record, or 0. */
static size_t find_record(const struct pmraid *vol, const struct member_set *set,
			  struct replay *replay, uint64_t *unreadable)
{
	const struct lane_write *write = &replay->write;
	unsigned position;

	for_each_bit (position, set->live) {
		struct member *member = set->holder[position];
		size_t count;

		if (!member_load(member, write->offset, replay->lane, LINE_BYTES)) {
			*unreadable |= bit(position);
			continue;
		}
		if (!lane_is_started(replay->lane))
			continue;
		/* Poison may lie beyond the record's end, so decode whatever can be read. */
		for (size_t at = 0; at < LANE_BYTES; at += BLOCK_BYTES)
			if (!member_load(member, write->offset + at, replay->lane + at,
					 BLOCK_BYTES))
				*unreadable |= bit(position);
		count = lane_decode(&write->group->key, replay->lane, vol->geometry->size,
				    replay->extents);
		if (count)
			return count;
	}
	return 0;
}

/*
 * Empties every lane, whatever it seems to hold. A torn record could be completed by the tearing of
 * a later one, and a record that a killed process retired may still be whole on the media.
 */
static void retire_lanes(const struct group *group, struct pending *pending)
{
	const struct member_set *set = group_members(group);

	pending_init(pending);
	for (unsigned i = 0; i < set->count; i++)
		log_retire_lanes(group, set->all[i], pending);
	/*
	 * The lanes are durably empty before the open returns, so no record can be replayed over a
	 * later write.
	 */
	pending_fence(pending, FENCE_RECOVERY_LANES);
}

/*
 * Decides what a failed replay means for the open. An error in one range, such as poison that
 * cannot be cleared, would stop every open, so the caller may accept the loss. A blocked group, or
 * a file system that has been full since `start_ns`, can be put right, so its error stands.
 */
static int check_replay(const struct pmraid *vol, int rc, uint64_t start_ns)
{
	for_each_group (group, vol->geometry)
		if (group_members(group)->blocked)
			return rc;
	if ((rc != -EIO && rc != -ENOSPC) || ran_out_of_space_since(&vol->no_space, start_ns))
		return rc;
	if (vol->flags & PMRAID_OPEN_ACCEPT_LOSS)
		return 0;
	return refuse(-ENOTRECOVERABLE,
		      "an atomic write cannot be finished (%s); to leave it half done, open with "
		      "PMRAID_OPEN_ACCEPT_LOSS",
		      pmraid_errormsg());
}

static int resume_lane(struct pmraid *vol, struct replay *replay, unsigned lane)
{
	struct lane_write *write = &replay->write;
	uint64_t unreadable = 0;
	int rc;

	write->extents = replay->extents;
	write->offset = write->group->lanes_offset + lane * LANE_BYTES;
	write->count = find_record(vol, group_members(write->group), replay, &unreadable);
	if (!write->count && unreadable)
		return -EIO;
	meta_announce_late_write(vol, write->extents, write->count);
	rc = lane_make_image(write);
	if (!rc)
		rc = lane_run_batch(vol, write, lane);
	(void)changes_note(&vol->changes, write->extents, write->count);
	if (rc)
		return rc;
	write->group->lanes[lane].waiting = false;
	meta_resume_io(vol);
	return 0;
}

int resume_batches(struct pmraid *vol)
{
	struct replay *replay;
	unsigned ticket;
	int rc = 0;

	if (!atomic_load(&vol->published.suspended))
		return 0;
	replay = aligned_alloc(LINE_BYTES, sizeof(*replay));
	if (!replay)
		return no_memory();
	ticket = grace_enter(&vol->grace);
	for_each_group (group, vol->geometry) {
		replay->write.group = group;
		for (unsigned lane = 0; !rc && lane < LANES; lane++) {
			lock_take(&group->lanes[lane].lock);
			if (group->lanes[lane].waiting)
				rc = resume_lane(vol, replay, lane);
			lock_drop(&group->lanes[lane].lock);
		}
	}
	grace_leave(&vol->grace, ticket);
	free(replay);
	return rc;
}

int replay_lanes(struct pmraid *vol, struct group *group, unsigned *batches)
{
	uint64_t start_ns = monotonic_ns();
	uint64_t unreadable = 0;
	struct replay *replay = aligned_alloc(LINE_BYTES, sizeof(*replay));
	struct lane_write *write;
	int rc = 0;

	if (!replay)
		return no_memory();
	write = &replay->write;
	write->group = group;
	write->extents = replay->extents;
	for (unsigned lane = 0; !rc && lane < LANES; lane++) {
		uint64_t unread = 0;

		write->offset = group->lanes_offset + lane * LANE_BYTES;
		write->count = find_record(vol, group_members(group), replay, &unread);
		if (write->count)
			rc = lane_make_image(write);
		else
			unreadable |= unread;
		if (write->count && !rc)
			rc = check_replay(vol, lane_run_batch(vol, write, lane), start_ns);
		*batches += write->count != 0;
	}
	if (!rc)
		rc = fail_unreadable_logs(vol, group, unreadable);
	if (!rc)
		retire_lanes(group, &write->pending);
	free(replay);
	return rc;
}
