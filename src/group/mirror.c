/* SPDX-License-Identifier: BSD-3-Clause */
/* A group whose members all hold the same bytes. */
#include "group/log.h"
#include "group/mirror_round.h"
#include "group/span.h"

struct mirror_write {
	struct group *group;
	const struct roster *roster;
	const struct piece *piece;
	struct row_lock *lock;
	struct span span; /* what to store next */
	bool careful;	  /* leave out the copies that are bad there */
	struct batch batch;
};

static bool cell_names_row(const struct mirror_write *write)
{
	return write->lock->named_on == write->roster &&
	       write->lock->named_row == write->piece->row;
}

static void log_intent(struct mirror_write *write)
{
	const struct group *group = write->group;
	const struct roster *roster = write->roster;
	uint64_t row = write->piece->row;
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	write->lock->named_on = NULL;
	log_encode_intent(group, row, header);
	for (unsigned i = 0; i < roster->count; i++)
		log_header(group, roster->all[i], cell_of(row), header, &write->batch);
	/* Every copy names the region before any two can differ in it. */
	if (batch_fence(&write->batch, FENCE_MIRROR_INTENT)) {
		write->lock->named_on = roster;
		write->lock->named_row = row;
	}
}

static void store_copies(void *arg)
{
	struct mirror_write *write = arg;
	const struct group *group = write->group;
	const struct roster *roster = write->roster;
	const struct piece *piece = write->piece;
	struct span span = write->span;
	char *media[2 * MAX_SLOTS];
	unsigned count = 0;

	for (unsigned i = 0; i < roster->count; i++) {
		struct member *member = roster->all[i];

		if (unlikely(write->careful) && !is_usable(group, member, span))
			continue;
		media[count++] = data_at(group, member, span.offset);
		batch_add(&write->batch, member, group->data_offset + span.offset, span.len);
	}
	if (count)
		group->key.kernel->mirror(media, count,
					  piece->src ? piece->src + (span.offset - piece->offset)
						     : zeros,
					  span.len, roster->flush);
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
		if (media_run(write->roster->all, write->roster->count, store_copies, write))
			write->span.offset += write->span.len;
	}
}

static bool mirror_write(struct group *group, const struct roster *roster,
			 const struct piece *piece)
{
	struct mirror_write write;
	bool whole;

	if (unlikely(roster->remote))
		return relay_write(
			&(struct relay){ .group = group, .roster = roster, .piece = *piece }, 1);
	write.group = group;
	write.roster = roster;
	write.piece = piece;
	write.lock = &group->locks[cell_of(piece->row)];
	write.span = (struct span){ piece->offset, piece->len };
	write.careful = false;
	batch_init(&write.batch);

	whole = media_run(roster->all, roster->count, log_and_store, &write);
	if (unlikely(!cell_names_row(&write)))
		return false;
	if (unlikely(!whole))
		store_by_block(&write);
	/* All copies are durable before the call returns, and before the cell names another row. */
	return batch_fence(&write.batch, FENCE_MIRROR_DATA) && whole;
}

/* One line of each page is enough to walk the page tables. */
static void mirror_prefetch(const struct group *group, const struct roster *roster,
			    const struct piece *piece)
{
	if (unlikely(roster->remote))
		return;
	for (unsigned i = 0; i < roster->count; i++) {
		const struct member *member = roster->all[i];

		__builtin_prefetch(member->base + cell_offset(group, cell_of(piece->row)) + 2048);
		__builtin_prefetch(data_at(group, member, piece->offset + piece->len - 1));
	}
	if (piece->src)
		prefetch_start(piece->src, piece->len);
}

static bool mirror_compute(const struct group *group, const struct roster *roster, uint64_t usable,
			   unsigned position, struct span span, char *out)
{
	(void)position;
	if (usable)
		column_load(group, roster->holder[lowest_bit(usable)], span, out);
	return usable;
}

/* Up to a block of a copy: where it lies, or fetched into `scratch`. */
static const char *bytes_of(const struct group *group, struct member *member, struct span span,
			    char *scratch)
{
	if (likely(!member->link))
		return data_at(group, member, span.offset);
	column_load(group, member, span, scratch);
	return scratch;
}

static uint64_t agreeing_with(const struct group *group, const struct roster *roster,
			      uint64_t usable, unsigned witness, struct span span)
{
	char scratch[2][BLOCK_BYTES];
	const char *bytes = bytes_of(group, roster->holder[witness], span, scratch[0]);
	uint64_t agreeing = bit(witness);
	unsigned position;

	for_each_bit (position, usable & ~agreeing)
		if (!memcmp(bytes, bytes_of(group, roster->holder[position], span, scratch[1]),
			    span.len))
			agreeing |= bit(position);
	return agreeing;
}

static uint64_t mirror_blame(const struct group *group, const struct roster *roster,
			     uint64_t usable, struct span span, bool *proved)
{
	unsigned witness;

	for_each_bit (witness, usable) {
		uint64_t agreeing = agreeing_with(group, roster, usable, witness, span);

		*proved = 2 * count_bits(agreeing) > count_bits(usable);
		if (*proved)
			return usable & ~agreeing;
	}
	return usable & ~agreeing_with(group, roster, usable, lowest_bit(usable), span);
}

static void mend_block(void *arg)
{
	const struct mending *mending = arg;
	const struct group *group = mending->recovery->group;
	const struct roster *roster = mending->recovery->roster;
	_Alignas(LINE_BYTES) char first[BLOCK_BYTES];
	_Alignas(LINE_BYTES) char other[BLOCK_BYTES];
	uint64_t sources = mending->usable;
	unsigned position;
	bool proved;

	/* Any copy would do for the write that was in flight, but one may be wrong beside it. */
	if (count_bits(sources) > 2)
		sources &= ~mirror_blame(group, roster, sources, mending->span, &proved);
	if (!mirror_compute(group, roster, sources, 0, mending->span, first))
		return;
	mending_keep(mending, lowest_bit(sources));
	for_each_bit (position, mending->usable & ~bit(lowest_bit(sources))) {
		mirror_compute(group, roster, bit(position), position, mending->span, other);
		if (memcmp(first, other, mending->span.len) != 0)
			mending_store(mending, position, first);
		else
			mending_keep(mending, position);
	}
}

static void mirror_mend(struct recovery *recovery, unsigned position, const struct record *record)
{
	const struct roster *roster = recovery->roster;
	struct span span = { record->offset, record->len };

	for_each_bit (position, roster->live & ~roster->local)
		relay_rewrite(roster->holder[position], recovery->group->data_offset + span.offset,
			      span.len, &recovery->batch);
	if (!roster->remote || !column_agrees(recovery->group, roster, span)) {
		log_mend_blocks(recovery, record, mend_block);
		return;
	}
	for_each_bit (position, roster->live)
		member_flush(roster->holder[position], recovery->group->data_offset + span.offset,
			     span.len, &recovery->batch);
}

const struct group_ops mirror_ops = {
	.prefetch = mirror_prefetch,
	.write = mirror_write,
	.compute = mirror_compute,
	.blame = mirror_blame,
	.mend = mirror_mend,
};
