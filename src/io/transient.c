/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/transient.h"

#include <inttypes.h>

#include "group/dirty.h"
#include "group/verify.h"
#include "meta/query.h"

/* The positions whose holder's read errors may pass. */
static uint64_t transient_positions(const struct member_set *set)
{
	uint64_t found = 0;
	unsigned position;

	for_each_bit (position, set->live)
		found |= set->holder[position]->caps & MEMBER_TRANSIENT_ERRORS ? bit(position) : 0;
	return found;
}

void forget_transient_errors(const struct group *group, const struct member_set *set,
			     uint64_t offset)
{
	uint64_t start = round_down(offset, bit(group->row_shift));
	uint64_t positions = transient_positions(set);
	unsigned position;

	for (uint64_t at = start; positions && at < start + bit(group->row_shift);
	     at += BLOCK_BYTES) {
		struct span block = { at, BLOCK_BYTES };

		if (!can_spare_unread(group, set, span_usable(group, set, block), block))
			for_each_bit (position, positions)
				damage_remove(&set->holder[position]->damage,
					      group->data_offset + at, BLOCK_BYTES);
	}
}

/*
 * Whether a mirror's copy that is away may still have the block. Zeros in the block's place would
 * reach that copy as soon as it reconnected, over the only good bytes. So the block stays bad until
 * then, or until its region is written or rebuilt.
 */
static bool awaits_a_copy(struct pmraid *vol, const struct group *group, uint64_t offset)
{
	struct meta_summary summary;

	if (group->layout != LAYOUT_MIRROR || !group_members(group)->tracking ||
	    is_dirty(group, offset))
		return false;
	summary = meta_summary(vol);
	return summary.may_reconnect &&
	       !(summary.refilling_slots >> group->first_slot & low_bits(group->width));
}

int check_block_is_gone(struct pmraid *vol, const struct group *group, const struct member_set *set,
			uint64_t offset)
{
	uint64_t positions = transient_positions(set);

	if (positions) {
		forget_transient_errors(group, set, offset);
		return refuse(
			-EIO,
			"the server of %s cannot read member offset %" PRIu64
			", and no other copy is left; see its log, or write those bytes again",
			set->holder[lowest_bit(positions)]->path, offset);
	}
	if (awaits_a_copy(vol, group, offset))
		return refuse(-EIO,
			      "member offset %" PRIu64
			      " has poison, and its other copy is away; bring that one back",
			      offset);
	return 0;
}

bool can_spare_unread(const struct group *group, const struct member_set *set, uint64_t readable,
		      struct span span)
{
	unsigned position;

	if (!has_sums(group) || !(transient_positions(set) & ~readable))
		return readable;
	for_each_bit (position, readable)
		if (verify_holders(group, set, bit(position), span))
			return true;
	return false;
}
