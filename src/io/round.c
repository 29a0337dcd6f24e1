/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A wave is the pieces of a write that hold their rows together, and so share their fences. A cell
 * names one row at a time, so a piece whose lock is taken for another row waits for the next wave.
 */
#include "group/mirror_round.h"
#include "io/write.h"
#include "meta/lost.h"

#define MOST_PIECES ATOMIC_MAX_EXTENTS
#define MOST_MIRRORS (MAX_SLOTS / 2)

struct waves {
	struct pmraid *vol;
	const struct pmraid_iov *extent, *end;
	size_t done; /* of `extent` */

	unsigned count;
	unsigned chosen;	      /* the first so many pieces are this wave */
	uint64_t cells[MOST_MIRRORS]; /* their locks, in each group */
	struct relay pieces[MOST_PIECES];
};

static void cut_pieces(struct waves *waves)
{
	while (waves->count < MOST_PIECES && waves->extent < waves->end) {
		const struct pmraid_iov *extent = waves->extent;
		struct relay *relay = &waves->pieces[waves->count];
		struct place place;

		if (waves->done == extent->len) {
			waves->extent++;
			waves->done = 0;
			continue;
		}
		place = volume_place(waves->vol, extent->offset + waves->done);
		relay->group = place.group;
		relay->piece =
			(struct piece){ .offset = place.offset,
					.len = min64(place.len, extent->len - waves->done),
					.src = extent->buf ? (const char *)extent->buf + waves->done
							   : NULL };
		piece_clip_to_row(place.group, &relay->piece);
		waves->done += relay->piece.len;
		waves->count++;
	}
}

static bool has_row(const struct waves *waves, const struct relay *relay)
{
	for (unsigned i = 0; i < waves->chosen; i++)
		if (waves->pieces[i].group == relay->group &&
		    waves->pieces[i].piece.row == relay->piece.row)
			return true;
	return false;
}

static void choose_wave(struct waves *waves)
{
	memset(waves->cells, 0, sizeof(waves->cells));
	waves->chosen = 0;
	for (unsigned i = 0; i < waves->count; i++) {
		struct relay relay = waves->pieces[i];
		uint64_t *cells = &waves->cells[relay.group - waves->vol->groups];

		if (*cells & bit(cell_of(relay.piece.row)) && !has_row(waves, &relay))
			continue;
		*cells |= bit(cell_of(relay.piece.row));
		waves->pieces[i] = waves->pieces[waves->chosen];
		waves->pieces[waves->chosen++] = relay;
	}
}

/* In ascending order, as anyone who takes several does. */
static void for_each_lock(const struct waves *waves, void (*act)(struct lock *lock))
{
	unsigned cell;

	for (unsigned i = 0; i < waves->vol->group_count; i++)
		for_each_bit (cell, waves->cells[i])
			act(&waves->vol->groups[i].locks[cell].lock);
}

static bool write_together(struct waves *waves)
{
	for (struct relay *relay = waves->pieces; relay < waves->pieces + waves->chosen; relay++) {
		if (is_troubled(trouble_sample(&relay->group->trouble)) ||
		    (lost_anywhere(waves->vol) &&
		     lost_is_near(waves->vol,
				  volume_offset(waves->vol, relay->group, relay->piece.offset),
				  relay->piece.len)))
			return false;
		relay->roster = group_roster(relay->group);
		if (relay->roster->frozen)
			return false;
	}
	return relay_write(waves->pieces, waves->chosen);
}

/* After a fault every piece is settled before its row is let go, even once another has failed. */
static int write_wave(struct waves *waves)
{
	struct pmraid *vol = waves->vol;
	bool written;
	int error = 0;

	for_each_lock(waves, lock_take);
	written = write_together(waves);
	for (struct relay *relay = waves->pieces; relay < waves->pieces + waves->chosen; relay++) {
		int rc = written ? 0 : write_piece(vol, relay->group, &relay->piece);

		if (rc)
			error = rc;
		else
			traffic_count_piece(&vol->traffic, relay->group,
					    topology_here(&vol->topology), &relay->piece);
	}
	for_each_lock(waves, lock_drop);
	return error;
}

int write_in_waves(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct waves waves;
	int rc = 0;

	waves.vol = vol;
	waves.extent = extents;
	waves.end = extents + count;
	waves.done = 0;
	waves.count = 0;
	for (cut_pieces(&waves); !rc && waves.count; cut_pieces(&waves)) {
		choose_wave(&waves);
		rc = write_wave(&waves);
		waves.count -= waves.chosen;
		memmove(waves.pieces, waves.pieces + waves.chosen,
			waves.count * sizeof(*waves.pieces));
	}
	return rc;
}
