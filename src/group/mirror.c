/* SPDX-License-Identifier: BSD-3-Clause */
/* A group whose members all hold the same bytes. */
#include "group/log.h"
#include "group/mirror_round.h"
#include "group/span.h"

struct mirror_write {
	struct group *group;
	const struct member_set *set;
	const struct piece *piece;
	struct row_lock *lock;
	struct span span; /* what to store next */
	bool careful;	  /* leave out the copies that are bad there */
	struct pending pending;
};

static bool cell_names_row(const struct mirror_write *write)
{
	return write->lock->intent_set == write->set &&
	       write->lock->intent_row == write->piece->row;
}

static void log_intent(struct mirror_write *write)
{
	const struct group *group = write->group;
	const struct member_set *set = write->set;
	uint64_t row = write->piece->row;
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	write->lock->intent_set = NULL;
	log_encode_intent(group, row, header);
	for (unsigned i = 0; i < set->count; i++)
		log_header(group, set->all[i], cell_of(row), header, &write->pending);
	/* Every copy names the region before any two can differ in it. */
	if (pending_fence(&write->pending, FENCE_MIRROR_INTENT)) {
		write->lock->intent_set = set;
		write->lock->intent_row = row;
	}
}

static void store_copies(void *arg)
{
	struct mirror_write *write = arg;
	const struct group *group = write->group;
	const struct member_set *set = write->set;
	const struct piece *piece = write->piece;
	struct span span = write->span;
	char *media[2 * MAX_SLOTS];
	unsigned count = 0;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (unlikely(write->careful) && !is_usable(group, member, span))
			continue;
		media[count++] = data_at(group, member, span.offset);
		pending_add(&write->pending, member, group->data_offset + span.offset, span.len);
	}
	if (count)
		group->key.kernel->mirror(media, count,
					  piece->src ? piece->src + (span.offset - piece->offset)
						     : zeros,
					  span.len, set->flush);
}

static void log_and_store(void *arg)
{
	struct mirror_write *write = arg;

	if (!cell_names_row(write))
		log_intent(write);
	if (likely(cell_names_row(write)))
		store_copies(write);
}

/* After a fault: finishes the write wherever it can land, so that those copies agree. */
static void store_by_block(struct mirror_write *write)
{
	uint64_t end = write->piece->offset + write->piece->len;

	write->careful = true;
	while (write->span.offset < end) {
		write->span.len =
			clip_to_unit(write->span.offset, end - write->span.offset, BLOCK_BYTES);
		if (media_run(write->set->all, write->set->count, store_copies, write))
			write->span.offset += write->span.len;
	}
}

static bool mirror_write(struct group *group, const struct member_set *set,
			 const struct piece *piece)
{
	struct mirror_write write;
	bool whole;

	if (unlikely(set->remote))
		return mirror_write_round(
			&(struct round_piece){ .group = group, .set = set, .piece = *piece }, 1);
	write.group = group;
	write.set = set;
	write.piece = piece;
	write.lock = &group->locks[cell_of(piece->row)];
	write.span = (struct span){ piece->offset, piece->len };
	write.careful = false;
	pending_init(&write.pending);

	whole = media_run(set->all, set->count, log_and_store, &write);
	if (unlikely(!cell_names_row(&write)))
		return false;
	if (unlikely(!whole))
		store_by_block(&write);
	/* All copies are durable before the call returns, and before the cell names another row. */
	return pending_fence(&write.pending, FENCE_MIRROR_DATA) && whole;
}

/* One line of each page is enough to walk the page tables. */
static void mirror_prefetch(const struct group *group, const struct member_set *set,
			    const struct piece *piece)
{
	if (unlikely(set->remote))
		return;
	for (unsigned i = 0; i < set->count; i++) {
		const struct member *member = set->all[i];

		__builtin_prefetch(member->base + cell_offset(group, cell_of(piece->row)) + 2048);
		__builtin_prefetch(data_at(group, member, piece->offset + piece->len - 1));
	}
	if (piece->src)
		prefetch_start(piece->src, piece->len);
}

static bool mirror_compute(const struct group *group, const struct member_set *set, uint64_t usable,
			   unsigned position, struct span span, char *out)
{
	(void)position;
	if (usable)
		span_load(group, set->holder[lowest_bit(usable)], span, out);
	return usable;
}

/* Up to a block of a copy: where it lies, or fetched into `scratch`. */
static const char *bytes_of(const struct group *group, struct member *member, struct span span,
			    char *scratch)
{
	if (likely(member->base))
		return data_at(group, member, span.offset);
	span_load(group, member, span, scratch);
	return scratch;
}

static uint64_t agreeing_with(const struct group *group, const struct member_set *set,
			      uint64_t usable, unsigned reference, struct span span)
{
	char scratch[2][BLOCK_BYTES];
	const char *bytes = bytes_of(group, set->holder[reference], span, scratch[0]);
	uint64_t agreeing = bit(reference);
	unsigned position;

	for_each_bit (position, usable & ~agreeing)
		if (!memcmp(bytes, bytes_of(group, set->holder[position], span, scratch[1]),
			    span.len))
			agreeing |= bit(position);
	return agreeing;
}

static uint64_t mirror_find_mismatch(const struct group *group, const struct member_set *set,
				     uint64_t usable, struct span span, bool *proved)
{
	unsigned reference;

	for_each_bit (reference, usable) {
		uint64_t agreeing = agreeing_with(group, set, usable, reference, span);

		*proved = 2 * count_bits(agreeing) > count_bits(usable);
		if (*proved)
			return usable & ~agreeing;
	}
	return usable & ~agreeing_with(group, set, usable, lowest_bit(usable), span);
}

static void replay_block(void *arg)
{
	const struct replaying *replaying = arg;
	const struct group *group = replaying->recovery->group;
	const struct member_set *set = replaying->recovery->set;
	_Alignas(LINE_BYTES) char first[BLOCK_BYTES];
	_Alignas(LINE_BYTES) char other[BLOCK_BYTES];
	uint64_t sources = replaying->usable;
	unsigned position;
	bool proved;

	/* Any copy would do for the write that was in flight, but one may be wrong beside it. */
	if (count_bits(sources) > 2)
		sources &= ~mirror_find_mismatch(group, set, sources, replaying->span, &proved);
	if (!mirror_compute(group, set, sources, 0, replaying->span, first))
		return;
	replay_keep(replaying, lowest_bit(sources));
	for_each_bit (position, replaying->usable & ~bit(lowest_bit(sources))) {
		mirror_compute(group, set, bit(position), position, replaying->span, other);
		if (memcmp(first, other, replaying->span.len) != 0)
			replay_store(replaying, position, first);
		else
			replay_keep(replaying, position);
	}
}

static void mirror_replay(struct recovery *recovery, unsigned position, const struct record *record)
{
	const struct member_set *set = recovery->set;
	struct span span = { record->offset, record->len };

	for_each_bit (position, set->live)
		member_rewrite_unflushed(set->holder[position],
					 recovery->group->data_offset + span.offset, span.len,
					 &recovery->pending);
	if (!set->slow || !span_agrees(recovery->group, set, span)) {
		log_replay_blocks(recovery, record, replay_block);
		return;
	}
	for_each_bit (position, set->live)
		member_flush(set->holder[position], recovery->group->data_offset + span.offset,
			     span.len, &recovery->pending);
}

const struct group_ops mirror_ops = {
	.prefetch = mirror_prefetch,
	.write = mirror_write,
	.compute = mirror_compute,
	.find_mismatch = mirror_find_mismatch,
	.replay = mirror_replay,
};
