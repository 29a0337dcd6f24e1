/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/remap.h"

#include <sys/mman.h>

#include "group/span.h"
#include "map/cover.h"
#include "map/revoke.h"

/* A part of a map that is contiguous on one member. */
struct run {
	const struct pinned *pin;
	const struct map *map;
	const struct group *group;
	const struct member_set *set;
	uint64_t offset;   /* in the volume */
	struct spot spot;  /* the first choice */
	struct span focus; /* if not empty, the byte that a load needs */
};

/* The first run of a range. `next` is the member set to use if it is that of the run's group. */
static struct run run_at(const struct pinned *pin, const struct map *map, struct range range,
			 const struct group *group, const struct member_set *next)
{
	struct place place = volume_place(pin->vol, range.start);
	const struct member_set *set =
		next && place.group == group ? next : group_members(place.group);
	struct spot spot = group_spot(place.group, set, map->node, place.offset);

	spot.span.len = min64(spot.span.len, min64(place.len, range.end - range.start));
	return (struct run){ pin, map, place.group, set, range.start, spot, { 0, 0 } };
}

/* How many positions, from the first choice on, could serve. */
static unsigned choices(const struct run *run)
{
	return run->group->parities || run->map->writable ? 1 : run->group->width;
}

static bool map_copy(const struct run *run, struct span clean, int *rc)
{
	for (unsigned i = 0; i < choices(run); i++) {
		struct member *member = run->set->holder[wrap(run->group, run->spot.position + i)];

		if (!member || !(member->caps & MEMBER_MAPPED) ||
		    (clean.len && !is_usable(run->group, member, clean)))
			continue;
		*rc = member_map_at(member, map_address_of(run->map, run->offset),
				    run->group->data_offset + run->spot.span.offset,
				    run->spot.span.len, run->map->writable);
		if (!*rc)
			return true;
	}
	return false;
}

static int cover_run(const struct run *run)
{
	return map_cover(run->pin->vol, run->map,
			 (struct range){ run->offset, run->offset + run->spot.span.len });
}

/*
 * Maps as much of the start of a run as one copy has without a bad block, and shortens the run to
 * that. A redundant group's bad block may be in the middle of a repair, and read as rubbish. So
 * where every copy has one, the unit gives SIGBUS until a load's address chooses the copy, and for
 * as long as any repair is running.
 */
static int map_run(struct run *run)
{
	struct span *span = &run->spot.span;
	uint64_t align = run->map->align;
	int rc = -EIO;

	if (!run->group->tolerance) {
		map_copy(run, (struct span){ 0, 0 }, &rc);
		return rc;
	}
	if (choices(run) == 1 && !is_alive(run->set->holder[run->spot.position]))
		return cover_run(run);
	while (!map_copy(run, *span, &rc) && rc == -EIO && span->len > align)
		span->len = round_up(span->len / 2, align);
	if (rc != -EIO || (run->focus.len && !atomic_load(&run->group->blocks_in_repair) &&
			   map_copy(run, run->focus, &rc)))
		return rc;
	return cover_run(run);
}

/*
 * Maps a run, but gives SIGBUS for its lost parts, so that the zeros in their place are never seen.
 */
static int map_around_lost(struct run run)
{
	uint64_t end = run.offset + run.spot.span.len;
	uint64_t align = run.map->align;
	int rc = 0;

	while (!rc && run.offset < end) {
		const struct range *lost =
			ranges_next(&run.pin->membership->state.lost, run.offset);
		bool is_lost = lost && round_down(lost->start, align) <= run.offset;
		uint64_t until = !lost	   ? end
				 : is_lost ? round_up(lost->end, align)
					   : round_down(lost->start, align);

		run.spot.span.len = min64(until, end) - run.offset;
		rc = is_lost ? cover_run(&run) : map_run(&run);
		run.spot.span.offset += run.spot.span.len;
		run.offset += run.spot.span.len;
	}
	return rc;
}

/* The aligned units of a map that hold a range of the volume. */
static struct range units_around(const struct pmraid *vol, const struct map *map,
				 struct range range)
{
	return range_overlap(map_range(vol, map),
			     (struct range){ round_down(range.start, map->align),
					     round_up(range.end, map->align) });
}

/* The first run of a range, as whole units. Under a read-only map, a record may end inside one. */
static struct run units_at(const struct pinned *pin, const struct map *map, struct range range,
			   const struct group *group, const struct member_set *next)
{
	struct run run = run_at(pin, map, range, group, next);

	run.spot.span.len = round_up(run.spot.span.len, map->align);
	return run;
}

static int map_units(const struct pinned *pin, const struct map *map, struct range range)
{
	int rc = 0;

	for (range = units_around(pin->vol, map, range); !rc && !range_is_empty(range);) {
		struct run run = units_at(pin, map, range, NULL, NULL);

		rc = map_around_lost(run);
		range.start += run.spot.span.len;
	}
	return rc;
}

int remap_all(const struct pinned *pin, const struct map *map)
{
	return map_units(pin, map, map_range(pin->vol, map));
}

bool remap_units(const struct pinned *pin, const struct map *map, struct range range)
{
	return !map_units(pin, map, range);
}

bool remap_for_byte(const struct pinned *pin, const struct map *map, uint64_t offset)
{
	struct range unit = units_around(pin->vol, map, (struct range){ offset, offset + 1 });
	struct run run = units_at(pin, map, unit, NULL, NULL);

	run.focus = (struct span){ run.spot.span.offset + (offset - unit.start), 1 };
	return !map_around_lost(run);
}

/* Maps a group's runs from `set`. On parity, only those of the `changed` positions. */
static void map_group(const struct pinned *pin, const struct map *map, const struct group *group,
		      const struct member_set *set, uint64_t changed)
{
	for (struct range rest = map_range(pin->vol, map); !range_is_empty(rest);) {
		struct run run = units_at(pin, map, rest, group, set);

		/* A fault is better than a copy that is falling behind. */
		if (run.group == group && (!group->parities || changed & bit(run.spot.position)) &&
		    map_around_lost(run))
			mprotect(map_address_of(map, run.offset), run.spot.span.len, PROT_NONE);
		rest.start += run.spot.span.len;
	}
}

void remap_group_of(const struct pinned *pin, const struct map *map, const struct group *group)
{
	map_group(pin, map, group, group_members(group), UINT64_MAX);
}

/* Whether `next` has a primary in a span where `set` had another, or none. */
static bool has_new_primary(const struct member_set *set, const struct member_set *next,
			    struct span span)
{
	for (const struct primary *is = next->primaries; is < next->primaries + next->primary_count;
	     is++) {
		uint64_t start = max64(is->start, span.offset),
			 end = min64(is->end, span_end(span));
		const struct primary *was = primary_at(set, start);

		if (start < end && (!was || was->end < end || was->position != is->position))
			return true;
	}
	return false;
}

void remap_group(const struct pinned *pin, const struct group *group, const struct member_set *next)
{
	const struct member_set *set = group_members(group);
	bool some_stay = false;
	uint64_t changed = 0;

	for (unsigned position = 0; set && position < group->width; position++) {
		changed |= set->holder[position] != next->holder[position] ? bit(position) : 0;
		some_stay |= next->holder[position] != NULL;
	}
	for_each_map (map, pin->vol) {
		struct span span =
			geometry_span(pin->vol->geometry, group, map_range(pin->vol, map));

		if (map->has_primary)
			revoke_if_primary_leaves(pin, map, group, changed);
		else if (some_stay && !atomic_load(&map->hold.revoked) &&
			 (changed || has_new_primary(set, next, span)))
			map_group(pin, map, group, next, changed);
	}
	revocations_announce(pin);
}

void remap_range(const struct pinned *pin, struct range range)
{
	for_each_map (map, pin->vol)
		if (!revoke_if_primary_is_bad(pin, map, range))
			map_units(pin, map, range);
	revocations_announce(pin);
}

/* The positions whose bytes have places of their own in the volume. */
static unsigned data_positions(const struct group *group)
{
	return has_strips(group) ? 0 : group->parities ? group->width : 1;
}

char *maps_address_of(const struct pmraid *vol, const struct group *group, struct span span)
{
	for (unsigned position = 0; position < data_positions(group); position++) {
		struct span rest = span;
		struct range range;

		while (geometry_next_range(vol->geometry, group, position, &rest, &range)) {
			for_each_map (map, vol) {
				struct range part = range_overlap(range, map_range(vol, map));

				if (!range_is_empty(part))
					return map_address_of(map, part.start);
			}
		}
	}
	return NULL;
}

/*
 * For a plain group: makes the units with bad blocks give SIGBUS. There is no other copy, so a
 * writing handle is about to record those blocks as lost.
 */
static void cover_bad_units(const struct pinned *pin, const struct map *map, struct range units)
{
	for (uint64_t at = units.start; at < units.end; at += map->align) {
		struct run run =
			run_at(pin, map, (struct range){ at, at + map->align }, NULL, NULL);
		struct member *member = run.set->holder[0];

		if (member && !is_usable(run.group, member, run.spot.span))
			cover_run(&run);
	}
}

static void remap_suspect(const struct pinned *pin, struct map *map, const struct group *group,
			  struct range range)
{
	struct range units = units_around(pin->vol, map, range);

	if (range_is_empty(units) || revoke_if_primary_is_bad(pin, map, units))
		return;
	if (!group->tolerance) {
		if (pin->vol->access == MEMBER_WRITE)
			cover_bad_units(pin, map, units);
	} else if (map_units(pin, map, units)) {
		map_cover(pin->vol, map, units); /* or the load would meet the poison for ever */
	}
}

void remap_around_bad_blocks(const struct pinned *pin, const struct group *group, struct span span)
{
	for (unsigned position = 0; position < data_positions(group); position++) {
		struct span rest = span;
		struct range range;

		while (geometry_next_range(pin->vol->geometry, group, position, &rest, &range))
			for_each_map (map, pin->vol)
				remap_suspect(pin, map, group, range);
	}
}
