/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/extent.h"

#include "group/dirty.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "meta/query.h"

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int heal_for_write(struct pmraid *vol, struct group *group, const struct piece *piece,
			  bool again)
{
	const struct member_set *set;
	int rc = meta_record_failures(vol, group);

	if (rc)
		return rc;
	/*
	 * Mark the dirty map first. A repair reuses the cell, whose record may be all that says
	 * what a remote member missed.
	 */
	set = group_members(group);
	if (set->tracking && !dirty_mark(group, set, piece_span(group, piece)))
		return member_set_has_dead(set) || !check_space_for_retry(vol, group) ? -EAGAIN
										      : -ENOSPC;
	rc = heal_span(vol, group, piece_span(group, piece));
	if (!rc && again)
		rc = check_space_for_retry(vol, group);
	if (rc != -ENOSPC)
		return rc;
	/* If a member is being failed on request, try again, to mark the dirty map for it. */
	return set == meta_current_members(vol, group) ? rc : -EAGAIN;
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int try_write(struct pmraid *vol, struct group *group, const struct piece *piece, bool again)
{
	const struct member_set *set;

	if (unlikely(again || has_faults(fault_seq_read(&group->fault_seq)) ||
		     group_members(group)->blocked)) {
		int rc = heal_for_write(vol, group, piece, again);

		if (rc)
			return rc;
	}
	set = group_members(group);
	if (unlikely(set->blocked))
		return -EAGAIN;
	if (unlikely(set->tracking) && !dirty_mark(group, set, piece_span(group, piece)))
		return -EAGAIN;
	return likely(group->ops->write(group, set, piece)) ? 0 : -EAGAIN;
}

/*
 * The row's lock is held until a member that missed the write is repaired or recorded as failed,
 * because until then the cell's record is all that says so.
 */
static inline int write_and_heal(struct pmraid *vol, struct group *group, const struct piece *piece,
				 uint64_t offset)
{
	int rc = 0;

	do
		rc = try_write(vol, group, piece, rc == -EAGAIN);
	while (unlikely(rc == -EAGAIN));
	if (lost_anywhere(vol) && !rc)
		rc = lost_forget(vol, offset, piece->len);
	return rc;
}

int write_piece(struct pmraid *vol, struct group *group, const struct piece *piece)
{
	return write_and_heal(vol, group, piece, volume_offset(vol, group, piece->offset));
}

static int write_locked(struct pmraid *vol, struct group *group, struct piece *piece,
			uint64_t offset)
{
	struct lock *lock;
	int rc;

	piece_clip_to_row(group, piece);
	if (group->ops->prefetch)
		group->ops->prefetch(group, group_members(group), piece);
	lock = row_lock(group, piece->row);
	lock_take(lock);
	rc = write_and_heal(vol, group, piece, offset);
	lock_drop(lock);
	return rc;
}

int write_extent(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh)
{
	for (size_t done = 0; done < extent->len;) {
		const struct member *member = NULL;
		struct piece piece;
		struct group *group = next_piece(vol, extent, done, fresh, &piece);

		if (!piece.src && !group->parities)
			piece.len = clip_to_unit(piece.offset, piece.len, ZEROS_BYTES);
		if (!group->tolerance)
			member = write_unlocked(vol, group, &piece, extent->offset + done);
		if (member) {
			traffic_count(&vol->traffic, member, topology_here(&vol->topology), WRITES,
				      piece.len);
		} else {
			int rc = write_locked(vol, group, &piece, extent->offset + done);

			if (unlikely(rc))
				return rc;
			traffic_count_piece(&vol->traffic, group, topology_here(&vol->topology),
					    &piece);
		}
		done += piece.len;
	}
	return 0;
}
