/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A round is the pieces of a write that hold their rows together, and so share their fences. A cell
 * names one row at a time, so a piece whose lock is taken for another row waits for the next round.
 */
#include "group/mirror_round.h"
#include "io/write.h"
#include "meta/lost.h"

#define MOST_PIECES ATOMIC_MAX_EXTENTS
#define MOST_MIRRORS (MAX_SLOTS / 2)

struct rounds {
	struct pmraid *vol;
	const struct pmraid_iov *extent, *end;
	size_t done; /* of `extent` */

	unsigned count;
	unsigned chosen;	      /* the first so many pieces are this round */
	uint64_t cells[MOST_MIRRORS]; /* their locks, in each group */
	struct round_piece pieces[MOST_PIECES];
};

static void cut_pieces(struct rounds *rounds)
{
	while (rounds->count < MOST_PIECES && rounds->extent < rounds->end) {
		const struct pmraid_iov *extent = rounds->extent;
		struct round_piece *round_piece = &rounds->pieces[rounds->count];
		struct place place;

		if (rounds->done == extent->len) {
			rounds->extent++;
			rounds->done = 0;
			continue;
		}
		place = volume_place(rounds->vol, extent->offset + rounds->done);
		round_piece->group = place.group;
		round_piece->piece = (struct piece){
			.offset = place.offset,
			.len = min64(place.len, extent->len - rounds->done),
			.src = extent->buf ? (const char *)extent->buf + rounds->done : NULL
		};
		piece_clip_to_row(place.group, &round_piece->piece);
		rounds->done += round_piece->piece.len;
		rounds->count++;
	}
}

static bool has_row(const struct rounds *rounds, const struct round_piece *round_piece)
{
	for (unsigned i = 0; i < rounds->chosen; i++)
		if (rounds->pieces[i].group == round_piece->group &&
		    rounds->pieces[i].piece.row == round_piece->piece.row)
			return true;
	return false;
}

static void choose_round(struct rounds *rounds)
{
	memset(rounds->cells, 0, sizeof(rounds->cells));
	rounds->chosen = 0;
	for (unsigned i = 0; i < rounds->count; i++) {
		struct round_piece round_piece = rounds->pieces[i];
		uint64_t *cells = &rounds->cells[round_piece.group - rounds->vol->groups];

		if (*cells & bit(cell_of(round_piece.piece.row)) && !has_row(rounds, &round_piece))
			continue;
		*cells |= bit(cell_of(round_piece.piece.row));
		rounds->pieces[i] = rounds->pieces[rounds->chosen];
		rounds->pieces[rounds->chosen++] = round_piece;
	}
}

/* In ascending order, as anyone who takes several does. */
static void for_each_lock(const struct rounds *rounds, void (*act)(struct lock *lock))
{
	unsigned cell;

	for (unsigned i = 0; i < rounds->vol->group_count; i++)
		for_each_bit (cell, rounds->cells[i])
			act(&rounds->vol->groups[i].locks[cell].lock);
}

static bool write_together(struct rounds *rounds)
{
	for (struct round_piece *round_piece = rounds->pieces;
	     round_piece < rounds->pieces + rounds->chosen; round_piece++) {
		if (has_faults(fault_seq_read(&round_piece->group->fault_seq)) ||
		    (lost_anywhere(rounds->vol) &&
		     lost_is_near(rounds->vol,
				  volume_offset(rounds->vol, round_piece->group,
						round_piece->piece.offset),
				  round_piece->piece.len)))
			return false;
		round_piece->set = group_members(round_piece->group);
		if (round_piece->set->blocked)
			return false;
	}
	return mirror_write_round(rounds->pieces, rounds->chosen);
}

/* After a fault every piece is settled before its row is let go, even once another has failed. */
static int write_round(struct rounds *rounds)
{
	struct pmraid *vol = rounds->vol;
	bool written;
	int error = 0;

	for_each_lock(rounds, lock_take);
	written = write_together(rounds);
	for (struct round_piece *round_piece = rounds->pieces;
	     round_piece < rounds->pieces + rounds->chosen; round_piece++) {
		int rc = written ? 0 : write_piece(vol, round_piece->group, &round_piece->piece);

		if (rc)
			error = rc;
		else
			traffic_count_piece(&vol->traffic, round_piece->group,
					    topology_here(&vol->topology), &round_piece->piece);
	}
	for_each_lock(rounds, lock_drop);
	return error;
}

int write_in_rounds(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct rounds rounds;
	int rc = 0;

	rounds.vol = vol;
	rounds.extent = extents;
	rounds.end = extents + count;
	rounds.done = 0;
	rounds.count = 0;
	for (cut_pieces(&rounds); !rc && rounds.count; cut_pieces(&rounds)) {
		choose_round(&rounds);
		rc = write_round(&rounds);
		rounds.count -= rounds.chosen;
		memmove(rounds.pieces, rounds.pieces + rounds.chosen,
			rounds.count * sizeof(*rounds.pieces));
	}
	return rc;
}
