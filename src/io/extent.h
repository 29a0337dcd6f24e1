/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writing one extent, a piece at a time. A piece is the part that lies in one row of one group. Its
 * row is locked, the group's `write` operation logs and stores it, and any fault is healed before
 * the lock is dropped. The caller has checked the arguments and called meta_admit().
 */
#ifndef IO_EXTENT_H
#define IO_EXTENT_H

#include "meta/lost.h"

/* An extent with a NULL buffer writes zeros. */
int write_extent(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh);

/* Writes one piece, whose row's lock the caller holds. */
int write_piece(struct pmraid *vol, struct group *group, const struct piece *piece);

/*
 * Makes a piece of the rest of an extent, from `done` bytes into it, as far as that is contiguous
 * in one group. The piece is not yet clipped to a row. Return: the group.
 */
static inline struct group *next_piece(const struct pmraid *vol, const struct pmraid_iov *extent,
				       size_t done, bool fresh, struct piece *piece)
{
	struct place place = volume_place(vol, extent->offset + done);

	*piece = (struct piece){ .offset = place.offset,
				 .len = min64(place.len, extent->len - done),
				 .src = extent->buf ? (const char *)extent->buf + done : NULL,
				 .fresh = fresh };
	return place.group;
}

/*
 * Writes to a plain group without the row's lock, which it needs only to keep out of the way of a
 * repair. `offset` is the piece's in the volume.
 * Return: the member that has the bytes; NULL if the piece has to be written under the lock.
 */
static inline const struct member *write_unlocked(const struct pmraid *vol, struct group *group,
						  const struct piece *piece, uint64_t offset)
{
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	const struct member_set *set = group_members(group);
	bool written = likely(!has_faults(fault_seq) && !set->blocked && !set->joining) &&
		       likely(!lost_is_near(vol, offset, piece->len)) &&
		       likely(group->ops->write(group, set, piece)) &&
		       likely(fault_seq_read(&group->fault_seq) == fault_seq);

	return written ? set->holder[0] : NULL;
}

#endif
