/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/ranges.h"

#include <string.h>

static unsigned first_ending_after(const struct ranges *set, uint64_t offset)
{
	unsigned low = 0;
	unsigned high = set->count;

	while (low < high) {
		unsigned middle = (low + high) / 2;

		if (set->at[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct range *ranges_next(const struct ranges *set, uint64_t offset)
{
	unsigned index = first_ending_after(set, offset);

	return index < set->count ? &set->at[index] : NULL;
}

bool ranges_overlap(const struct ranges *set, uint64_t start, uint64_t end)
{
	const struct range *next = ranges_next(set, start);

	return next && next->start < end;
}

uint64_t ranges_bytes(const struct ranges *set)
{
	uint64_t bytes = 0;

	for (unsigned i = 0; i < set->count; i++)
		bytes += set->at[i].end - set->at[i].start;
	return bytes;
}

/* Puts `count` ranges in the place of those from `first` up to `past`. */
static bool splice(struct ranges *set, unsigned first, unsigned past, const struct range *with,
		   unsigned count)
{
	unsigned total = set->count - (past - first) + count;

	if (total > MAX_RANGES)
		return false;
	memmove(&set->at[first + count], &set->at[past], (set->count - past) * sizeof(*with));
	memcpy(&set->at[first], with, count * sizeof(*with));
	set->count = total;
	return true;
}

bool ranges_add(struct ranges *set, uint64_t start, uint64_t end)
{
	unsigned first = start ? first_ending_after(set, start - 1) : 0;
	unsigned past = first;
	struct range merged = { start, end };

	for (; past < set->count && set->at[past].start <= end; past++) {
		merged.start = min64(merged.start, set->at[past].start);
		merged.end = max64(merged.end, set->at[past].end);
	}
	return splice(set, first, past, &merged, 1);
}

bool ranges_remove(struct ranges *set, uint64_t start, uint64_t end)
{
	unsigned first = first_ending_after(set, start);
	unsigned past = first;
	struct range kept[2];
	unsigned count = 0;

	while (past < set->count && set->at[past].start < end)
		past++;
	if (past == first)
		return true;
	if (set->at[first].start < start)
		kept[count++] = (struct range){ set->at[first].start, start };
	if (set->at[past - 1].end > end)
		kept[count++] = (struct range){ end, set->at[past - 1].end };
	return splice(set, first, past, kept, count);
}
