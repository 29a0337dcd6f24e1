/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/mirror_round.h"

#include <stdlib.h>

#include "group/dirty.h"
#include "group/log.h"
#include "group/span.h"

static struct span span_of(const struct round_piece *round_piece)
{
	return (struct span){ round_piece->piece.offset, round_piece->piece.len };
}

static struct row_lock *lock_of(const struct round_piece *round_piece)
{
	return &round_piece->group->locks[cell_of(round_piece->piece.row)];
}

static bool mark_dirty(const struct round_piece pieces[], const struct round_piece *end,
		       struct pending *pending)
{
	bool stored = false;
	bool alive = true;

	for (const struct round_piece *round_piece = pieces; round_piece < end; round_piece++)
		if (round_piece->set->tracking)
			stored |= dirty_begin_mark(round_piece->group, round_piece->set,
						   span_of(round_piece), pending, &alive);
	if (!stored)
		return true;
	/* The marks are durable before the members that are away fall behind. */
	pending_fence(pending, FENCE_DIRTY_MARK);
	for (const struct round_piece *round_piece = pieces; alive && round_piece < end;
	     round_piece++)
		if (round_piece->set->tracking)
			alive &= dirty_end_mark(round_piece->group, round_piece->set,
						span_of(round_piece));
	return alive;
}

/*
 * An intent says where a copy may differ from another, so it need only be on one of each pair. A
 * single remote member can go without, and save its round trip: if it survives alone there is
 * nothing for it to differ from, and a local member that comes back brings its own log. Recovery
 * does not read a joiner's log, though, so a remote holder cannot leave the intent to one.
 * Nor can a member go without if recovery must know which of its bytes to write again.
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

static bool store_intent(const struct round_piece *round_piece, struct pending *pending)
{
	const struct member_set *set = round_piece->set;
	bool everywhere = remote_needs_intents(set);
	char header[RECORD_HEADER_BYTES];
	bool whole = true;

	log_encode_intent(round_piece->group, round_piece->piece.row, header);
	for (unsigned i = 0; i < set->count; i++)
		if (everywhere || set->all[i]->base)
			whole &= member_try_store(
				set->all[i],
				cell_offset(round_piece->group, cell_of(round_piece->piece.row)),
				header, sizeof(header), pending);
	return whole;
}

static bool log_intents(const struct round_piece pieces[], const struct round_piece *end,
			struct pending *pending)
{
	bool stored = false;
	bool alive = true;

	for (const struct round_piece *round_piece = pieces; round_piece < end; round_piece++) {
		struct row_lock *lock = lock_of(round_piece);

		if (lock->intent_set == round_piece->set &&
		    lock->intent_row == round_piece->piece.row)
			continue;
		alive &= store_intent(round_piece, pending);
		lock->intent_set = round_piece->set;
		lock->intent_row = round_piece->piece.row;
		stored = true;
	}
	if (!stored)
		return true;
	/* Of any two copies, one names the region before they can differ in it. */
	pending_fence(pending, FENCE_MIRROR_INTENT);
	for (const struct round_piece *round_piece = pieces; round_piece < end; round_piece++)
		alive &= !member_set_has_dead(round_piece->set);
	for (const struct round_piece *round_piece = pieces; !alive && round_piece < end;
	     round_piece++)
		lock_of(round_piece)->intent_set = NULL;
	return alive;
}

/* After a fault it finishes the write wherever that can land, so that those blocks agree. */
static bool store_locally(const struct group *group, struct member *member, struct span span,
			  const char *src, struct pending *pending)
{
	uint64_t end = span.offset + span.len;

	if (span_put(group, member, span, src, pending))
		return true;
	for (struct span part = span; part.offset < end; part.offset += part.len) {
		part.len = clip_to_unit(part.offset, end - part.offset, BLOCK_BYTES);
		while (is_usable(group, member, part) &&
		       !span_put(group, member, part, src + (part.offset - span.offset), pending))
			;
	}
	return false;
}

/* The remote copies go first, so that their servers work while the local ones are stored. */
static bool store_copies(const struct round_piece *round_piece, struct span span, const char *src,
			 struct pending *pending)
{
	const struct member_set *set = round_piece->set;
	bool whole = true;

	for (unsigned i = 0; i < set->count; i++) {
		struct acked_write *acked_write =
			&set->all[i]->acked_writes[cell_of(round_piece->piece.row)];

		if (set->all[i]->base)
			continue;
		if (acked_write->offset < span.offset + span.len &&
		    span.offset < acked_write->offset + acked_write->len)
			acked_write->len = 0;
		whole &= span_put(round_piece->group, set->all[i], span, src, pending);
	}
	for (unsigned i = 0; i < set->count; i++)
		if (set->all[i]->base)
			whole &= store_locally(round_piece->group, set->all[i], span,
					       src ? src : zeros, pending);
	return whole;
}

/* Every copy is made from one snapshot, so they agree even if the caller's buffer changes. */
static bool store_piece(struct round_piece *round_piece, struct pending *pending)
{
	const struct kernel *kernel = round_piece->group->key.kernel;
	const struct piece *piece = &round_piece->piece;
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	char *large = piece->src && piece->len > sizeof(block) ? malloc(piece->len) : NULL;
	char *snapshot = !piece->src ? NULL : large ? large : block;
	struct span span = span_of(round_piece);
	bool whole = true;

	for (size_t done = 0; done < piece->len; done += span.len) {
		span.offset = piece->offset + done;
		if (snapshot == block && piece->len > sizeof(block))
			span.len = clip_to_unit(span.offset, piece->len - done, sizeof(block));
		if (snapshot)
			kernel->load(snapshot, piece->src + done, span.len);
		whole &= store_copies(round_piece, span, snapshot, pending);
	}
	round_piece->acked_write =
		(struct acked_write){ span.offset, min64(span.len, BLOCK_BYTES), 0 };
	round_piece->acked_write.hash =
		kernel->hash(snapshot ? snapshot : zeros, round_piece->acked_write.len, 0);
	free(large);
	return whole;
}

bool mirror_write_round(struct round_piece pieces[], unsigned count)
{
	struct round_piece *end = pieces + count;
	struct pending pending;
	bool whole = true;

	pending_init(&pending);
	if (!mark_dirty(pieces, end, &pending) || !log_intents(pieces, end, &pending))
		return false;
	for (struct round_piece *round_piece = pieces; round_piece < end; round_piece++)
		whole &= store_piece(round_piece, &pending);
	/* All copies are durable before the call returns, and before a cell names another row. */
	if (!pending_fence(&pending, FENCE_MIRROR_DATA) || !whole)
		return false;
	for (const struct round_piece *round_piece = pieces; round_piece < end; round_piece++)
		for (unsigned i = 0; i < round_piece->set->count; i++)
			if (!round_piece->set->all[i]->base)
				round_piece->set->all[i]
					->acked_writes[cell_of(round_piece->piece.row)] =
					round_piece->acked_write;
	return true;
}

static bool rewrite(struct member *member, uint64_t offset, size_t len, char *scratch,
		    struct pending *pending)
{
	return member_load(member, offset, scratch, len) &&
	       member_store(member, offset, scratch, len, pending);
}

void member_rewrite_unflushed(struct member *member, uint64_t offset, size_t len,
			      struct pending *pending)
{
	char block[BLOCK_BYTES];
	char *whole;
	bool done;

	if (!(member->caps & MEMBER_PARTIAL_FLUSH))
		return;
	whole = malloc(len);
	done = whole && rewrite(member, offset, len, whole, pending);
	free(whole);
	/* A block that the server cannot read is not believed, so it need not be durable. */
	for (uint64_t at = offset, part; !done && at < offset + len; at += part) {
		part = clip_to_unit(at, offset + len - at, sizeof(block));
		(void)rewrite(member, at, part, block, pending);
	}
}

void log_rewrite_unflushed(const struct group *group)
{
	const struct member_set *set = group_members(group);
	struct pending pending;

	pending_init(&pending);
	for (unsigned i = 0; i < count_bits(set->live); i++)
		for (unsigned cell = 0; cell < LOG_CELLS; cell++)
			member_rewrite_unflushed(set->all[i], cell_offset(group, cell),
						 RECORD_HEADER_BYTES, &pending);
	/* A record that the last writer had retired cannot come back at a power cut. */
	if (pending.count)
		pending_fence(&pending, FENCE_RECOVERY_REPLAYED);
}
