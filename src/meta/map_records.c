/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/map_records.h"

const struct map_record *records_next(const struct map_records *records, uint64_t offset)
{
	for_each_record (record, records)
		if (record->end > offset)
			return record;
	return NULL;
}

uint64_t records_bytes(const struct map_records *records)
{
	uint64_t bytes = 0;

	for_each_record (record, records)
		bytes += record->end - record->start;
	return bytes;
}

bool records_equal(const struct map_records *a, const struct map_records *b)
{
	return a->count == b->count && !memcmp(a->at, b->at, a->count * sizeof(*a->at));
}

static void join_neighbours(struct map_records *records)
{
	unsigned kept = 0;

	for_each_record (record, records) {
		struct map_record *last = kept ? &records->at[kept - 1] : NULL;

		if (last && last->end == record->start && last->primaries == record->primaries)
			last->end = record->end;
		else
			records->at[kept++] = *record;
	}
	records->count = kept;
}

/* Puts a record in the gap before the one at `index`. */
static void insert(struct map_records *records, unsigned index, struct map_record record)
{
	struct map_record *place = &records->at[index];

	if (records->count < MAX_MAP_RECORDS) {
		memmove(place + 1, place, (records->count++ - index) * sizeof(*place));
		*place = record;
	} else if (index) {
		place[-1].end = record.end;
	} else {
		place->start = record.start;
	}
	join_neighbours(records);
}

void records_cover(struct map_records *records, struct range range, uint64_t primaries)
{
	while (!range_is_empty(range)) {
		const struct map_record *next = records_next(records, range.start);
		uint64_t end = next ? min64(next->start, range.end) : range.end;

		if (next && next->start <= range.start) {
			range.start = next->end;
			continue;
		}
		insert(records, next ? (unsigned)(next - records->at) : records->count,
		       (struct map_record){ range.start, end, primaries });
		range.start = end;
	}
}

void records_trim(struct map_records *to, const struct map_records *from,
		  next_needed_fn *next_needed, const void *arg)
{
	to->count = 0;
	for_each_record (record, from) {
		/* Each later record may need an entry. */
		unsigned room = MAX_MAP_RECORDS - (unsigned)(from->at + from->count - record - 1);
		struct map_record *last = NULL;

		for (struct range rest = record_range(record); !range_is_empty(rest);) {
			struct range part = range_overlap(next_needed(arg, rest.start), rest);

			if (range_is_empty(part))
				break;
			if (!last || (last->end < part.start && to->count < room)) {
				last = &to->at[to->count++];
				*last = (struct map_record){ part.start, 0, record->primaries };
			}
			last->end = rest.start = part.end;
		}
	}
	join_neighbours(to);
}
