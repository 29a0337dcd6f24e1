/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/revoke.h"

#include <inttypes.h>

#include "group/span.h"
#include "map/cover.h"

#define REVOKED_FOR_ITS_PRIMARY "has lost its primary, or a part of it"
#define REVOKED_FOR_A_LATE_WRITE "lay under an atomic write that had to wait for space"

/* It is marked first, so that a persist of any store that the cover cuts off cannot succeed. */
static void revoke_map(const struct pinned *pin, struct map *map, const char *cause)
{
	if (atomic_load(&map->hold.revoked))
		return;
	atomic_store(&map->revoked_for, cause);
	meta_revoke_hold(pin, &map->hold);
	map_cover(pin->vol, map, map_range(pin->vol, map));
}

void revoke_if_primary_leaves(const struct pinned *pin, struct map *map, const struct group *group,
			      uint64_t positions)
{
	struct span span = geometry_span(pin->vol->geometry, group, map->hold.range);

	for (uint64_t at = span.offset; positions && at < span_end(span);) {
		struct spot spot = copy_spot(group, group_members(group), 0, at);

		if (positions & bit(spot.position))
			revoke_map(pin, map, REVOKED_FOR_ITS_PRIMARY);
		at += spot.span.len;
	}
}

static bool primary_is_bad(const struct pmraid *vol, struct range range)
{
	while (!range_is_empty(range)) {
		struct place place = volume_place(vol, range.start);
		const struct member_set *set = group_members(place.group);
		struct spot spot = copy_spot(place.group, set, 0, place.offset);
		struct member *primary = set->holder[spot.position];
		uint64_t start = place.group->data_offset + spot.span.offset;

		spot.span.len = min64(spot.span.len, min64(place.len, range.end - range.start));
		if (!primary || !is_usable(place.group, primary, spot.span) ||
		    bounce_next(primary, start) < start + spot.span.len)
			return true;
		range.start += spot.span.len;
	}
	return false;
}

bool revoke_if_primary_is_bad(const struct pinned *pin, struct map *map, struct range range)
{
	if (map->has_primary && primary_is_bad(pin->vol, range_overlap(range, map->hold.range)))
		revoke_map(pin, map, REVOKED_FOR_ITS_PRIMARY);
	return atomic_load(&map->hold.revoked);
}

void revocations_announce(const struct pinned *pin)
{
	for_each_map (map, pin->vol) {
		struct subject subject = { PMRAID_NO_SLOT, NULL, map_offset_of(map, map->addr),
					   map->len };

		if (!atomic_load(&map->hold.revoked) || map->revocation_told)
			continue;
		map->revocation_told = true;
		event_raise(&pin->vol->events, PMRAID_EVENT_MAP_REVOKED, subject,
			    "the writable map of %" PRIu64 " bytes at offset %" PRIu64
			    " %s, so stores that were not persisted may be gone; unmap it and map "
			    "it again",
			    subject.len, subject.offset, atomic_load(&map->revoked_for));
	}
}

void revoke_range(const struct pinned *pin, struct range range)
{
	for_each_map (map, pin->vol) {
		uint64_t start = map_offset_of(map, map->addr);

		if (map->writable && !range_is_empty(range_overlap(
					     range, (struct range){ start, start + map->len })))
			revoke_map(pin, map, REVOKED_FOR_A_LATE_WRITE);
	}
	revocations_announce(pin);
}

int refuse_revoked(const struct map *map)
{
	return refuse(
		-EIO,
		"the map %s, so stores that were not persisted may be gone; unmap it, and a new "
		"map has all that were",
		atomic_load(&map->revoked_for));
}
