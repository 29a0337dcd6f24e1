/* SPDX-License-Identifier: BSD-3-Clause */
/* Replaying a mirror's write-intent after a crash: one copy of the row is given to the others. */
#include "group/mirror.h"
#include "group/replay.h"

static void replay_block(void *arg)
{
	const struct replaying *replaying = arg;
	const struct group *group = replaying->recovery->group;
	const struct member_set *set = replaying->recovery->set;
	_Alignas(LINE_BYTES) char first[BLOCK_BYTES];
	_Alignas(LINE_BYTES) char other[BLOCK_BYTES];
	const struct primary *primary = primary_at(set, replaying->span.offset);
	uint64_t sources = replaying->usable;
	unsigned position;
	bool proved;

	if (primary && sources & bit(primary->position))
		sources = bit(primary->position);
	/* Any copy would do for the write in flight, but the bytes beside it need the majority. */
	if (count_bits(sources) > 2)
		sources &=
			~group->ops->find_mismatch(group, set, sources, replaying->span, &proved);
	/* A far host may have crashed in the middle of a word, or of clearing poison. */
	if (sources & set->local)
		sources &= set->local;
	if (!sources)
		return;
	span_load(group, set->holder[lowest_bit(sources)], replaying->span, first);
	replay_keep(replaying, lowest_bit(sources));
	for_each_bit (position, replaying->usable & ~bit(lowest_bit(sources))) {
		span_load(group, set->holder[position], replaying->span, other);
		if (memcmp(first, other, replaying->span.len) != 0)
			replay_store(replaying, position, first);
		else
			replay_keep(replaying, position);
	}
}

void mirror_replay(struct recovery *recovery, unsigned position, const struct record *record)
{
	const struct member_set *set = recovery->set;
	struct span span = { record->offset, record->len };

	for_each_bit (position, set->live)
		member_rewrite_unflushed(set->holder[position],
					 recovery->group->data_offset + span.offset, span.len,
					 &recovery->pending);
	/* The copies mostly agree, and a slow member can show that in one request. */
	if (!set->slow || !span_agrees(recovery->group, set, span)) {
		replay_blocks(recovery, record, replay_block);
		return;
	}
	for_each_bit (position, set->live)
		member_flush(set->holder[position], recovery->group->data_offset + span.offset,
			     span.len, &recovery->pending);
}
