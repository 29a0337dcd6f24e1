/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/place.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/address_space.h"
#include "io/stand_in.h"
#include "platform/map_count.h"

/* The size of the chunks that a zone is mapped by; 0 if it lies together on each member. */
static uint64_t chunk_of(const struct zone *zone)
{
	return zone->groups->parities  ? bit(zone->groups->row_shift)
	       : zone->group_count > 1 ? bit(zone->chunk_shift)
				       : 0;
}

/* The alignment that suits every copy that may come to be mapped. */
static int find_alignment(const struct pinned *pin, uint64_t *align)
{
	const struct membership *membership = pin->membership;
	const struct state *state = &membership->state;

	*align = (uint64_t)sysconf(_SC_PAGESIZE);
	for (unsigned slot = 0; slot < state->slot_count; slot++) {
		const struct group *group = group_of_slot(pin->vol, slot);
		uint64_t chunk = chunk_of(&pin->vol->geometry->zones[zone_of_slot(state, slot)]);
		const struct member *member = membership->slots[slot].holder;

		if (!member || !(member->caps & MEMBER_MAPPED))
			continue;
		if ((chunk | group->data_offset | group->data_bytes) % member->align)
			return refuse(-ENOTSUP,
				      "%s can only be mapped in units of %" PRIu64
				      " KiB; use pmraid_read(), or make the volume with chunks "
				      "that large",
				      member->path, member->align / KIB);
		*align = max64(*align, member->align);
	}
	return 0;
}

static int check_mappings(const struct pmraid *vol, const struct map *map)
{
	uint64_t chunk = chunk_of(vol->geometry->zones);
	uint64_t splits = 0;
	uint64_t needed = 1;
	uint64_t limit;
	uint64_t left;

	for_each_zone (zone, vol->geometry) {
		struct range part = range_overlap(map_range(vol, map),
						  (struct range){ zone->offset, zone->end });

		if (!range_is_empty(part))
			needed += chunk_of(zone) ? (part.end - part.start - 1) / chunk_of(zone) + 1
						 : 1;
	}
	/* A stand-in that is smaller than its chunk cuts that mapping in three. */
	if (vol->geometry->groups->parities && chunk > STAND_IN_BYTES)
		splits = min64(map->bytes / STAND_IN_BYTES, UINT64_C(2) * MOST_STAND_INS);
	if (map_count_allows(needed + splits, &left, &limit))
		return 0;
	if (vol->geometry->groups->parities)
		left -= min64(left, UINT64_C(2) * MOST_STAND_INS);
	if (needed <= 2 || !left)
		return refuse(
			-ENOMEM,
			"the process has too many mappings for another map: vm.max_map_count is "
			"%" PRIu64 "; unmap some, or raise the limit",
			limit);
	chunk = max64(chunk, MIN_CHUNK_BYTES);
	while (chunk < MAX_CHUNK_BYTES && map->bytes / chunk >= max64(left, 1))
		chunk *= 2;
	return refuse(-ENOMEM,
		      "mapping %" PRIu64 " chunks would exceed vm.max_map_count (%" PRIu64
		      ", with %" PRIu64
		      " to spare); map a smaller window, raise the limit, or use chunks of %" PRIu64
		      " KiB",
		      needed - 1, limit, left, chunk / KIB);
}

/* Addresses that agree with the volume's offsets in their low bits let Linux use huge pages. */
static int reserve(struct map *map, uint64_t align)
{
	size_t bytes = map->bytes;

	map->base = address_space_reserve(bytes, align, map->offset);
	if (map->base)
		return 0;
	return refuse(-ENOMEM,
		      "there is no room for %zu bytes in the address space; map a smaller window",
		      bytes);
}

/*
 * The unit to which a map's ends are rounded out. Linux gives a huge page only to a mapping that
 * covers all of it.
 */
static uint64_t map_unit(const struct pmraid *vol, uint64_t align)
{
	for_each_zone (zone, vol->geometry)
		if (chunk_of(zone) % HUGE_PAGE_BYTES)
			return align;
	return max64(align, HUGE_PAGE_BYTES);
}

int map_check_local(const struct pmraid *vol)
{
	for_each_group (group, vol->geometry)
		if (group_members(group)->live && !group_members(group)->local)
			return refuse(-ENOTSUP,
				      "some of the volume has only remote copies, which cannot "
				      "be mapped; use pmraid_read()");
	return 0;
}

int map_place(const struct pinned *pin, struct map *map, uint64_t offset, size_t len)
{
	const struct pmraid *vol = pin->vol;
	int rc = find_alignment(pin, &map->align);
	uint64_t unit;

	if (!rc)
		rc = map_check_local(vol);
	if (rc)
		return rc;
	unit = map_unit(vol, map->align);
	map->offset = round_down(offset, unit);
	map->bytes = round_up(offset + max64(len, 1), unit) - map->offset;
	rc = check_mappings(vol, map);
	if (!rc)
		rc = reserve(map, max64(map->align, HUGE_PAGE_BYTES));
	if (rc)
		return rc;
	map->addr = map_address_of(map, offset);
	map->len = len;
	return 0;
}
