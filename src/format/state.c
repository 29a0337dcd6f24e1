/* SPDX-License-Identifier: BSD-3-Clause */
/* The rules of each level, and the checks that a decoded state must pass. */
#include "format/state.h"

#include <string.h>

#include "format/sum.h"

static const struct level_rules levels[] = {
	[PMRAID_LEVEL_0] = { "0", LAYOUT_PLAIN, 1, 1, 0, 2 * MIB },
	[PMRAID_LEVEL_LINEAR] = { "linear", LAYOUT_PLAIN, 1, 1, 0, 0 },
	[PMRAID_LEVEL_1] = { "1", LAYOUT_MIRROR, 2, 0, 0, 0 },
	[PMRAID_LEVEL_4] = { "4", LAYOUT_PARITY_LAST, 3, 0, 1, 64 * KIB },
	[PMRAID_LEVEL_5] = { "5", LAYOUT_PARITY_ROTATING, 3, 0, 1, 64 * KIB },
	[PMRAID_LEVEL_6] = { "6", LAYOUT_DOUBLE_ROTATING, 4, 0, 2, 64 * KIB },
	[PMRAID_LEVEL_10] = { "10", LAYOUT_MIRROR, 4, 2, 0, 2 * MIB },
};

const struct area default_areas[AREA_COUNT] = {
	[AREA_DIRTY_MAP] = { 128 * KIB, DIRTY_MAP_BYTES },
	[AREA_LOG] = { 256 * KIB, CELL_BYTES *LOG_CELLS },
	[AREA_LANES] = { 4608 * KIB, LANE_BYTES *LANES },
};

const struct level_rules *level_rules(enum pmraid_level level)
{
	return level >= PMRAID_LEVEL_0 && (size_t)level < COUNT_OF(levels) ? &levels[level] : NULL;
}

unsigned level_tolerance(const struct level_rules *rules, unsigned width)
{
	return rules->parities ? rules->parities : width - 1;
}

static unsigned zone_data_members(const struct state *state, const struct zone_shape *zone)
{
	return zone->width - level_tolerance(level_rules(state->level), zone->width);
}

/* Whole cache lines, so that every fragment can be streamed. */
uint64_t zone_fragment_bytes(const struct state *state, const struct zone_shape *zone)
{
	unsigned data_members = zone_data_members(state, zone);

	return round_up((state->page_bytes + data_members - 1) / data_members, 64);
}

/* A row holds whole 4 KiB blocks, so that the volume does, as its users expect of a device. */
uint64_t zone_pages_per_row(const struct state *state, const struct zone_shape *zone)
{
	return round_down(zone->chunk_bytes / zone_fragment_bytes(state, zone),
			  max64(BLOCK_BYTES / state->page_bytes, 1));
}

uint64_t zone_sums_per_fragment(const struct state *state, const struct zone_shape *zone)
{
	return round_up(zone_fragment_bytes(state, zone), BLOCK_BYTES) / BLOCK_BYTES;
}

/* The end of a chunk, which holds no page, is cut into fragments as well. */
uint64_t zone_sums_per_chunk(const struct state *state, const struct zone_shape *zone)
{
	uint64_t fragment = zone_fragment_bytes(state, zone);

	return (zone->chunk_bytes + fragment - 1) / fragment * zone_sums_per_fragment(state, zone);
}

uint64_t zone_sums_bytes(const struct state *state, const struct zone_shape *zone)
{
	if (!state_has_sums(state))
		return 0;
	if (!state->page_bytes)
		return zone->data_bytes / BLOCK_BYTES * SUM_BYTES;
	return zone->data_bytes / zone->chunk_bytes * zone_sums_per_chunk(state, zone) * SUM_BYTES;
}

uint64_t state_sums_bytes(const struct state *state)
{
	uint64_t bytes = 0;

	for (unsigned zone = 0; zone < state->zone_count; zone++)
		bytes = max64(bytes, zone_sums_bytes(state, &state->zones[zone]));
	return bytes;
}

uint64_t zone_member_bytes(const struct state *state, const struct zone_shape *zone)
{
	return max64(zone->data_offset + zone->data_bytes,
		     round_up(zone->sums_offset + zone_sums_bytes(state, zone), BLOCK_BYTES));
}

bool zone_sums_fit(const struct state *state, const struct zone_shape *zone)
{
	return fits(zone->sums_offset, zone_sums_bytes(state, zone),
		    zone->sums_offset < zone->data_offset + zone->data_bytes ? zone->data_offset
									     : MAX_MEMBER_BYTES);
}

uint64_t zone_bytes(const struct state *state, const struct zone_shape *zone)
{
	if (state->page_bytes)
		return zone->data_bytes / zone->chunk_bytes * zone_pages_per_row(state, zone) *
		       state->page_bytes;
	return zone->data_bytes * zone_data_members(state, zone) * zone->groups;
}

uint64_t state_bytes(const struct state *state)
{
	uint64_t bytes = 0;

	for (unsigned zone = 0; zone < state->zone_count; zone++)
		bytes += zone_bytes(state, &state->zones[zone]);
	return bytes;
}

unsigned zone_of_slot(const struct state *state, unsigned slot)
{
	unsigned zone = 0;

	for (; slot >= state->zones[zone].groups * state->zones[zone].width; zone++)
		slot -= state->zones[zone].groups * state->zones[zone].width;
	return zone;
}

unsigned slot_held_by(const struct state *state, const uint8_t uuid[UUID_BYTES])
{
	for (unsigned slot = 0; slot < state->slot_count; slot++)
		if (same_uuid(state->slots[slot].holder, uuid))
			return slot;
	return PMRAID_NO_SLOT;
}

/* The length of the UTF-8 character at `text`; 0 if it is malformed or a control character. */
static unsigned printable_bytes(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0x20, 0xa0, 0x800, 0x10000 };
	unsigned bytes = text[0] < 0x80 ? 1 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes == 1 ? text[0] : text[0] & (0xffU >> (bytes + 1));

	if (bytes > 1 && (text[0] < 0xc0 || text[0] > 0xf4))
		return 0;
	for (unsigned i = 1; i < bytes; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	if (code < least[bytes] || code == 0x7f || code > 0x10ffff || (code >> 11) == 0xd800 >> 11)
		return 0;
	return bytes;
}

bool name_is_valid(const char *name)
{
	if (strnlen(name, PMRAID_NAME_BYTES) == PMRAID_NAME_BYTES)
		return false;
	while (*name) {
		unsigned bytes = printable_bytes((const unsigned char *)name);

		if (!bytes)
			return false;
		name += bytes;
	}
	return true;
}

/* Where the metadata ends, or 0 if its areas are out of order or of the wrong size. */
static uint64_t metadata_end(const struct state *state)
{
	uint64_t end = 2 * SUPERBLOCK_BYTES;

	for (unsigned id = 0; id < AREA_COUNT; id++) {
		const struct area *area = &state->areas[id];

		if (area->offset < end || area->offset > MAX_MEMBER_BYTES ||
		    area->offset % BLOCK_BYTES || area->bytes != default_areas[id].bytes)
			return 0;
		end = area->offset + area->bytes;
	}
	return end;
}

static bool zone_is_valid(const struct zone_shape *zone, const struct level_rules *rules,
			  uint64_t metadata_bytes)
{
	uint64_t chunk = zone->chunk_bytes;

	if (zone->layout != rules->layout || zone->groups > MAX_SLOTS || zone->width > MAX_SLOTS ||
	    zone->groups * zone->width < rules->least_members)
		return false;
	if (rules->width ? zone->width != rules->width : zone->groups != 1)
		return false;
	if (!rules->default_chunk) {
		if (chunk || zone->groups != 1)
			return false;
	} else if (!is_power_of_two(chunk) || chunk < MIN_CHUNK_BYTES || chunk > MAX_CHUNK_BYTES) {
		return false;
	}
	return zone->data_offset >= metadata_bytes && zone->data_offset % HUGE_PAGE_BYTES == 0 &&
	       zone->data_bytes && zone->data_bytes % max64(chunk, HUGE_PAGE_BYTES) == 0 &&
	       fits(zone->data_offset, zone->data_bytes, MAX_MEMBER_BYTES);
}

static bool table_is_valid(const struct state *state, const struct zone_shape *zone,
			   uint64_t metadata_bytes)
{
	return zone->layout != LAYOUT_PLAIN && zone->sums_offset >= metadata_bytes &&
	       zone->sums_offset % BLOCK_BYTES == 0 && zone_sums_fit(state, zone);
}

static bool shape_is_valid(const struct state *state)
{
	const struct level_rules *rules = level_rules(state->level);
	uint64_t metadata_bytes = metadata_end(state);
	unsigned slots = 0;

	if (!rules || !metadata_bytes || state->placement > PMRAID_PLACE_ACROSS_NODES)
		return false;
	if (state->features.incompatible & bit(FEATURE_PAGE_STRIPS) &&
	    !(rules->parities && page_size_is_valid(state->page_bytes)))
		return false;
	for (unsigned zone = 0; zone < state->zone_count; zone++) {
		if (!zone_is_valid(&state->zones[zone], rules, metadata_bytes) ||
		    (state->page_bytes && !zone_pages_per_row(state, &state->zones[zone])) ||
		    (state_has_sums(state) &&
		     !table_is_valid(state, &state->zones[zone], metadata_bytes)))
			return false;
		slots += state->zones[zone].groups * state->zones[zone].width;
	}
	return slots && slots == state->slot_count;
}

/* One member may not sit in two slots. */
static bool slots_share_a_member(const struct slot_state *a, const struct slot_state *b)
{
	return same_uuid(a->holder, b->holder) || (a->joining && same_uuid(a->joiner, b->holder)) ||
	       (b->joining && same_uuid(a->holder, b->joiner)) ||
	       (a->joining && b->joining && same_uuid(a->joiner, b->joiner));
}

static bool slots_are_valid(const struct state *state)
{
	for (unsigned index = 0; index < state->slot_count; index++) {
		const struct slot_state *slot = &state->slots[index];
		const struct zone_shape *zone = &state->zones[zone_of_slot(state, index)];

		if (slot->checkpoint > zone->data_bytes || slot->checkpoint % BLOCK_BYTES)
			return false;
		if (slot->joining && !slot->failed && same_uuid(slot->holder, slot->joiner))
			return false;
		if (slot->partial && !(slot->joining && slot->failed && slot->left_id))
			return false;
		for (unsigned other = 0; other < index; other++)
			if (slots_share_a_member(slot, &state->slots[other]))
				return false;
	}
	return true;
}

static bool history_is_valid(const struct state *state)
{
	bool found = false;

	for (unsigned i = 0; i < state->history_count; i++) {
		const struct epoch *epoch = &state->history[i];

		if (!epoch->id || epoch->number >= bit(62))
			return false;
		found |= epoch->id == state->epoch_id && epoch->number == state->epoch_number;
	}
	return found;
}

static bool lost_ranges_are_valid(const struct state *state)
{
	uint64_t size = state_bytes(state);

	for (unsigned i = 0; i < state->lost.count; i++) {
		const struct range *range = &state->lost.at[i];

		if (range->start >= range->end || range->end > size ||
		    (i && range->start <= range[-1].end))
			return false;
	}
	return true;
}

static bool has_one_primary_a_group(const struct state *state, uint64_t primaries)
{
	unsigned slot = 0;

	for (const struct zone_shape *zone = state->zones; zone < state->zones + state->zone_count;
	     zone++)
		for (unsigned group = 0; group < zone->groups; group++, slot += zone->width)
			if (slot >= MAX_SLOTS ||
			    count_bits(primaries >> slot & low_bits(zone->width)) != 1)
				return false;
	return !(primaries & ~low_bits(slot));
}

static bool map_records_are_valid(const struct state *state)
{
	for (unsigned i = 0; i < state->maps.count; i++) {
		const struct map_record *record = &state->maps.at[i];

		if (record->start >= record->end || record->end > state_bytes(state) ||
		    (record->start | record->end) % BLOCK_BYTES ||
		    (i && record->start < record[-1].end) ||
		    !has_one_primary_a_group(state, record->primaries))
			return false;
	}
	return !state->maps.count ||
	       (state->zones[0].layout == LAYOUT_MIRROR && !state_has_sums(state));
}

bool state_is_valid(const struct state *state)
{
	return name_is_valid(state->name) && shape_is_valid(state) && slots_are_valid(state) &&
	       history_is_valid(state) && lost_ranges_are_valid(state) &&
	       map_records_are_valid(state);
}
