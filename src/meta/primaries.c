/* SPDX-License-Identifier: BSD-3-Clause */
/* Naming a new primary for a map record, and noting the ranges that are stale. */
#include "meta/map_records.h"
#include "meta/private.h"

void stale_add(struct meta *meta, struct range range)
{
	struct ranges *stale = &meta->stale;

	if (range_is_empty(range)) /* as is that of a map of no bytes at the volume's end */
		return;
	/* A full list becomes one range. That costs only time, as the records bound the resync. */
	if (!ranges_add(stale, range.start, range.end))
		ranges_add(stale, min64(stale->at[0].start, range.start),
			   max64(stale->at[stale->count - 1].end, range.end));
	meta->trim_due = true;
}

uint64_t choose_primary(uint64_t recorded, uint64_t holders, uint64_t local)
{
	uint64_t fit = local ? local : holders;

	return recorded & fit || !fit ? recorded : bit(lowest_bit(fit));
}

void record_primaries(struct meta *meta, const struct member_list *survivors)
{
	const struct geometry *geometry = meta->vol->geometry;
	struct state *next = &meta->next;
	uint64_t holders = 0, local = 0;

	for (unsigned i = 0; i < survivors->count; i++) {
		const struct member *member = survivors->at[i];
		const struct slot_state *slot = &next->slots[member->slot];

		if (slot->failed || !same_uuid(slot->holder, member->uuid))
			continue;
		holders |= bit(member->slot);
		local |= member->caps & MEMBER_MAPPED ? bit(member->slot) : 0;
	}
	for (struct map_record *record = next->maps.at; record < next->maps.at + next->maps.count;
	     record++) {
		for_each_group (group, geometry) {
			uint64_t slots = low_bits(group->width) << group->first_slot;
			uint64_t was = record->primaries & slots;
			uint64_t is = choose_primary(was, holders & slots, local & slots);

			record->primaries ^= was ^ is;
			if (is != was && geometry_span(geometry, group, record_range(record)).len)
				stale_add(meta, record_range(record));
		}
	}
}

uint64_t stale_bytes(const struct meta *meta)
{
	return min64(ranges_bytes(&meta->stale), records_bytes(&meta->now->state.maps));
}
