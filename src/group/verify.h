/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Loading bytes and verifying their checksums, for when nothing is wrong. A call that returns false
 * has noted nothing: sector_check.h finds the cause. Each takes any span that is not empty, and
 * verifies all of the sectors that it touches.
 */
#ifndef GROUP_VERIFY_H
#define GROUP_VERIFY_H

#include "group/sector.h"
#include "group/span.h"

/* For a sector that `span` has only part of. Needs a guard. Return: the sector's hash. */
uint64_t load_part_of_sector(const struct group *group, const struct member *member,
			     struct span sector, struct span span, char *out);

/*
 * Loads a span of a mapped member, whose chunk there is `index`, unless `out` is NULL. It needs a
 * guard, but no lock: a write that it races only makes it fail.
 */
static inline bool verify_mapped(const struct group *group, struct member *member, unsigned index,
				 struct span span, char *out)
{
	for_each_sector (sector, group, span) {
		const char *media = data_at(group, member, sector.span.offset);
		uint64_t sum = sum_load(group, member, sector.number);
		uint64_t hash;

		if (!out)
			hash = sector_hash(group, NULL, media, sector.span.len);
		else if (likely(sector.span.offset >= span.offset &&
				span_end(sector.span) <= span_end(span)))
			hash = sector_hash(group, out + (sector.span.offset - span.offset), media,
					   sector.span.len);
		else
			hash = load_part_of_sector(group, member, sector.span, span, out);
		if (unlikely(sum != sum_of(group, index, sector, hash)))
			return false;
	}
	tripwire_check(member);
	return true;
}

/*
 * Loads a position's bytes from its holder, or else computes them from the other `usable` ones.
 * Needs the row's lock and a guard.
 */
bool verify_fetch(const struct group *group, const struct member_set *set, uint64_t usable,
		  unsigned position, struct span span, char *out);

/* Whether the holders in these positions all pass. Needs the row's lock, and has its own guard. */
bool verify_holders(const struct group *group, const struct member_set *set, uint64_t positions,
		    struct span span);

/* Of these positions, the first `count` in the order of the row's chunks, so data before parity. */
uint64_t first_chunks(const struct group *group, uint64_t positions, uint64_t offset,
		      unsigned count);

#endif
