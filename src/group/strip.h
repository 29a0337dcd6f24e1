/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Page strips: a parity layout in which every page is a whole stripe. A page is cut into one
 * "fragment" for each data member, and a "strip" is those fragments and their parity:
 *
 *            member 0     member 1     member 2     member 3
 *   a row   [A0 B0 ...]  [A1 B1 ...]  [A2 B2 ...]  [AP BP ...]      page A = A0 A1 A2
 *
 * Rows, chunks, locks and records are those of md's layout, so all that works on columns, such as
 * recovery, rebuild and scrub, is the same. A fragment is whole cache lines, so a page's last ones
 * may be partly or wholly padding. Parity covers the padding, and nothing takes it to be zeros.
 */
#ifndef GROUP_STRIP_H
#define GROUP_STRIP_H

#include "group/parity_row.h"

/* How many bytes of each page data chunk `index` holds. */
static inline uint64_t fragment_holds(const struct group *group, unsigned index)
{
	const struct strips *strips = &group->strips;

	return min64(strips->fragment_bytes,
		     strips->page_bytes -
			     min64(strips->page_bytes, index * strips->fragment_bytes));
}

/* How many of a row's first `len` bytes data chunk `index` holds. */
static inline uint64_t chunk_holds(const struct group *group, unsigned index, uint64_t len)
{
	const struct strips *strips = &group->strips;
	uint64_t part = len & (strips->page_bytes - 1);
	uint64_t start = index * strips->fragment_bytes;

	return (len >> strips->page_shift) * fragment_holds(group, index) +
	       min64(strips->fragment_bytes, part - min64(part, start));
}

/* A mask of the indexes that hold some of `len` bytes, from `from` bytes into a row. */
static inline uint64_t indexes_holding(const struct group *group, uint64_t from, size_t len)
{
	const struct strips *strips = &group->strips;
	uint64_t start = from & (strips->page_bytes - 1);
	uint64_t last = start + len - 1;
	uint64_t before = low_bits(fragment_of(strips, start));
	uint64_t all = low_bits(fragment_of(strips, strips->page_bytes - 1) + 1);

	if (len >= strips->page_bytes)
		return all;
	if (last < strips->page_bytes)
		return low_bits(fragment_of(strips, last) + 1) & ~before;
	return (all & ~before) | low_bits(fragment_of(strips, last - strips->page_bytes) + 1);
}

/* Starts fetching the first page's worth of what strip_load() will read. */
void strip_prefetch_load(const struct row *row, uint64_t number, uint64_t from, size_t len);

/* Adds the first line of each fragment and sum of that page, for their page walks. */
void strip_add_starts(const struct row *row, uint64_t number, uint64_t from, size_t len,
		      struct burst *burst);

/*
 * Reads `len` bytes, from `from` bytes into row `number`. Fragments that have no holder are
 * computed, for which the caller needs the row's lock, and enough live members. Needs a guard.
 * Return: false if a checksum has failed.
 */
bool strip_load(const struct row *row, uint64_t number, uint64_t from, size_t len, char *out);

/* How the start of a piece is written: see strip_write.c. */
struct strip_cut {
	enum {
		STRIP_FRAGMENT,
		STRIP_REDO,
		STRIP_FRESH
	} method;
	size_t len;   /* of the piece's bytes */
	size_t pages; /* how many those touch */
};

struct strip_cut strip_cut_ragged(const struct group *group, uint64_t from, size_t len, bool fresh);

/* The longest start of `len` bytes, from `from` bytes into a row, that one method can write. */
static inline struct strip_cut strip_cut(const struct group *group, uint64_t from, size_t len,
					 bool fresh)
{
	if (unlikely((from | len) & (group->strips.page_bytes - 1)))
		return strip_cut_ragged(group, from, len, fresh);
	return (struct strip_cut){ fresh ? STRIP_FRESH : STRIP_REDO, len,
				   len >> group->strips.page_shift };
}

/* The group's operations that md's layout does not share. */
void strip_prefetch(const struct piece *pieces, const struct piece *end);
bool strip_write(struct round *round);

#endif
