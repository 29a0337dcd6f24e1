/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the ranges in doubt from the metadata: the dirty map and the logs. */
#include "format/bytes.h"
#include "group/dirty.h"
#include "rescue/private.h"

/* With page strips, whole pages are given up once there are this many ranges. */
#define MOST_EXACT_RANGES ((size_t)4 * MAX_RANGES)

static void doubt_in_strips(struct pmraid_rescue *rescue, const struct group *group,
			    uint64_t positions, struct span span)
{
	uint64_t start = geometry_offset(rescue->vol->geometry, group, 0);
	uint64_t page_bytes = group->strips.page_bytes;
	struct doubt *doubt = &rescue->doubt;
	struct range found;
	unsigned position;

	doubt->joined |= doubt->count > MOST_EXACT_RANGES;
	if (doubt->joined) {
		uint64_t row = span.offset >> group->row_shift;
		uint64_t column = span.offset - row_offset(group, row);
		uint64_t first = column / group->strips.fragment_bytes;
		uint64_t past = (column + span.len - 1) / group->strips.fragment_bytes + 1;

		start += row * group->row_bytes;
		doubt_add(doubt,
			  (struct range){ start + first * page_bytes,
					  start + min64(past * page_bytes, group->row_bytes) });
		return;
	}
	for_each_bit (position, positions)
		for (struct span rest = span;
		     rest.len && group_next_range(group, position, &rest, &found);)
			doubt_add(doubt, (struct range){ start + found.start, start + found.end });
}

static void doubt_in_row(struct pmraid_rescue *rescue, const struct group *group,
			 uint64_t positions, struct span span)
{
	unsigned first = first_data_position(group, span.offset >> group->row_shift);
	uint64_t with_data = 0;
	struct range found;

	for (unsigned index = 0; index < group->data_members; index++) {
		unsigned position = wrap(group, first + index);
		struct span rest = span;

		with_data |= positions & bit(position);
		if (!has_strips(group) && positions & bit(position) &&
		    geometry_next_range(rescue->vol->geometry, group, position, &rest, &found))
			doubt_add(&rescue->doubt, found);
	}
	if (has_strips(group) && with_data)
		doubt_in_strips(rescue, group, with_data, span);
}

void doubt_positions(struct pmraid_rescue *rescue, const struct group *group, uint64_t positions,
		     struct span span)
{
	struct range found;

	if (!group->parities) {
		while (positions &&
		       geometry_next_range(rescue->vol->geometry, group, 0, &span, &found))
			doubt_add(&rescue->doubt, found);
		return;
	}
	positions |= low_bits(group->width) & ~all_holders(rescue, group);
	for (struct span part = span; part.offset < span_end(span); part.offset += part.len) {
		part.len = clip_to_unit(part.offset, span_end(span) - part.offset,
					bit(group->row_shift));
		doubt_in_row(rescue, group, positions, part);
	}
}

static bool has_redundancy(const struct pmraid_rescue *rescue, const struct group *group)
{
	return count_bits(all_holders(rescue, group)) > group->data_members;
}

/* Each holder gets a mark before the write that it is for, so one holder's map is enough. */
static bool load_dirty_map(const struct pmraid_rescue *rescue, struct group *group)
{
	uint64_t sources = holders_of(rescue, group, STANDING_CURRENT, STANDING_CURRENT);

	if (!sources || !group->tolerance || rescue->all_suspect)
		return false;
	dirty_load(group, entry_at(rescue, group, lowest_bit(sources))->member);
	return true;
}

/* A file that was cut short and made long again has holes where a current member has none. */
static void doubt_holes(struct pmraid_rescue *rescue, const struct group *group, unsigned position)
{
	const struct member *member = entry_at(rescue, group, position)->member;
	uint64_t end = group->data_offset + group->data_bytes;
	bool some_are_full = false;
	unsigned other;

	for_each_bit (other, holders_of(rescue, group, STANDING_CURRENT, STANDING_CURRENT))
		some_are_full |= !member_is_sparse(entry_at(rescue, group, other)->member);
	if (!some_are_full || !member_is_sparse(member))
		return;
	for (uint64_t at = member_next_hole(member, group->data_offset), past; at < end;
	     at = member_next_hole(member, past)) {
		past = min64(max64(member_next_data(member, at), at + 1), end);
		doubt_positions(rescue, group, bit(position),
				(struct span){ at - group->data_offset, past - at });
	}
}

static void doubt_unseen(struct pmraid_rescue *rescue, struct group *group)
{
	bool has_map = load_dirty_map(rescue, group);
	uint64_t unknown = 0, suspects = 0;
	unsigned position;

	rescue->with_dirty_map |= has_map ? group_bit(rescue, group) : 0;
	/* With no redundancy, nothing can show that a member with no seal is current. */
	if (!has_redundancy(rescue, group))
		unknown = rescue->all_suspect
				  ? all_holders(rescue, group)
				  : holders_of(rescue, group, STANDING_UNPROVEN, STANDING_UNPROVEN);
	for (struct span span = { 0, 0 }; span.offset < group->data_bytes;
	     span.offset += span.len) {
		uint64_t positions = unknown;

		span.len = min64(bit(group->dirty_shift), group->data_bytes - span.offset);
		for_each_bit (position, all_holders(rescue, group)) {
			const struct entry *entry = entry_at(rescue, group, position);
			bool tracked = has_map && entry->tracked;

			if (span_end(span) <= entry->filled ||
			    (tracked && !is_dirty(group, span.offset)))
				continue;
			positions |= bit(position);
			suspects |= tracked || entry->filled ? 0 : bit(position);
		}
		if (positions)
			doubt_positions(rescue, group, positions, span);
	}
	rescue->unknown_slots |= (unknown | suspects) << group->first_slot;
	if (!has_redundancy(rescue, group))
		for_each_bit (position,
			      holders_of(rescue, group, STANDING_COMPLETE, STANDING_STALE))
			doubt_holes(rescue, group, position);
}

/* A wipe starts at the member's start, so it did not reach a cell that follows anything but zeros.
 */
static uint64_t wiped_cells(const struct group *group, struct member *member)
{
	char block[BLOCK_BYTES];

	for (uint64_t at = 0; at < LOG_CELLS * CELL_BYTES; at += sizeof(block))
		if (member_load(member, group->log_offset + at, block, sizeof(block)) &&
		    memcmp(block, zeros, sizeof(block)) != 0)
			return low_bits((unsigned)(at / CELL_BYTES) +
					(at % CELL_BYTES || !get64(block)));
	return UINT64_MAX;
}

/*
 * No record is replayed, so the row that one names may be torn. The bytes of a member that has
 * missed nothing are old or new there, but nothing can be computed from them. Checksums are not
 * looked at: a record that is not whole only adds a little doubt.
 */
static void doubt_cells(struct pmraid_rescue *rescue, const struct group *group,
			struct entry *entry)
{
	uint64_t stale = holders_of(rescue, group, STANDING_STALE, STANDING_STALE);
	uint64_t joining = holders_of(rescue, group, STANDING_JOINING, STANDING_JOINING);

	if (entry->candidate->wiped && head_state(rescue)->in_use)
		entry->blind_cells = wiped_cells(group, entry->member);
	for (unsigned cell = 0; cell < LOG_CELLS; cell++) {
		char header[RECORD_HEADER_BYTES];
		struct record record;
		struct span span;

		if (!member_load(entry->member, cell_offset(group, cell), header, sizeof(header))) {
			entry->blind_cells |= head_state(rescue)->in_use ? bit(cell) : 0;
			continue;
		}
		if (!record_decode(header, &record) ||
		    !fits(record.offset, record.len, group->data_bytes))
			continue;
		span = (struct span){ record.offset, record.len };
		/*
		 * With redundancy, the comparison finds the rows that are torn. But it believes a
		 * current member, whose block a repair may have cleared.
		 */
		if (record.kind == RECORD_REPAIR)
			doubt_positions(
				rescue, group,
				(record.mask & all_holders(rescue, group)) | stale | joining, span);
		else if (!has_redundancy(rescue, group))
			doubt_positions(rescue, group, stale, span);
	}
}

/* Whatever was written to a row, its parity members have the record. */
static void doubt_blind_rows(struct pmraid_rescue *rescue, const struct group *group)
{
	uint64_t holders = all_holders(rescue, group);
	uint64_t any = 0;
	unsigned position;

	for_each_bit (position, holders)
		any |= entry_at(rescue, group, position)->blind_cells;
	for (uint64_t row = 0; any && row_offset(group, row) < group->data_bytes; row++) {
		bool blind = false;

		for (unsigned index = group->data_members; index < group->width; index++) {
			position = wrap(group, first_data_position(group, row) + index);
			blind |= holders & bit(position) &&
				 entry_at(rescue, group, position)->blind_cells & bit(cell_of(row));
		}
		if (blind)
			doubt_positions(
				rescue, group,
				holders_of(rescue, group, STANDING_STALE, STANDING_STALE),
				(struct span){ row_offset(group, row), bit(group->row_shift) });
	}
}

void find_missed(struct pmraid_rescue *rescue, struct group *group)
{
	unsigned position;

	doubt_unseen(rescue, group);
	for_each_bit (position, all_holders(rescue, group)) {
		struct entry *entry = entry_at(rescue, group, position);

		if (group->tolerance)
			doubt_cells(rescue, group, entry);
		if (!keeps_lanes(rescue, entry))
			doubt_lanes(rescue, group, entry->member);
	}
	if (group->parities && !has_redundancy(rescue, group))
		doubt_blind_rows(rescue, group);
}
