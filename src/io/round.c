/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Choosing and locking the rounds of a batch.
 *
 * A thread waits for a row only while it holds none, so batches cannot deadlock. It waits only if
 * it can lock none of the pieces at hand: a piece whose row is busy is put off to the next round.
 */
#include "io/round.h"

#include <stdlib.h>

#include "group/dirty.h"

struct batch {
	struct pmraid *vol;
	struct cursor cursor;
	enum write_kind kind;
	unsigned most_pieces; /* in a round */
	size_t most_bytes;

	/* For each group, masks of the cells that the round has locked, and has put off. */
	struct cells {
		uint64_t locked, put_off;
	} cells[MAX_SLOTS];

	/* Both lists have room for `most_pieces`, and are in the order of the batch. */
	unsigned count, put_off_count;
	struct piece *pieces, *put_off;
};

/*
 * Whether a round of `count` pieces should stop short of one more, as half of it would then have to
 * be put off: on parity, only one piece for each cell can go ahead.
 */
static bool is_crowded(uint64_t *cells, unsigned count, const struct piece *piece)
{
	const struct group *group = piece->group;
	uint64_t cell = group->tolerance && group->parities ? bit(cell_of(piece->row)) : 0;
	bool taken = *cells & cell;

	*cells |= cell;
	return unlikely(taken) && count + 1 >= 2 * count_bits(*cells);
}

/* Makes up a round, from the pieces that were put off and from as many new ones as fit. */
static void fill_round(struct batch *batch)
{
	uint64_t cells = 0;
	size_t bytes = 0;

	for (batch->count = 0; batch->count < batch->put_off_count; batch->count++) {
		batch->pieces[batch->count] = batch->put_off[batch->count];
		bytes += batch->pieces[batch->count].len;
		(void)is_crowded(&cells, batch->count, &batch->pieces[batch->count]);
	}
	batch->put_off_count = 0;
	while (batch->count < batch->most_pieces && bytes < batch->most_bytes &&
	       cursor_has_more(&batch->cursor)) {
		struct piece *piece = &batch->pieces[batch->count];
		struct cursor before = batch->cursor;

		cut_piece(batch->vol, &batch->cursor, piece);
		bytes += piece->len;
		if (is_crowded(&cells, batch->count, piece) ||
		    (bytes > batch->most_bytes && batch->count)) {
			batch->cursor = before;
			break;
		}
		piece->set = group_members(piece->group);
		batch->count++;
	}
}

static struct cells *cells_of(struct batch *batch, const struct piece *piece)
{
	return &batch->cells[piece->group - batch->vol->geometry->groups];
}

static bool share_a_block(const struct piece *a, const struct piece *b)
{
	return a->offset / BLOCK_BYTES <= (b->offset + b->len - 1) / BLOCK_BYTES &&
	       b->offset / BLOCK_BYTES <= (a->offset + a->len - 1) / BLOCK_BYTES;
}

/*
 * Whether one of the first `count` pieces will log all that this one needs: a mirror's intent. With
 * checksums, a piece cannot go with another in the same block, whose new bytes its sum must cover.
 */
static bool shares_intent(const struct batch *batch, unsigned count, const struct piece *piece)
{
	bool shares = false;

	for (unsigned i = count; !piece->group->parities && i--;) {
		const struct piece *other = &batch->pieces[i];

		if (other->row != piece->row || other->group != piece->group)
			continue;
		if (!has_sums(piece->group))
			return true;
		if (share_a_block(other, piece))
			return false;
		shares = true;
	}
	return shares;
}

/*
 * Locks the rows that are free, and puts off the other pieces. Once a piece is put off, so are all
 * later ones with its cell, which keeps pieces that overlap in their order.
 */
static void try_rows(struct batch *batch, bool first_is_locked)
{
	unsigned kept = 0;

	memset(batch->cells, 0, batch->vol->geometry->group_count * sizeof(*batch->cells));
	for (unsigned i = 0; i < batch->count; i++) {
		const struct piece *piece = &batch->pieces[i];
		struct cells *cells = cells_of(batch, piece);
		uint64_t cell = bit(cell_of(piece->row));
		bool joins;

		if (unlikely((cells->locked | cells->put_off) & cell))
			joins = !(cells->put_off & cell) && shares_intent(batch, kept, piece);
		else
			joins = (first_is_locked && !i) ||
				lock_try_in_turn(row_lock(piece->group, piece->row));
		if (unlikely(!joins)) {
			cells->put_off |= cell;
			batch->put_off[batch->put_off_count++] = *piece;
			continue;
		}
		cells->locked |= cell;
		if (kept != i)
			batch->pieces[kept] = *piece;
		kept++;
	}
	batch->count = kept;
}

static void lock_rows(struct batch *batch)
{
	try_rows(batch, false);
	if (likely(batch->count))
		return;
	/* No piece has been moved, so the round is still as it was filled. */
	batch->count = batch->put_off_count;
	batch->put_off_count = 0;
	lock_take_in_turn(row_lock(batch->pieces->group, batch->pieces->row));
	try_rows(batch, true);
}

static void unlock_rows(const struct batch *batch)
{
	const struct geometry *geometry = batch->vol->geometry;
	unsigned cell;

	for (unsigned i = 0; i < geometry->group_count; i++)
		for_each_bit (cell, batch->cells[i].locked)
			lock_drop(&geometry->groups[i].locks[cell].lock);
}

/* Return: false if some group has a fault to heal first. `*tracking` is set if a member is away. */
static bool read_member_sets(struct round *round, bool *tracking)
{
	for_each_piece (piece, round) {
		if (unlikely(has_faults(fault_seq_read(&piece->group->fault_seq))))
			return false;
		piece->set = group_members(piece->group);
		if (unlikely(piece->set->blocked))
			return false;
		*tracking |= piece->set->tracking;
	}
	return true;
}

/*
 * Where there is a fault, the pieces are written one by one, which heals it. Every piece is healed
 * before any lock is dropped, even if another fails: a member may have missed them all.
 */
static int write_locked_round(struct batch *batch)
{
	struct pmraid *vol = batch->vol;
	bool tracking = false;
	struct round round;
	bool tried, written;
	int error = 0;

	round.pieces = batch->pieces;
	round.end = batch->pieces + batch->count;
	round.kind = batch->kind;
	tried = read_member_sets(&round, &tracking);
	written = likely(tried) &&
		  (likely(!tracking) || dirty_mark_pieces(round.pieces, round.end)) &&
		  round_write(&round);
	for_each_piece (piece, &round) {
		int rc = likely(written) ? finish_piece(vol, piece, batch->kind, 0)
					 : write_locked(vol, piece, batch->kind, tried);

		if (unlikely(rc))
			error = rc;
		else
			count_piece(vol, piece, batch->kind);
	}
	return error;
}

static int write_round(struct batch *batch)
{
	int rc = 0;

	batch->pieces->group->ops->prefetch(batch->pieces, batch->pieces + batch->count);
	if (batch->pieces->group->tolerance) {
		lock_rows(batch);
		rc = write_locked_round(batch);
		unlock_rows(batch);
	} else if (unlikely(!write_unlocked(batch->vol, batch->pieces,
					    batch->pieces + batch->count))) {
		for (unsigned i = 0; !rc && i < batch->count; i++)
			rc = write_alone(batch->vol, &batch->pieces[i], batch->kind);
	}
	return rc;
}

static bool has_slow_fences(const struct pmraid *vol)
{
	for_each_group (group, vol->geometry)
		if (group_members(group)->remote || group_members(group)->sync)
			return true;
	return false;
}

static __attribute__((noinline)) int write_in_rounds(struct pmraid *vol, struct cursor cursor,
						     enum write_kind kind)
{
	struct piece usual[2 * ROUND_PIECES];
	struct piece *large = NULL; /* too much for the stack; without it, rounds are as usual */
	struct batch batch;
	int rc = 0;

	if (!vol->geometry->groups->parities && unlikely(has_slow_fences(vol)))
		large = calloc(SLOW_ROUND_PIECES, 2 * sizeof(*large));
	batch.vol = vol;
	batch.cursor = cursor;
	batch.kind = kind;
	batch.most_pieces = large ? SLOW_ROUND_PIECES : ROUND_PIECES;
	batch.most_bytes = large ? SIZE_MAX : ROUND_BYTES;
	batch.pieces = large ? large : usual;
	batch.put_off = batch.pieces + batch.most_pieces;
	batch.put_off_count = 0;
	for (fill_round(&batch); batch.count; fill_round(&batch)) {
		rc = write_round(&batch);
		if (unlikely(rc))
			break;
	}
	if (unlikely(large))
		free(large);
	return rc;
}

int write_extents(struct pmraid *vol, const struct pmraid_iov *extents, size_t count,
		  enum write_kind kind)
{
	struct cursor cursor = { extents, extents + count, 0 };
	int rc = reserve_for_writes(vol);

	if (unlikely(rc))
		return rc;
	if (count == 1 && extents->len) {
		struct cursor after = cursor;
		struct piece piece;

		cut_piece(vol, &after, &piece);
		if (likely(piece.len == extents->len))
			return prefetch_and_write(vol, &piece, kind);
	}
	return write_in_rounds(vol, cursor, kind);
}
