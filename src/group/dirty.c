/* SPDX-License-Identifier: BSD-3-Clause */
/* Marking, storing and loading the dirty map, which has one byte for each region. */
#include "group/dirty.h"

/* Any other byte means dirty, so that a page lost to poison errs on the safe side. */
#define CLEAN 0x5a

static uint64_t region_count(const struct group *group)
{
	return ((group->data_bytes - 1) >> group->dirty_shift) + 1;
}

static uint64_t region_after(const struct group *group, struct span span)
{
	return ((span.offset + span.len - 1) >> group->dirty_shift) + 1;
}

/* Return: whether there was anything to store. Clears `*whole` if a store missed its member. */
static bool begin_mark(const struct group *group, const struct member_set *set, struct span span,
		       struct pending *pending, bool *whole)
{
	uint64_t first = span.offset >> group->dirty_shift;
	uint64_t past = region_after(group, span);

	while (first < past && is_dirty(group, first << group->dirty_shift))
		first++;
	for (unsigned i = 0; first < past && i < set->count; i++)
		*whole &= member_try_store(set->all[i], group->dirty_offset + first, NULL,
					   past - first, pending);
	return first < past;
}

/* For after the fence. Return: false if a member has died. */
static bool end_mark(struct group *group, const struct member_set *set, struct span span)
{
	for (uint64_t region = span.offset >> group->dirty_shift;
	     region < region_after(group, span); region++)
		atomic_store_explicit(&group->dirty[region], true, memory_order_release);
	return !member_set_has_dead(set);
}

bool dirty_mark(struct group *group, const struct member_set *set, struct span span)
{
	struct pending pending;
	bool whole = true;

	pending_init(&pending);
	if (!begin_mark(group, set, span, &pending, &whole))
		return true;
	/* The mark is durable before the member that is away falls behind. */
	pending_fence(&pending, FENCE_DIRTY_MARK);
	return whole && end_mark(group, set, span);
}

bool dirty_mark_pieces(const struct piece *pieces, const struct piece *end)
{
	struct pending pending;
	bool stored = false;
	bool whole = true;

	pending_init(&pending);
	for (const struct piece *piece = pieces; piece < end; piece++)
		if (piece->set->tracking)
			stored |= begin_mark(piece->group, piece->set, piece_span(piece), &pending,
					     &whole);
	if (!stored)
		return true;
	/* The marks are durable before the members that are away fall behind. */
	pending_fence(&pending, FENCE_DIRTY_MARK);
	for (const struct piece *piece = pieces; whole && piece < end; piece++)
		if (piece->set->tracking)
			whole = end_mark(piece->group, piece->set, piece_span(piece));
	return whole;
}

void dirty_reset(struct group *group)
{
	for (uint64_t region = 0; region < region_count(group); region++)
		atomic_store_explicit(&group->dirty[region], false, memory_order_relaxed);
}

void dirty_store(const struct group *group, struct member *member, struct pending *pending)
{
	uint64_t count = region_count(group);
	char page[BLOCK_BYTES];

	for (uint64_t first = 0; first < count; first += sizeof(page)) {
		size_t len = min64(count - first, sizeof(page));

		for (size_t i = 0; i < len; i++)
			page[i] = is_dirty(group, (first + i) << group->dirty_shift) ? 0 : CLEAN;
		member_store(member, group->dirty_offset + first, page, len, pending);
	}
}

void dirty_load(struct group *group, struct member *member)
{
	uint64_t count = region_count(group);
	char page[BLOCK_BYTES];

	for (uint64_t first = 0; first < count; first += sizeof(page)) {
		size_t len = min64(count - first, sizeof(page));
		bool readable = member_load(member, group->dirty_offset + first, page, len);

		for (size_t i = 0; i < len; i++)
			if (!readable || page[i] != CLEAN)
				atomic_store_explicit(&group->dirty[first + i], true,
						      memory_order_relaxed);
	}
}
