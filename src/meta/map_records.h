/* SPDX-License-Identifier: BSD-3-Clause */
/* Editing a list of map records, as plain data. No edit fails: a full list just covers more. */
#ifndef META_MAP_RECORDS_H
#define META_MAP_RECORDS_H

#include "format/state.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_record(it, records)                                                               \
	for (const struct map_record *it = (records)->at; it < (records)->at + (records)->count;   \
	     it++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct range record_range(const struct map_record *record)
{
	return (struct range){ record->start, record->end };
}

/* The first record that ends after `offset`, or NULL. */
const struct map_record *records_next(const struct map_records *records, uint64_t offset);

uint64_t records_bytes(const struct map_records *records);

bool records_equal(const struct map_records *a, const struct map_records *b);

/*
 * Covers the parts of a range that have no record, with these primaries. Where the list has no room
 * for that, a neighbouring record is stretched over the part.
 */
void records_cover(struct map_records *records, struct range range, uint64_t primaries);

/* Gives the range that starts first, of those that end after `offset`; or one at UINT64_MAX. */
typedef struct range next_needed_fn(const void *arg, uint64_t offset);

/* Makes `to` the parts of `from` that are needed, and the gaps that it has no room to leave out. */
void records_trim(struct map_records *to, const struct map_records *from,
		  next_needed_fn *next_needed, const void *arg);

#endif
