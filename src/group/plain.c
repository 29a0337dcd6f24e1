/* SPDX-License-Identifier: BSD-3-Clause */
/* Levels 0 and linear: a group of one member has no redundancy, so needs no log and no lock. */
#include "group/round.h"

static __attribute__((noinline)) void store_gathered(const struct piece *piece,
						     const struct member *member)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];

	for (size_t at = 0, len; at < piece->len; at += len) {
		len = clip_to_unit(piece->offset + at, piece->len - at, BLOCK_BYTES);
		member->kernel->store(data_at(piece->group, member, piece->offset + at),
				      piece_bytes(piece, at, len, block), len, member->flush);
	}
}

static inline void store(struct round *round, struct piece *piece)
{
	const struct group *group = piece->group;
	struct member *member = piece->set->holder[0];

	if (unlikely(piece->extents))
		store_gathered(piece, member);
	else
		group->key.kernel->store(data_at(group, member, piece->offset),
					 piece->src ? piece->src : zeros, piece->len,
					 member->flush);
	pending_add(&round->pending, member, group->data_offset + piece->offset, piece->len);
}

static void store_all(void *round)
{
	log_and_store(round, (struct protocol){ .store = store, .data_fence = FENCE_PLAIN_DATA });
}

static bool plain_write(struct round *round)
{
	struct fault fault;

	/* While the member is being replaced, the group is a mirror, and the piece is alone. */
	if (unlikely(round->pieces->set->joining))
		return mirror_ops.write(round);
	round_begin(round);
	if (likely(guard_run(round->guarded->all, 1, store_all, round, &fault)))
		return round->durable;
	/* No other member has to agree, so a page that has no space needs no bounce page. */
	(void)member_diagnose(&fault);
	return false;
}

/* Has the CPU walk the page tables for the pages that will be stored to. */
static void plain_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++)
		if (likely(piece->set->holder[0]))
			burst_add(&burst, same_page(data_at(piece->group, piece->set->holder[0],
							    piece->offset)));
	burst_fire(&burst);
}

const struct group_ops plain_ops = { .prefetch = plain_prefetch, .write = plain_write };
