/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of a mirror: its `log` and `store` for round.h.
 *
 * The record is a write-intent, which names the row. After a crash, mirror_replay.c makes the
 * copies of each row that has an intent equal. The intent stays in the cell, so the next write to
 * the same row has nothing to log.
 *
 * Every local copy gets the intent. Waiting for it on only one of two saves a few percent at best,
 * and recovery would then depend on that one copy's log. Storing it with CLWB is no faster either.
 */
#include <stdlib.h>

#include "group/log.h"
#include "group/mirror.h"
#include "group/span.h"

static struct row_lock *lock_of(const struct piece *piece)
{
	return &piece->group->locks[cell_of(piece->row)];
}

static inline enum fence_site log_intent(struct round *round, struct piece *piece)
{
	const struct member_set *set = piece->set;
	struct row_lock *lock = lock_of(piece);
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	if (lock->intent_set == set && lock->intent_row == piece->row)
		return NO_FENCE;
	log_encode_intent(piece->group, piece->row, header);
	mirror_log(piece, header, &round->pending);
	/* Noted before the fence, so that other pieces in the row do not log it again. */
	lock->intent_set = set;
	lock->intent_row = piece->row;
	return FENCE_MIRROR_INTENT;
}

static inline bool confirm_intents(struct round *round)
{
	/* The fence says nothing of a remote member that got no intent, so it is asked instead. */
	for_each_piece (piece, round)
		if (unlikely(piece->set->remote) && member_set_has_dead(piece->set))
			return false;
	return true;
}

/*
 * For a piece that is gathered, that follows a fault, or that has remote copies. Those go first, so
 * that their servers work while the local ones are stored. They and the local ones are made from
 * one snapshot, so they agree even if the caller's buffer changes. It is of the whole piece, in
 * `round->state`, or of a block at a time if there was no memory for that.
 */
static __attribute__((noinline)) void store_by_block(struct round *round, struct piece *piece)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	bool remote = piece->set->remote;
	bool has_bytes = piece->src || piece->extents;
	char *snapshot = piece->len <= sizeof(block) ? block : round->state;
	bool sent = remote && (snapshot || !has_bytes);
	struct span span = { piece->offset, piece->len };

	if (sent && has_bytes)
		piece_copy(piece, 0, piece->len, snapshot);
	if (sent)
		remote_store(piece, span, has_bytes ? snapshot : NULL, &round->pending);
	for (size_t at = 0; at < piece->len; at += span.len) {
		const char *src = block;

		span.offset = piece->offset + at;
		span.len = clip_to_unit(span.offset, piece->len - at, BLOCK_BYTES);
		if (!remote || !has_bytes) {
			src = piece_bytes(piece, at, span.len, block);
		} else if (sent) {
			src = snapshot + at;
		} else {
			piece_copy(piece, at, span.len, block);
			remote_store(piece, span, block, &round->pending);
		}
		store_copies(round, piece, span, src, true);
	}
}

static inline void store_piece(struct round *round, struct piece *piece)
{
	if (unlikely(piece->extents || round->faulted || piece->set->remote))
		store_by_block(round, piece);
	else
		store_copies(round, piece, (struct span){ piece->offset, piece->len },
			     piece->src ? piece->src : zeros, false);
}

static void write_guarded(void *round)
{
	log_and_store(round, (struct protocol){ log_intent, confirm_intents, store_piece,
						FENCE_MIRROR_DATA });
}

static __attribute__((noinline)) bool write_with_remote(struct round *round)
{
	size_t longest = 0;
	bool whole;

	for_each_piece (piece, round)
		longest = max64(longest, piece->src || piece->extents ? piece->len : 0);
	round->state = longest > BLOCK_BYTES ? malloc(longest) : NULL;
	whole = round_run(round, write_guarded);
	free(round->state);
	for (const struct piece *piece = round->pieces; whole && piece < round->end; piece++)
		remote_note_acked(piece);
	return whole;
}

bool mirror_write(struct round *round)
{
	bool remote = false;

	for_each_piece (piece, round)
		remote |= piece->set->remote;
	round->state = NULL;
	if (unlikely(remote) ? write_with_remote(round) : round_run(round, write_guarded))
		return true;
	/* Some member may lack an intent that was noted. */
	for_each_piece (piece, round)
		lock_of(piece)->intent_set = NULL;
	return false;
}

static inline void prefetch_alone(const struct piece *piece)
{
	const struct group *group = piece->group;
	const struct member_set *set = piece->set;

	for (unsigned i = 0; !set->remote && i < set->count; i++)
		prefetch_line(same_page(data_at(group, set->all[i], piece->offset)));
	if (piece->src)
		prefetch_start(piece->src, piece->len);
}

/* Has the CPU walk the page tables for the pages that will be stored to. */
void mirror_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	if (end == pieces + 1) {
		prefetch_alone(pieces);
		return;
	}
	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++)
		for (unsigned i = 0; !piece->set->remote && i < piece->set->count; i++)
			burst_add(&burst, same_page(data_at(piece->group, piece->set->all[i],
							    piece->offset)));
	burst_fire(&burst);
}
