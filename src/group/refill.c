/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/refill.h"

#include <stdlib.h>

#include "group/sector_store.h"

/*
 * A sector that has no good copy loses its sum on the joiner, whose older bytes would otherwise
 * pass.
 */
static bool refill_sectors(const struct group *group, const struct member_set *set,
			   unsigned position, struct span span, char *scratch, bool persists,
			   struct pending *pending)
{
	struct member *joiner = set->joiner[position];
	bool failed = false;
	bool found = sectors_fetch(group, set, position, 0, span, scratch, &failed) == span.len;

	if (found)
		span_put_usable(group, joiner, span, scratch, pending);
	if (sums_put(group, joiner, span, found ? scratch : NULL, pending))
		return found && !failed && is_usable(group, joiner, span);
	if (!persists)
		damage_kill(&joiner->damage, OUT_OF_SPACE);
	return false;
}

static bool refill(const struct group *group, const struct member_set *set, unsigned position,
		   struct span span, char *scratch, bool persists, struct pending *pending)
{
	struct member *joiner = set->joiner[position];

	if (has_sums(group))
		return refill_sectors(group, set, position, span, scratch, persists, pending);
	if (span_fetch(group, set, position, 0, span, scratch) < span.len)
		return false;
	while (is_usable(group, joiner, span))
		if (span_put(group, joiner, span, scratch, pending))
			return true;
	return false;
}

/* For slow members: one request each way, where going block by block would take many. */
static bool refill_at_once(const struct group *group, const struct member_set *set,
			   unsigned position, struct span span, bool persists,
			   struct pending *pending)
{
	char *scratch = span.len ? malloc(span.len) : NULL;
	bool done = scratch && refill(group, set, position, span, scratch, persists, pending);

	free(scratch);
	return done;
}

struct direct_copy {
	const struct group *group;
	struct member *source, *joiner;
	struct span span;
	struct pending *pending;
};

static void copy_directly(void *arg)
{
	const struct direct_copy *copy = arg;

	span_store_mapped(copy->group, copy->joiner, copy->span,
			  data_at(copy->group, copy->source, copy->span.offset), copy->pending);
	tripwire_check(copy->source);
}

/*
 * For the rebuild of a mirror: one pass, in which the loads and the stores overlap. The joiner has
 * the bytes before the tripwire has vouched for them. That is safe, as it is not read, and no
 * checkpoint passes a span until it has been copied without a fault.
 */
static bool refill_directly(const struct group *group, const struct member_set *set,
			    unsigned position, struct span span, struct pending *pending)
{
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	struct direct_copy copy = { group, NULL, set->joiner[position], span, pending };

	if (group->layout != LAYOUT_MIRROR || has_sums(group) || set->remote || !set->live ||
	    has_faults(fault_seq) || set != group_members(group))
		return false;
	copy.source = set->holder[position] ? set->holder[position] : set->all[0];
	return media_run(set->all, set->count, copy_directly, &copy) &&
	       fault_seq_read(&group->fault_seq) == fault_seq;
}

bool span_refill_joiners(const struct group *group, const struct member_set *set,
			 uint64_t positions, struct span span, bool persists,
			 struct pending *pending)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	bool whole = true;
	unsigned position;

	if (has_sums(group))
		span = sectors_around(group, span);
	for_each_bit (position, positions & set->joining) {
		if (set->slow ? refill_at_once(group, set, position, span, persists, pending)
			      : persists && refill_directly(group, set, position, span, pending))
			continue;
		for (struct span part = span; part.offset < span_end(span);
		     part.offset += part.len) {
			part.len = has_sums(group)
					   ? sector_at(group, part.offset).span.len
					   : clip_to_unit(part.offset, span_end(span) - part.offset,
							  BLOCK_BYTES);
			whole &= refill(group, set, position, part, block, persists, pending);
		}
	}
	return !row_write_back_bounced(group, set, span.offset) && whole;
}
