/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making the copies of a mirror agree with the primary, where a map record stands.
 *
 * Nothing is logged: the record already says that the copies may differ, so a round is its stores
 * and one fence. For the same reason a round that meets a fault is simply given up and made again.
 * The rows' locks are held until the fence. Otherwise, of two threads that carry one line, the one
 * with the older bytes could store last.
 */
#include <stdlib.h>

#include "group/mirror.h"

/* A part of a piece, rounded out to cache lines, which a flush makes durable whole. */
static inline struct piece lines_around(const struct piece *piece, struct span span)
{
	struct piece lines = *piece;

	lines.offset = round_down(span.offset, LINE_BYTES);
	lines.len = round_up(span_end(span), LINE_BYTES) - lines.offset;
	return lines;
}

static inline struct span whole(const struct piece *piece)
{
	return (struct span){ piece->offset, piece->len };
}

/* Equal bytes are flushed, since a killed process may have left them not durable. */
static void store_differences(const struct group *group, struct member *member, struct span span,
			      const char *bytes, struct pending *pending)
{
	for (struct span block = span; block.offset < span_end(span); block.offset += block.len) {
		const char *src = bytes + (block.offset - span.offset);

		block.len = clip_to_unit(block.offset, span_end(span) - block.offset, BLOCK_BYTES);
		if (memcmp(data_at(group, member, block.offset), src, block.len) != 0)
			span_store_mapped(group, member, block, src, pending);
		else
			span_flush(group, member, block, pending);
	}
}

static inline void give_to_others(struct round *round, struct piece *lines,
				  const struct member *primary, struct span span, const char *bytes)
{
	const struct group *group = lines->group;
	const struct member_set *set = lines->set;

	if (unlikely(set->remote))
		remote_store(lines, span, bytes, &round->pending);
	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (member == primary || unlikely(!member->base))
			continue;
		if (unlikely(round->kind == WRITE_RESYNC)) {
			store_differences(group, member, span, bytes, &round->pending);
			continue;
		}
		group->key.kernel->stream(data_at(group, member, span.offset), bytes, span.len,
					  member->flush);
		pending_add(&round->pending, member, group->data_offset + span.offset, span.len);
	}
}

/*
 * Carries whole lines from the primary to the other members, and flushes them on the primary. They
 * go by way of a snapshot, so that the tripwire has vouched for them before a good copy changes.
 * That is `round->state`, which has room for a row, or else a block at a time.
 */
static inline void carry(struct round *round, struct piece *lines)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	char *snapshot = round->state ? round->state : block;
	const struct group *group = lines->group;

	for (uint64_t at = lines->offset, end = at + lines->len; at < end;) {
		struct spot spot = copy_spot(group, lines->set, 0, at);
		struct member *primary = lines->set->holder[spot.position];

		spot.span.len = min64(spot.span.len, end - at);
		if (likely(!round->state))
			spot.span.len = clip_to_unit(at, spot.span.len, BLOCK_BYTES);
		span_load(group, primary, spot.span, snapshot);
		give_to_others(round, lines, primary, spot.span, snapshot);
		span_flush(group, primary, spot.span, &round->pending);
		at += spot.span.len;
	}
}

static inline void carry_piece(struct round *round, struct piece *piece)
{
	struct piece lines = lines_around(piece, whole(piece));

	carry(round, &lines);
	piece->note = lines.note;
}

/* Does to a part of a piece what the program would: a copy into the map, and a persist. */
static void store_through_primary(struct round *round, struct piece *piece, struct span span)
{
	struct piece lines = lines_around(piece, span);

	if (!span.len)
		return;
	for (uint64_t at = span.offset; at < span_end(span);) {
		struct spot spot = copy_spot(piece->group, piece->set, 0, at);

		spot.span.len = min64(spot.span.len, span_end(span) - at);
		span_store(piece->group, piece->set->holder[spot.position], spot.span,
			   piece->src + (at - piece->offset), &round->pending);
		at += spot.span.len;
	}
	carry(round, &lines);
	piece->note = lines.note;
}

/* A line that the piece covers only in part may have the program's own stores in the rest. */
static __attribute__((noinline)) void copy_ragged(struct round *round, struct piece *piece)
{
	uint64_t end = piece->offset + piece->len;
	uint64_t first = round_up(piece->offset, LINE_BYTES);
	uint64_t past = round_down(end, LINE_BYTES);

	if (piece->set->remote || first >= past) {
		store_through_primary(round, piece, whole(piece));
		return;
	}
	store_through_primary(round, piece, (struct span){ piece->offset, first - piece->offset });
	store_copies(round, piece, (struct span){ first, past - first },
		     piece->src + (first - piece->offset), false);
	store_through_primary(round, piece, (struct span){ past, end - past });
}

static inline void copy_piece(struct round *round, struct piece *piece)
{
	if (unlikely((piece->offset | piece->len) % LINE_BYTES || piece->set->remote))
		copy_ragged(round, piece);
	else
		store_copies(round, piece, whole(piece), piece->src, false);
}

/* The pieces are durable on every copy before the call returns, and before the locks are dropped.
 */
static void copy_guarded(void *round)
{
	log_and_store(round, (struct protocol){ NULL, NULL, copy_piece, FENCE_MAP_COPIED });
}

/* Likewise. */
static void persist_guarded(void *round)
{
	log_and_store(round, (struct protocol){ NULL, NULL, carry_piece, FENCE_MAP_CARRIED });
}

/* The copies are durably equal before an epoch drops their record. */
static void resync_guarded(void *round)
{
	log_and_store(round, (struct protocol){ NULL, NULL, carry_piece, FENCE_RESYNCED });
}

static __attribute__((noinline)) bool write_with_remote(struct round *round, void (*work)(void *))
{
	bool done;

	round->state = malloc(bit(round->pieces->group->row_shift));
	done = round_run(round, work);
	free(round->state);
	for (const struct piece *piece = round->pieces; done && piece < round->end; piece++) {
		struct piece lines = lines_around(piece, whole(piece));

		remote_note_acked(&lines);
	}
	return done;
}

bool mirror_write_mapped(struct round *round)
{
	void (*work)(void *) = round->kind == WRITE_COPY      ? copy_guarded
			       : round->kind == WRITE_PERSIST ? persist_guarded
							      : resync_guarded;
	bool remote = false;

	for_each_piece (piece, round)
		remote |= piece->set->remote;
	round->state = NULL;
	return unlikely(remote) ? write_with_remote(round, work) : round_run(round, work);
}
