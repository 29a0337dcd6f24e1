/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/mirror_round.h"

#include <stdlib.h>

#include "group/dirty.h"
#include "group/log.h"
#include "group/span.h"
#include "member/nbd/link.h"

static struct span span_of(const struct relay *relay)
{
	return (struct span){ relay->piece.offset, relay->piece.len };
}

static struct row_lock *lock_of(const struct relay *relay)
{
	return &relay->group->locks[cell_of(relay->piece.row)];
}

static bool needs_rewriting(const struct member *member)
{
	return member->link && !link_flushes_leftovers(member->link);
}

static bool mark_dirty(const struct relay relays[], const struct relay *end, struct batch *batch)
{
	bool stored = false;
	bool alive = true;

	for (const struct relay *relay = relays; relay < end; relay++)
		if (relay->roster->tracking)
			stored |= dirty_begin_mark(relay->group, relay->roster, span_of(relay),
						   batch, &alive);
	if (!stored)
		return true;
	/* The marks are durable before the members that are away fall behind. */
	batch_fence(batch, FENCE_DIRTY_MARK);
	for (const struct relay *relay = relays; alive && relay < end; relay++)
		if (relay->roster->tracking)
			alive &= dirty_end_mark(relay->group, relay->roster, span_of(relay));
	return alive;
}

/*
 * An intent says where a copy may differ from another, so it need only be on one of each pair. A
 * single remote member can go without, and save its round trip: if it survives alone there is
 * nothing for it to differ from, and a local member that comes back brings its own log. Recovery
 * does not read a joiner's log, though, so a remote holder cannot leave the intent to one.
 * Nor can a member go without if recovery must know which of its bytes to write again.
 */
static bool remote_needs_intents(const struct roster *roster)
{
	unsigned holders = count_bits(roster->live);
	unsigned remotes = 0;

	for (unsigned i = 0; i < roster->count; i++) {
		if (needs_rewriting(roster->all[i]))
			return true;
		remotes += roster->all[i]->link != NULL;
	}
	return remotes > 1 || (roster->local != roster->live && roster->count > holders);
}

static bool store_intent(const struct relay *relay, struct batch *batch)
{
	const struct roster *roster = relay->roster;
	bool everywhere = remote_needs_intents(roster);
	char header[RECORD_HEADER_BYTES];
	bool whole = true;

	log_encode_intent(relay->group, relay->piece.row, header);
	for (unsigned i = 0; i < roster->count; i++)
		if (everywhere || !roster->all[i]->link)
			whole &= member_try_store(
				roster->all[i],
				cell_offset(relay->group, cell_of(relay->piece.row)), header,
				sizeof(header), batch);
	return whole;
}

static bool log_intents(const struct relay relays[], const struct relay *end, struct batch *batch)
{
	bool stored = false;
	bool alive = true;

	for (const struct relay *relay = relays; relay < end; relay++) {
		struct row_lock *lock = lock_of(relay);

		if (lock->named_on == relay->roster && lock->named_row == relay->piece.row)
			continue;
		alive &= store_intent(relay, batch);
		lock->named_on = relay->roster;
		lock->named_row = relay->piece.row;
		stored = true;
	}
	if (!stored)
		return true;
	/* Of any two copies, one names the region before they can differ in it. */
	batch_fence(batch, FENCE_MIRROR_INTENT);
	for (const struct relay *relay = relays; relay < end; relay++)
		alive &= !roster_has_dead(relay->roster);
	for (const struct relay *relay = relays; !alive && relay < end; relay++)
		lock_of(relay)->named_on = NULL;
	return alive;
}

/* After a fault it finishes the write wherever that can land, so that those blocks agree. */
static bool store_locally(const struct group *group, struct member *member, struct span span,
			  const char *src, struct batch *batch)
{
	uint64_t end = span.offset + span.len;

	if (column_put(group, member, span, src, batch))
		return true;
	for (struct span part = span; part.offset < end; part.offset += part.len) {
		part.len = clip_to_unit(part.offset, end - part.offset, BLOCK_BYTES);
		while (is_usable(group, member, part) &&
		       !column_put(group, member, part, src + (part.offset - span.offset), batch))
			;
	}
	return false;
}

/* The remote copies go first, so that their servers work while the local ones are stored. */
static bool store_copies(const struct relay *relay, struct span span, const char *src,
			 struct batch *batch)
{
	const struct roster *roster = relay->roster;
	bool whole = true;

	for (unsigned i = 0; i < roster->count; i++) {
		struct witness *witness = &roster->all[i]->witnesses[cell_of(relay->piece.row)];

		if (!roster->all[i]->link)
			continue;
		if (witness->offset < span.offset + span.len &&
		    span.offset < witness->offset + witness->len)
			witness->len = 0;
		whole &= column_put(relay->group, roster->all[i], span, src, batch);
	}
	for (unsigned i = 0; i < roster->count; i++)
		if (!roster->all[i]->link)
			whole &= store_locally(relay->group, roster->all[i], span,
					       src ? src : zeros, batch);
	return whole;
}

/* Every copy is made from one snapshot, so they agree even if the caller's buffer changes. */
static bool store_piece(struct relay *relay, struct batch *batch)
{
	const struct kernel *kernel = relay->group->key.kernel;
	const struct piece *piece = &relay->piece;
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	char *large = piece->src && piece->len > sizeof(block) ? malloc(piece->len) : NULL;
	char *snapshot = !piece->src ? NULL : large ? large : block;
	struct span span = span_of(relay);
	bool whole = true;

	for (size_t done = 0; done < piece->len; done += span.len) {
		span.offset = piece->offset + done;
		if (snapshot == block && piece->len > sizeof(block))
			span.len = clip_to_unit(span.offset, piece->len - done, sizeof(block));
		if (snapshot)
			kernel->load(snapshot, piece->src + done, span.len);
		whole &= store_copies(relay, span, snapshot, batch);
	}
	relay->witness = (struct witness){ span.offset, min64(span.len, BLOCK_BYTES), 0 };
	relay->witness.hash = kernel->hash(snapshot ? snapshot : zeros, relay->witness.len, 0);
	free(large);
	return whole;
}

bool relay_write(struct relay relays[], unsigned count)
{
	struct relay *end = relays + count;
	struct batch batch;
	bool whole = true;

	batch_init(&batch);
	if (!mark_dirty(relays, end, &batch) || !log_intents(relays, end, &batch))
		return false;
	for (struct relay *relay = relays; relay < end; relay++)
		whole &= store_piece(relay, &batch);
	/* All copies are durable before the call returns, and before a cell names another row. */
	if (!batch_fence(&batch, FENCE_MIRROR_DATA) || !whole)
		return false;
	for (const struct relay *relay = relays; relay < end; relay++)
		for (unsigned i = 0; i < relay->roster->count; i++)
			if (relay->roster->all[i]->link)
				relay->roster->all[i]->witnesses[cell_of(relay->piece.row)] =
					relay->witness;
	return true;
}

static bool rewrite(struct member *member, uint64_t offset, size_t len, char *scratch,
		    struct batch *batch)
{
	return member_load(member, offset, scratch, len) &&
	       member_store(member, offset, scratch, len, batch);
}

void relay_rewrite(struct member *member, uint64_t offset, size_t len, struct batch *batch)
{
	char block[BLOCK_BYTES];
	char *whole;
	bool done;

	if (!needs_rewriting(member))
		return;
	whole = malloc(len);
	done = whole && rewrite(member, offset, len, whole, batch);
	free(whole);
	/* A block that the server cannot read is not believed, so it need not be durable. */
	for (uint64_t at = offset, part; !done && at < offset + len; at += part) {
		part = clip_to_unit(at, offset + len - at, sizeof(block));
		(void)rewrite(member, at, part, block, batch);
	}
}

void relay_rewrite_cells(const struct group *group)
{
	const struct roster *roster = group_roster(group);
	struct batch batch;

	batch_init(&batch);
	for (unsigned i = 0; i < count_bits(roster->live); i++)
		for (unsigned cell = 0; cell < LOG_CELLS; cell++)
			relay_rewrite(roster->all[i], cell_offset(group, cell), RECORD_HEADER_BYTES,
				      &batch);
	/* A record that the last writer had retired cannot come back at a power cut. */
	if (batch.count)
		batch_fence(&batch, FENCE_RECOVERY_MENDED);
}
