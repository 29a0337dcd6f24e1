/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The dirty map: which regions were written while a member was away, so that a re-add copies only
 * those. md calls it the write-intent bitmap, but this one is kept only while a member is away: the
 * write log covers crashes. Each member has the map, and `group->dirty` is a copy in DRAM.
 */
#ifndef GROUP_DIRTY_H
#define GROUP_DIRTY_H

#include "group/group.h"

/* Whether the region that holds a member offset is marked. */
static inline bool is_dirty(const struct group *group, uint64_t offset)
{
	return atomic_load_explicit(&group->dirty[offset >> group->dirty_shift],
				    memory_order_acquire);
}

/* Durably marks a span on every member of the set. Return: false if one died or has no space. */
bool dirty_mark(struct group *group, const struct member_set *set, struct span span);

/* dirty_mark() for each piece whose member set is tracking. The marks share one fence. */
bool dirty_mark_pieces(const struct piece *pieces, const struct piece *end);

/* Makes every region clean, in DRAM. Nobody may be marking. */
void dirty_reset(struct group *group);

/* Stores the map that is in DRAM on a member. Nobody may be marking. */
void dirty_store(const struct group *group, struct member *member, struct pending *pending);

/* Adds the regions that a member's map names to those in DRAM. */
void dirty_load(struct group *group, struct member *member);

#endif
