/* SPDX-License-Identifier: BSD-3-Clause */
#include "rescue/doubt.h"

#include <stdlib.h>
#include <string.h>

static int by_start(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* Joins the sorted ranges that are less than `gap` apart, and `ties` of those that are so far. */
static void join(struct doubt *doubt, uint64_t gap, size_t ties)
{
	size_t kept = 0;

	for (const struct range *range = doubt->at; range < doubt->at + doubt->count; range++) {
		struct range *last = &doubt->at[kept ? kept - 1 : 0];
		bool tie = kept && ties && range->start == last->end + gap;

		ties -= tie;
		if (tie || (kept && range->start < last->end + gap))
			last->end = max64(last->end, range->end);
		else
			doubt->at[kept++] = *range;
	}
	doubt->count = kept;
}

static size_t gaps_up_to(const struct doubt *doubt, uint64_t gap)
{
	size_t count = 0;

	for (size_t i = 1; i < doubt->count; i++)
		count += doubt->at[i].start - doubt->at[i - 1].end <= gap;
	return count;
}

static void shrink(struct doubt *doubt, size_t most)
{
	uint64_t low = 0, high = UINT64_MAX;
	size_t excess;

	qsort(doubt->at, doubt->count, sizeof(*doubt->at), by_start);
	join(doubt, 1, 0);
	if (doubt->count <= most)
		return;
	/* Closing the gaps up to `low` is too little, and those up to `high` is enough. */
	excess = doubt->count - most;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(gaps_up_to(doubt, middle) < excess ? &low : &high) = middle;
	}
	join(doubt, high, excess - gaps_up_to(doubt, low));
	doubt->gap = max64(doubt->gap, high);
	doubt->joined = true;
}

void doubt_add(struct doubt *doubt, struct range range)
{
	struct range *last = &doubt->at[doubt->count ? doubt->count - 1 : 0];

	if (range_is_empty(range))
		return;
	if (doubt->count && range.start >= last->start && range.start <= last->end + doubt->gap) {
		last->end = max64(last->end, range.end);
		return;
	}
	if (doubt->count == DOUBT_ROOM)
		shrink(doubt, DOUBT_ROOM / 2);
	doubt->at[doubt->count++] = range;
}

void doubt_list(struct doubt *doubt, unsigned most, struct ranges *list)
{
	shrink(doubt, most);
	list->count = (unsigned)doubt->count;
	memcpy(list->at, doubt->at, doubt->count * sizeof(*doubt->at));
}
