/* SPDX-License-Identifier: BSD-3-Clause */
/* The write path of mirrors with remote members: mirror_protocol.h's steps for many pieces. */
#include "group/mirror_round.h"

#include <stdlib.h>

#include "group/copies.h"
#include "group/dirty.h"
#include "group/log.h"
#include "group/mirror_protocol.h"
#include "group/span.h"

struct round {
	struct round_piece *pieces, *end;
	bool whole; /* every store so far has reached its member */
	struct pending pending;
};

static struct span span_of(const struct round_piece *each)
{
	return (struct span){ each->piece.offset, each->piece.len };
}

static struct row_lock *lock_of(const struct round_piece *each)
{
	return &each->group->locks[cell_of(each->piece.row)];
}

/* dirty_mark() for every piece that needs it, with one fence. */
static bool mark_dirty(struct round *round)
{
	bool stored = false;
	bool marked = true;

	for (const struct round_piece *each = round->pieces; each < round->end; each++)
		if (each->set->tracking)
			stored |= dirty_begin_mark(each->group, each->set, span_of(each),
						   &round->pending, &marked);
	if (!stored)
		return true;
	/* The marks are durable before the members that are away fall behind. */
	pending_fence(&round->pending, FENCE_DIRTY_MARK);
	for (const struct round_piece *each = round->pieces; marked && each < round->end; each++)
		if (each->set->tracking)
			marked &= dirty_end_mark(each->group, each->set, span_of(each));
	return marked;
}

/*
 * An intent says where two copies may differ, so it need only be on one of each pair. A single
 * remote member can therefore go without, which saves a round trip: if it survives alone it has
 * nothing to differ from, and a local member that is re-added brings its own log.
 *
 * There are two exceptions. Recovery does not read a joiner's log, so a remote holder cannot leave
 * the intent to a joiner. And on a MEMBER_PARTIAL_FLUSH member, recovery must know which bytes to
 * write again.
 */
static bool remote_needs_intents(const struct member_set *set)
{
	unsigned holders = count_bits(set->live);
	unsigned remotes = 0;

	for (unsigned i = 0; i < set->count; i++) {
		if (set->all[i]->caps & MEMBER_PARTIAL_FLUSH)
			return true;
		remotes += !set->all[i]->base;
	}
	return remotes > 1 || (set->local != set->live && set->count > holders);
}

static bool store_intent(const struct round_piece *each, struct pending *pending)
{
	const struct member_set *set = each->set;
	uint64_t offset = cell_offset(each->group, cell_of(each->piece.row));
	bool everywhere = remote_needs_intents(set);
	char header[RECORD_HEADER_BYTES];
	bool whole = true;

	log_encode_intent(each->group, each->piece.row, header);
	for (unsigned i = 0; i < set->count; i++)
		if (everywhere || set->all[i]->base)
			whole &= member_try_store(set->all[i], offset, header, sizeof(header),
						  pending);
	return whole;
}

static bool log_intents(void *arg)
{
	struct round *round = arg;
	bool stored = false;

	for (const struct round_piece *each = round->pieces; each < round->end; each++) {
		if (has_intent(lock_of(each), each->set, each->piece.row))
			continue;
		round->whole &= store_intent(each, &round->pending);
		/* Noted before the fence, so that other pieces in the row do not log it again. */
		note_intent(lock_of(each), each->set, each->piece.row);
		stored = true;
	}
	return stored;
}

/* The fence says nothing of a member that got no intent, so every member is asked instead. */
static bool confirm_intents(void *arg, bool durable)
{
	struct round *round = arg;

	(void)durable;
	for (const struct round_piece *each = round->pieces; each < round->end; each++)
		round->whole &= !member_set_has_dead(each->set);
	for (const struct round_piece *each = round->pieces; !round->whole && each < round->end;
	     each++)
		lock_of(each)->intent_set = NULL;
	return round->whole;
}

static void forget_if_overwritten(struct acked_write *acked, struct span span)
{
	if (acked->offset < span.offset + span.len && span.offset < acked->offset + acked->len)
		acked->len = 0;
}

/* The remote copies go first, so that their servers work while the local ones are stored. */
static bool store_copies(const struct round_piece *each, struct span span, const char *src,
			 struct pending *pending)
{
	const struct member_set *set = each->set;
	bool whole = true;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (member->base)
			continue;
		forget_if_overwritten(&member->acked_writes[cell_of(each->piece.row)], span);
		whole &= span_store(each->group, member, span, src, pending);
	}
	src = src ? src : zeros;
	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (!member->base || span_put(each->group, member, span, src, pending))
			continue;
		copies_store_by_block(each->group, (struct copies){ &member, 1, member->flush },
				      span, src, pending);
		whole = false;
	}
	return whole;
}

/*
 * Every copy is made from one snapshot, so they agree even if the caller's buffer changes. If there
 * is no memory for a snapshot of the whole piece, it is stored a block at a time.
 */
static bool store_piece(struct round_piece *each, struct pending *pending)
{
	const struct kernel *kernel = each->group->key.kernel;
	const struct piece *piece = &each->piece;
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	char *large = piece->src && piece->len > sizeof(block) ? malloc(piece->len) : NULL;
	char *snapshot = !piece->src ? NULL : large ? large : block;
	struct span span = span_of(each);
	bool whole = true;

	for (size_t done = 0; done < piece->len; done += span.len) {
		span.offset = piece->offset + done;
		if (snapshot == block && piece->len > sizeof(block))
			span.len = clip_to_unit(span.offset, piece->len - done, sizeof(block));
		if (snapshot)
			kernel->load(snapshot, piece->src + done, span.len);
		whole &= store_copies(each, span, snapshot, pending);
	}
	each->acked_write = (struct acked_write){ span.offset, min64(span.len, BLOCK_BYTES), 0 };
	each->acked_write.hash =
		kernel->hash(snapshot ? snapshot : zeros, each->acked_write.len, 0);
	free(large);
	return whole;
}

static void store_pieces(void *arg)
{
	struct round *round = arg;

	for (struct round_piece *each = round->pieces; each < round->end; each++)
		round->whole &= store_piece(each, &round->pending);
}

/* Remembers what each remote member has acknowledged, for catch_up_kept_writes(). */
static void note_acked_writes(const struct round *round)
{
	for (const struct round_piece *each = round->pieces; each < round->end; each++)
		for (unsigned i = 0; i < each->set->count; i++)
			if (!each->set->all[i]->base)
				each->set->all[i]->acked_writes[cell_of(each->piece.row)] =
					each->acked_write;
}

bool mirror_write_round(struct round_piece pieces[], unsigned count)
{
	struct mirror_steps steps = { log_intents, confirm_intents, store_pieces };
	struct round round;

	round.pieces = pieces;
	round.end = pieces + count;
	round.whole = true;
	pending_init(&round.pending);
	if (!mark_dirty(&round) || !mirror_log_and_store(steps, &round, &round.pending) ||
	    !round.whole)
		return false;
	note_acked_writes(&round);
	return true;
}
