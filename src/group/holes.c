/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/holes.h"

#include "group/dirty.h"
#include "group/span.h"

/*
 * The first offset in the files, from `at` on, where some witness may have other than zeros.
 * `known` keeps each one's last answer, as a search through a long hole is slow.
 */
static uint64_t next_written(const struct roster *roster, uint64_t witnesses, uint64_t at,
			     uint64_t known[MAX_SLOTS])
{
	uint64_t next = UINT64_MAX;
	unsigned position;

	for_each_bit (position, witnesses) {
		if (known[position] < at)
			known[position] = member_next_data(roster->holder[position], at);
		next = min64(next, known[position]);
	}
	return next;
}

static bool block_has_data(struct group *group, unsigned position, uint64_t witnesses,
			   uint64_t offset)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	struct lock *lock = row_lock(group, offset >> group->row_shift);
	const struct roster *roster;
	bool found;

	lock_take(lock);
	roster = group_roster(group);
	/* A member that is away is expected to lack what the dirty map names. */
	found = !(!roster->holder[position] && roster->tracking && is_dirty(group, offset)) &&
		column_fetch(group, roster, position, ~witnesses,
			     (struct span){ offset, BLOCK_BYTES }, block) == BLOCK_BYTES &&
		memcmp(block, zeros, BLOCK_BYTES) != 0;
	lock_drop(lock);
	return found;
}

bool holes_hide_data(struct group *group, const struct member *member, unsigned position,
		     uint64_t witnesses)
{
	const struct roster *roster = group_roster(group);
	uint64_t end = group->data_offset + group->data_bytes;
	uint64_t at = group->data_offset;
	uint64_t known[MAX_SLOTS] = { 0 };

	witnesses &= roster->live;
	while ((at = round_up(member_next_hole(member, at), BLOCK_BYTES)) < end) {
		uint64_t hole_end =
			round_down(min64(member_next_data(member, at), end), BLOCK_BYTES);

		while ((at = round_down(min64(next_written(roster, witnesses, at, known), hole_end),
					BLOCK_BYTES)) < hole_end) {
			if (block_has_data(group, position, witnesses, at - group->data_offset))
				return true;
			at += BLOCK_BYTES;
		}
		at += BLOCK_BYTES;
	}
	return false;
}
