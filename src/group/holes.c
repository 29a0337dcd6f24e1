/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking the holes in a member's file against the other members. */
#include "group/holes.h"

#include "group/dirty.h"
#include "group/sector_check.h"

/*
 * The first offset in the files, from `at` on, where some reference is not a hole.
 * `known` keeps each file's last answer, as a search through a long hole is slow.
 */
static uint64_t next_written(const struct member_set *set, uint64_t references, uint64_t at,
			     uint64_t known[MAX_SLOTS])
{
	uint64_t next = UINT64_MAX;
	unsigned position;

	for_each_bit (position, references) {
		if (known[position] < at)
			known[position] = member_next_data(set->holder[position], at);
		next = min64(next, known[position]);
	}
	return next;
}

/* With checksums, bytes that fail them prove nothing. Needs the row's lock. */
static bool fetches_data(const struct group *group, const struct member_set *set, unsigned position,
			 uint64_t references, uint64_t offset)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	struct span span = { offset, BLOCK_BYTES };
	bool failed = false;
	size_t found = has_sums(group) ? sectors_fetch(group, set, position, ~references, span,
						       block, &failed)
				       : span_fetch(group, set, position, ~references, span, block);

	return memcmp(block, zeros, found) != 0;
}

/* Whether a position may be without bytes that the others have, and nothing is wrong. */
static bool may_lack(const struct group *group, const struct member_set *set, unsigned position,
		     uint64_t offset, bool in_use)
{
	const struct primary *primary = primary_at(set, offset);

	if (!set->holder[position])
		return set->tracking && is_dirty(group, offset);
	/* Stores that were never persisted are on the primary alone. */
	if (primary)
		return primary->position != position;
	return in_use; /* a write may be yet to land */
}

static bool block_has_data(struct group *group, unsigned position, uint64_t references,
			   uint64_t offset, bool in_use)
{
	struct lock *lock = row_lock(group, offset >> group->row_shift);
	const struct member_set *set;
	bool found;

	lock_take(lock);
	set = group_members(group);
	found = !may_lack(group, set, position, offset, in_use) &&
		fetches_data(group, set, position, references, offset);
	lock_drop(lock);
	return found;
}

static bool hide_data(struct group *group, const struct member *member, unsigned position,
		      uint64_t references, bool in_use)
{
	const struct member_set *set = group_members(group);
	uint64_t end = group->data_offset + group->data_bytes;
	uint64_t at = group->data_offset;
	uint64_t known[MAX_SLOTS] = { 0 };

	references &= set->live;
	while ((at = round_up(member_next_hole(member, at), BLOCK_BYTES)) < end) {
		uint64_t hole_end =
			round_down(min64(member_next_data(member, at), end), BLOCK_BYTES);

		while ((at = round_down(min64(next_written(set, references, at, known), hole_end),
					BLOCK_BYTES)) < hole_end) {
			if (block_has_data(group, position, references, at - group->data_offset,
					   in_use))
				return true;
			at += BLOCK_BYTES;
		}
		at += BLOCK_BYTES;
	}
	return false;
}

bool holes_hide_data(struct group *group, const struct member *member, unsigned position)
{
	return hide_data(group, member, position, UINT64_MAX, false);
}

/* A member's holes are checked only against members that have none themselves. */
void kill_holders_with_holes(struct group *group, bool in_use)
{
	const struct member_set *set = group_members(group);
	uint64_t sparse = 0;
	unsigned position;

	if (!group->tolerance || (in_use && !set->primary_count))
		return;
	for_each_bit (position, set->live)
		sparse |= member_is_sparse(set->holder[position]) ? bit(position) : 0;
	for_each_bit (position, is_enough(group, set->live & ~sparse) ? sparse : 0)
		if (hide_data(group, set->holder[position], position, ~sparse, in_use))
			damage_kill(&set->holder[position]->damage,
				    "has holes where the others have data");
}
