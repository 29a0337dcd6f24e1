/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writing a piece in a round of its own, and healing whatever fault it meets. Most writes are one
 * piece, and the pieces of a larger round come here after a fault.
 */
#ifndef IO_ALONE_H
#define IO_ALONE_H

#include "group/round.h"
#include "io/stand_in.h"
#include "meta/lost.h"

/* What is left to do, under the row's lock, once a piece is written or has failed with `rc`. */
static inline int finish_piece(struct pmraid *vol, const struct piece *piece, enum write_kind kind,
			       int rc)
{
	if (unlikely(piece->group->locks[cell_of(piece->row)].stand_ins))
		stand_ins_follow(vol, piece);
	/* Bytes that come from the primary may be the zeros in the place of lost ones. */
	if (lost_anywhere(vol) && !rc && kind != WRITE_PERSIST && kind != WRITE_RESYNC)
		rc = lost_forget(vol, piece->volume_offset, piece->len);
	return rc;
}

static inline void count_piece(struct pmraid *vol, const struct piece *piece, enum write_kind kind)
{
	if (!is_for_a_map(kind))
		traffic_count_piece(&vol->traffic, topology_here(&vol->topology), piece,
				    kind == WRITE_FRESH);
}

/* Takes the locks that the piece needs, and counts its traffic. */
int write_alone(struct pmraid *vol, struct piece *piece, enum write_kind kind);

/*
 * For a caller that holds the row's lock. It returns only when each member that missed the piece is
 * repaired or recorded as failed, because until then the cell's record is all that says so.
 */
int write_locked(struct pmraid *vol, struct piece *piece, enum write_kind kind, bool after_fault);

/*
 * Writes a round on plain groups without the rows' locks, which it needs only to keep out of the
 * way of a repair, and counts its traffic. Return: false if the pieces are still to be written.
 */
static inline __attribute__((always_inline)) bool
write_unlocked(const struct pmraid *vol, struct piece *pieces, struct piece *end)
{
	struct round round;
	unsigned node;

	for (struct piece *piece = pieces; piece < end; piece++) {
		piece->note = fault_seq_read(&piece->group->fault_seq);
		piece->set = group_members(piece->group);
		if (unlikely(has_faults(piece->note) || piece->set->blocked ||
			     piece->set->joining ||
			     lost_is_near(vol, piece->volume_offset, piece->len)))
			return false;
	}
	round.pieces = pieces;
	round.end = end;
	if (unlikely(!plain_ops.write(&round)))
		return false;
	for (const struct piece *piece = pieces; piece < end; piece++)
		if (unlikely(fault_seq_read(&piece->group->fault_seq) != piece->note))
			return false;
	node = topology_here(&vol->topology);
	for (const struct piece *piece = pieces; piece < end; piece++)
		traffic_count(&vol->traffic, piece->set->holder[0], node, WRITES, piece->len);
	return true;
}

/* write_alone(), with its first steps inline. */
static inline __attribute__((always_inline)) int
prefetch_and_write(struct pmraid *vol, struct piece *piece, enum write_kind kind)
{
	/* With no lock or fence before it, a store walks the page tables as early as a prefetch. */
	if (!piece->group->tolerance)
		return likely(write_unlocked(vol, piece, piece + 1))
			       ? 0
			       : write_alone(vol, piece, kind);
	piece->set = group_members(piece->group);
	piece->group->ops->prefetch(piece, piece + 1);
	return write_alone(vol, piece, kind);
}

#endif
