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
		if (set->slow && refill_at_once(group, set, position, span, persists, pending))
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
