/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/sector_store.h"

/* How many sums go in one store, which may be a request. */
#define SUMS_AT_ONCE 16

/* A store to a page that has no space only gets it a bounce page, so it is repeated. */
static void put_if_usable(const struct group *group, struct member *member, struct span span,
			  const char *src, struct pending *pending)
{
	while (is_usable(group, member, span) && !span_put(group, member, span, src, pending))
		continue;
}

bool span_put_usable(const struct group *group, struct member *member, struct span span,
		     const char *src, struct pending *pending)
{
	if (is_usable(group, member, span) && span_put(group, member, span, src, pending))
		return true;
	for (struct span part = span; part.offset < span_end(span); part.offset += part.len) {
		part.len = clip_to_unit(part.offset, span_end(span) - part.offset, BLOCK_BYTES);
		put_if_usable(group, member, part, src + (part.offset - span.offset), pending);
	}
	return false;
}

bool sums_put(const struct group *group, struct member *member, struct span span, const char *bytes,
	      struct pending *pending)
{
	unsigned index = index_at(group, member->slot - group->first_slot, span.offset);
	uint64_t sums[SUMS_AT_ONCE];
	unsigned count = 0;

	for_each_sector (sector, group, span) {
		uint64_t sum = NO_SUM;

		if (bytes)
			sum = sum_of(group, index, sector,
				     sector_hash(group, NULL,
						 bytes + (sector.span.offset - span.offset),
						 sector.span.len));
		sums[count++] = htole64(sum);
		if (count < SUMS_AT_ONCE && span_end(sector.span) < span_end(span))
			continue;
		if (!member_try_store(member, sum_offset(group, sector.number + 1 - count), sums,
				      count * SUM_BYTES, pending))
			return false;
		count = 0;
	}
	return true;
}

void sums_put_or_kill(const struct group *group, struct member *member, struct span span,
		      const char *bytes, struct pending *pending)
{
	/* A dead member keeps its first cause. */
	if (!sums_put(group, member, span, bytes, pending))
		damage_kill(&member->damage, OUT_OF_SPACE);
}

void sector_settle(const struct group *group, const struct member_set *set,
		   const struct sector_state *state, unsigned position, const char *bytes,
		   struct pending *pending)
{
	struct member *member = set->holder[position];
	struct span span = state->sector.span;

	/* Flushing such a member misses what an earlier writer left, so it gets the bytes again. */
	if (!(state->readable & bit(position)) || member->caps & MEMBER_PARTIAL_FLUSH ||
	    sector_hash(group, NULL, bytes, span.len) != state->hashes[position] ||
	    !member_flush(member, group->data_offset + span.offset, span.len, pending))
		span_put_usable(group, member, span, bytes, pending);
}
