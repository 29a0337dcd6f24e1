/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where a group's checksums are. A "sector" is what one checksum covers: a block of a member, or
 * with page strips a fragment, which is cut into blocks if it is longer. It lies in one row, and is
 * whole cache lines. Each member has a table with a "sum" for each of its own sectors, parity too.
 */
#ifndef GROUP_SECTOR_H
#define GROUP_SECTOR_H

#include "format/sum.h"
#include "group/group.h"

struct sector {
	struct span span;
	uint64_t number; /* in the table; those of a row are consecutive */
};

/* The sector that has a member offset. */
static inline struct sector sector_at(const struct group *group, uint64_t offset)
{
	const struct strips *strips = &group->strips;
	uint64_t row = offset >> group->row_shift;
	uint64_t column = offset - row_offset(group, row);
	uint64_t fragment, skipped, start;

	if (!has_strips(group))
		return (struct sector){ { round_down(offset, BLOCK_BYTES), BLOCK_BYTES },
					offset / BLOCK_BYTES };
	fragment = divide(column, strips->by_fragment);
	skipped = round_down(column - fragment * strips->fragment_bytes, BLOCK_BYTES);
	start = fragment * strips->fragment_bytes + skipped;
	return (struct sector){ { row_offset(group, row) + start,
				  min64(min64(strips->fragment_bytes - skipped, BLOCK_BYTES),
					bit(group->row_shift) - start) },
				row * group->sums.per_chunk + fragment * group->sums.per_fragment +
					skipped / BLOCK_BYTES };
}

/* The bytes that two spans share. They must have some. */
static inline struct span span_overlap(struct span a, struct span b)
{
	uint64_t start = max64(a.offset, b.offset);

	return (struct span){ start, min64(span_end(a), span_end(b)) - start };
}

/* The sector after this one, or one with no length if that lies beyond `span`. */
static inline struct sector sector_next(const struct group *group, struct sector sector,
					struct span span)
{
	return span_end(sector.span) < span_end(span) ? sector_at(group, span_end(sector.span))
						      : (struct sector){ { 0, 0 }, 0 };
}

/* Runs the body for each sector that has part of a span, which is not empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_sector(it, group, within)                                                         \
	for (struct sector it = sector_at(group, (within).offset); it.span.len;                    \
	     it = sector_next(group, it, within))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Widens a span, which is not empty, to whole sectors. */
static inline struct span sectors_around(const struct group *group, struct span span)
{
	uint64_t start = sector_at(group, span.offset).span.offset;

	return (struct span){ start, span_end(sector_at(group, span_end(span) - 1).span) - start };
}

/* Hashes whole lines, and copies them to `dst` unless that is NULL. Media need a guard. */
static inline uint64_t sector_hash(const struct group *group, char *dst, const char *src,
				   size_t len)
{
	return group->key.kernel->load_hash(dst, src, len, group->hash_secret, group->key.seed);
}

/* The sum of a sector with this hash, in the chunk that index_at() gives. */
static inline uint64_t sum_of(const struct group *group, unsigned index, struct sector sector,
			      uint64_t hash)
{
	return sum_encode(hash, sum_place(group->sums.group_number, index, sector.number));
}

/* Where a sector's sum lies, from the start of a member. */
static inline uint64_t sum_offset(const struct group *group, uint64_t number)
{
	return group->sums.offset + number * SUM_BYTES;
}

/* Needs a guard. A read may race the store of a sum, so TSan does not watch this load. */
__attribute__((no_sanitize("thread"))) static inline uint64_t
sum_load(const struct group *group, const struct member *member, uint64_t number)
{
	return le64toh(*(const volatile media_word *)(member->base + sum_offset(group, number)));
}

/* Stores to a mapped member, through the cache. Needs a guard, and then sums_flush(). */
static inline void sum_store(const struct group *group, const struct member *member,
			     uint64_t number, uint64_t sum)
{
	persist_word(member->base + sum_offset(group, number), htole64(sum));
}

static inline void sums_flush(const struct group *group, struct member *member, uint64_t first,
			      uint64_t count, struct pending *pending)
{
	if (member->flush)
		persist_flush(member->base + sum_offset(group, first), count * SUM_BYTES);
	pending_add(pending, member, sum_offset(group, first), count * SUM_BYTES);
}

/*
 * Stores a sum again as it is, on every mapped member. Rows share the table's pages, so those
 * cannot have bounce pages. A write does this before it changes its row, and so meets a lack of
 * space while it can still give up. Needs a guard.
 */
static inline void sums_reserve(const struct group *group, const struct member_set *set,
				uint64_t number)
{
	for (unsigned i = 0; i < set->count; i++)
		if (likely(set->all[i]->base))
			sum_store(group, set->all[i], number, sum_load(group, set->all[i], number));
}

static inline void sum_prefetch(const struct group *group, const struct member *member,
				uint64_t number)
{
	prefetch_line(member->base + sum_offset(group, number));
}

#endif
