/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/round.h"

#include "group/mirror_round.h"
#include "io/extent.h"

#define MOST_PIECES ATOMIC_MAX_EXTENTS

struct rounds {
	struct pmraid *vol;
	const struct pmraid_iov *extent, *end;
	bool fresh;
	size_t done; /* bytes of `extent` that are already in pieces */

	unsigned count;
	unsigned chosen;	   /* how many pieces, from the first, are in this round */
	uint64_t cells[MAX_SLOTS]; /* the round's locks, as a mask for each group */
	struct round_piece pieces[MOST_PIECES];
};

static void add_pieces(struct rounds *rounds)
{
	while (rounds->count < MOST_PIECES && rounds->extent < rounds->end) {
		const struct pmraid_iov *extent = rounds->extent;
		struct round_piece *next = &rounds->pieces[rounds->count];

		if (rounds->done == extent->len) {
			rounds->extent++;
			rounds->done = 0;
			continue;
		}
		next->group =
			next_piece(rounds->vol, extent, rounds->done, rounds->fresh, &next->piece);
		piece_clip_to_row(next->group, &next->piece);
		rounds->done += next->piece.len;
		rounds->count++;
	}
}

static bool has_row(const struct rounds *rounds, const struct round_piece *next)
{
	for (unsigned i = 0; i < rounds->chosen; i++)
		if (rounds->pieces[i].group == next->group &&
		    rounds->pieces[i].piece.row == next->piece.row)
			return true;
	return false;
}

static void choose_round(struct rounds *rounds)
{
	memset(rounds->cells, 0, sizeof(rounds->cells));
	rounds->chosen = 0;
	for (unsigned i = 0; i < rounds->count; i++) {
		struct round_piece next = rounds->pieces[i];
		uint64_t *cells = &rounds->cells[next.group - rounds->vol->geometry->groups];

		if (*cells & bit(cell_of(next.piece.row)) && !has_row(rounds, &next))
			continue;
		*cells |= bit(cell_of(next.piece.row));
		rounds->pieces[i] = rounds->pieces[rounds->chosen];
		rounds->pieces[rounds->chosen++] = next;
	}
}

/* Whoever takes several rows' locks takes them in ascending order, so nobody deadlocks. */
static void for_each_lock(const struct rounds *rounds, void (*act)(struct lock *lock))
{
	unsigned cell;

	for (unsigned i = 0; i < rounds->vol->geometry->group_count; i++)
		for_each_bit (cell, rounds->cells[i])
			act(&rounds->vol->geometry->groups[i].locks[cell].lock);
}

static bool write_together(struct rounds *rounds)
{
	for (struct round_piece *next = rounds->pieces; next < rounds->pieces + rounds->chosen;
	     next++) {
		if (has_faults(fault_seq_read(&next->group->fault_seq)) ||
		    (lost_anywhere(rounds->vol) &&
		     lost_is_near(rounds->vol,
				  volume_offset(rounds->vol, next->group, next->piece.offset),
				  next->piece.len)))
			return false;
		next->set = group_members(next->group);
		if (next->set->blocked)
			return false;
	}
	return mirror_write_round(rounds->pieces, rounds->chosen);
}

/*
 * After a fault every piece is healed before its row's lock is dropped, even if another piece
 * fails.
 */
static int write_round(struct rounds *rounds)
{
	struct pmraid *vol = rounds->vol;
	bool written;
	int error = 0;

	for_each_lock(rounds, lock_take);
	written = write_together(rounds);
	for (struct round_piece *next = rounds->pieces; next < rounds->pieces + rounds->chosen;
	     next++) {
		int rc = written ? 0 : write_piece(vol, next->group, &next->piece);

		if (rc)
			error = rc;
		else
			traffic_count_piece(&vol->traffic, next->group,
					    topology_here(&vol->topology), &next->piece);
	}
	for_each_lock(rounds, lock_drop);
	return error;
}

int write_in_rounds(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool fresh)
{
	struct rounds rounds;
	int rc = 0;

	rounds.vol = vol;
	rounds.extent = extents;
	rounds.end = extents + count;
	rounds.fresh = fresh;
	rounds.done = 0;
	rounds.count = 0;
	for (add_pieces(&rounds); !rc && rounds.count; add_pieces(&rounds)) {
		choose_round(&rounds);
		rc = write_round(&rounds);
		rounds.count -= rounds.chosen;
		memmove(rounds.pieces, rounds.pieces + rounds.chosen,
			rounds.count * sizeof(*rounds.pieces));
	}
	return rc;
}
