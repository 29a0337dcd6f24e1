/* SPDX-License-Identifier: BSD-3-Clause */
/* A set of bytes, kept as sorted ranges that neither overlap nor touch. */
#ifndef BASE_RANGES_H
#define BASE_RANGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bits.h"

#define MAX_RANGES 1024

struct range {
	uint64_t start, end;
};

static inline bool range_is_empty(struct range range)
{
	return range.start >= range.end;
}

/* What two ranges have in common, which may be empty. */
static inline struct range range_overlap(struct range a, struct range b)
{
	return (struct range){ max64(a.start, b.start), min64(a.end, b.end) };
}

struct ranges {
	unsigned count;
	struct range at[MAX_RANGES];
};

/* The first range that ends after `offset`, or NULL. */
const struct range *ranges_next(const struct ranges *set, uint64_t offset);

bool ranges_overlap(const struct ranges *set, uint64_t start, uint64_t end);

uint64_t ranges_bytes(const struct ranges *set);

/* ranges_add() and ranges_remove() give false, and change nothing, if there would be too many. */
bool ranges_add(struct ranges *set, uint64_t start, uint64_t end);
bool ranges_remove(struct ranges *set, uint64_t start, uint64_t end);

#endif
