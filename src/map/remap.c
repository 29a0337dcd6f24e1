/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/remap.h"

#include <sys/mman.h>
#include <unistd.h>

#include "group/span.h"
#include "member/bounce.h"
#include "member/space.h"

/*
 * A part of a map that is contiguous in one group. `focus`, if not empty, is the byte that a load
 * needs.
 */
struct run {
	const struct map *map;
	const struct group *group;
	char *addr;
	struct span span, focus;
};

static bool map_copy(const struct run *run, const struct member_set *set, struct span clean,
		     int *rc)
{
	for (unsigned i = 0; i < run->group->width; i++) {
		struct member *member =
			set->holder[wrap(run->group, set->nearest[run->map->node] + i)];

		if (!member || !(member->caps & MEMBER_MAPPED) ||
		    (clean.len && !is_usable(run->group, member, clean)))
			continue;
		*rc = member_map_at(member, run->addr, run->group->data_offset + run->span.offset,
				    run->span.len, run->map->writable);
		if (!*rc)
			return true;
	}
	return false;
}

/* A mapping past the end of a file gives SIGBUS, as the poison did. */
static void map_sigbus(char *addr, size_t len)
{
	int empty = memfd_create("pmraid-lost", MFD_CLOEXEC);

	if (empty < 0 ||
	    mmap(addr, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, empty, 0) == MAP_FAILED)
		mprotect(addr, len, PROT_NONE);
	if (empty >= 0)
		close(empty);
}

/*
 * Maps as much of the start of a run as one copy has without a bad block, and shortens the run to
 * that. A mirror's bad block may be in the middle of a repair, and read as rubbish. So where every
 * copy has one, the unit gives SIGBUS until a load's address chooses the copy, and for as long as
 * any repair is running.
 */
static int map_run(struct run *run, const struct member_set *set)
{
	const struct span any = { 0, 0 };
	uint64_t align = run->map->align;
	int rc = -EIO;

	if (!run->group->tolerance) {
		map_copy(run, set, any, &rc);
		return rc;
	}
	while (!map_copy(run, set, run->span, &rc) && rc == -EIO && run->span.len > align)
		run->span.len = round_up(run->span.len / 2, align);
	if (rc != -EIO || (run->focus.len && !atomic_load(&run->group->blocks_in_repair) &&
			   map_copy(run, set, run->focus, &rc)))
		return rc;
	map_sigbus(run->addr, run->span.len);
	return 0;
}

/*
 * Maps a run, but gives SIGBUS for its lost parts, so that the zeros in their place are never seen.
 */
static int map_around_lost(const struct pinned *pin, struct run run, uint64_t offset,
			   const struct member_set *set)
{
	uint64_t end = offset + run.span.len;
	uint64_t align = run.map->align;
	int rc = 0;

	while (!rc && offset < end) {
		const struct range *lost = ranges_next(&pin->membership->state.lost, offset);
		bool is_lost = lost && round_down(lost->start, align) <= offset;
		uint64_t until = !lost	   ? end
				 : is_lost ? round_up(lost->end, align)
					   : round_down(lost->start, align);

		run.span.len = min64(until, end) - offset;
		if (is_lost)
			map_sigbus(run.addr, run.span.len);
		else
			rc = map_run(&run, set);
		run.addr += run.span.len;
		run.span.offset += run.span.len;
		offset += run.span.len;
	}
	return rc;
}

/*
 * Maps the runs of one group from the members of `set`; or, with both NULL, the runs of every group
 * from its current members.
 */
static int map_runs(const struct pinned *pin, const struct map *map, const struct group *group,
		    const struct member_set *set)
{
	uint64_t end = map_end(pin->vol, map);

	for (uint64_t at = map->offset; at < end;) {
		struct place place = volume_place(pin->vol, at);
		struct run run = { map,
				   place.group,
				   map->base + (at - map->offset),
				   { place.offset, min64(place.len, end - at) },
				   { 0, 0 } };
		int rc = 0;

		if (!group || group == place.group)
			rc = map_around_lost(pin, run, at, set ? set : group_members(place.group));
		if (rc && !group)
			return rc;
		if (rc) /* a fault is better than a copy that is falling behind */
			mprotect(run.addr, run.span.len, PROT_NONE);
		at += run.span.len;
	}
	return 0;
}

/* Maps the best copy of just the aligned unit that holds a byte of the volume. */
static int map_one_unit(const struct pinned *pin, const struct map *map, uint64_t offset)
{
	uint64_t start = round_down(offset, map->align);
	struct place place = volume_place(pin->vol, start);
	struct run run = { map,
			   place.group,
			   map->base + (start - map->offset),
			   { place.offset, map->align },
			   { place.offset + (offset - start), 1 } };

	return map_around_lost(pin, run, start, group_members(place.group));
}

static void map_units(const struct pinned *pin, const struct map *map, struct range range)
{
	for (uint64_t at = max64(range.start, map->offset);
	     at < min64(range.end, map_end(pin->vol, map));
	     at = round_down(at, map->align) + map->align)
		map_one_unit(pin, map, at);
}

/* The volume's range for the start of a group's span, as far as it is contiguous. */
static struct range first_piece(const struct pmraid *vol, const struct group *group,
				struct span span)
{
	uint64_t start = volume_offset(vol, group, span.offset);

	return (struct range){ start, start + min64(volume_place(vol, start).len, span.len) };
}

static void drop_piece(struct span *span, struct range piece)
{
	span->offset += piece.end - piece.start;
	span->len -= piece.end - piece.start;
}

char *maps_address_of(const struct pmraid *vol, const struct group *group, struct span span)
{
	while (span.len && !group->parities) {
		struct range piece = first_piece(vol, group, span);

		for_each_map (map, vol) {
			uint64_t offset = map->offset;

			if (piece.start < offset + map->bytes && piece.end > offset)
				return map->base + (max64(piece.start, offset) - offset);
		}
		drop_piece(&span, piece);
	}
	return NULL;
}

/*
 * For a plain group: makes the units with bad blocks give SIGBUS. There is no other copy, so a
 * writing handle is about to record those blocks as lost.
 */
static void unmap_bad_units(struct run run)
{
	struct member *member = group_members(run.group)->holder[0];
	uint64_t align = run.map->align;

	for (uint64_t at = 0; member && at < run.span.len; at += align)
		if (!is_usable(run.group, member, (struct span){ run.span.offset + at, align }))
			map_sigbus(run.addr + at, align);
}

static void remap_piece(const struct pinned *pin, const struct map *map, struct range piece)
{
	uint64_t start = max64(round_down(piece.start, map->align), map->offset);
	uint64_t end = min64(round_up(piece.end, map->align), map_end(pin->vol, map));
	struct place place;
	struct run run;

	if (start >= end)
		return;
	place = volume_place(pin->vol, start);
	run = (struct run){ .map = map,
			    .group = place.group,
			    .addr = map->base + (start - map->offset),
			    .span = { place.offset, end - start } };
	if (!place.group->tolerance) {
		if (pin->vol->access == MEMBER_WRITE)
			unmap_bad_units(run);
	} else if (map_around_lost(pin, run, start, group_members(place.group))) {
		map_sigbus(run.addr, run.span.len); /* or the load would meet the poison for ever */
	}
}

void remap_around_bad_blocks(const struct pinned *pin, const struct group *group, struct span span)
{
	while (span.len && !group->parities) {
		struct range piece = first_piece(pin->vol, group, span);

		for_each_map (map, pin->vol)
			remap_piece(pin, map, piece);
		drop_piece(&span, piece);
	}
}

static bool some_copy_reads(const struct place *place, bool *some_died)
{
	const struct member_set *set = group_members(place->group);
	uint64_t offset = place->group->data_offset + round_down(place->offset, BLOCK_BYTES);
	char block[BLOCK_BYTES];
	bool reads = false;
	unsigned position;

	for_each_bit (position, set->local) {
		struct member *member = set->holder[position];

		if (!damage_touches(&member->damage, offset, BLOCK_BYTES) &&
		    !member_load(member, offset, block, sizeof(block)))
			member_note_fault(&(struct fault){ member, offset, member->align });
		reads |= !damage_touches(&member->damage, offset, BLOCK_BYTES);
		*some_died |= damage_is_fatal(&member->damage);
	}
	return reads;
}

/*
 * Return: whether some copy has no space for the page. `*remapped` is then whether the map now has
 * another copy or, where no write can follow, the zeros that a hole holds.
 */
static bool lacks_space(const struct pmraid *vol, const struct map *map, uint64_t unit,
			bool *remapped)
{
	struct place place = volume_place(vol, unit);
	const struct member_set *set = group_members(place.group);
	uint64_t offset = place.group->data_offset + place.offset;
	char *addr = map->base + (unit - map->offset);
	struct member *full = NULL, *other = NULL;
	unsigned position;

	for_each_bit (position, set->local) {
		struct member *member = set->holder[position];

		if (damage_touches(&member->damage, offset, map->align))
			continue;
		if (bounce_next(member, offset) <= offset ||
		    member_reserve_page(member, offset, map->writable) == PAGE_NO_SPACE)
			full = member;
		else if (!member_faults_at(member, offset))
			other = member;
	}
	if (!full)
		return false;
	if (other)
		*remapped = !member_map_at(other, addr, offset, map->align, false);
	else
		*remapped = vol->access != MEMBER_WRITE &&
			    mmap(addr, map->align, PROT_READ,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
	if (!*remapped) /* for the service thread to announce, as a signal handler cannot */
		atomic_store(&full->damage.no_space_at, offset);
	return true;
}

static bool remap_unit(const struct pinned *pin, const struct map *map, uint64_t offset)
{
	struct place place = volume_place(pin->vol, offset);
	uint64_t unit = round_down(offset, map->align);
	bool some_died = false;
	bool remapped;

	if (ranges_overlap(&pin->membership->state.lost, unit, unit + map->align))
		return false;
	if (lacks_space(pin->vol, map, unit, &remapped))
		return remapped;
	if (!place.group->tolerance || !some_copy_reads(&place, &some_died))
		return false;
	if (some_died)
		map_runs(pin, map, place.group, group_members(place.group));
	return !map_one_unit(pin, map, offset);
}

bool remap_after_fault(const struct pinned *pin, const void *address)
{
	uint64_t offset;
	const struct map *map = maps_find(pin->vol, address, &offset);

	return map && remap_unit(pin, map, offset);
}

int remap_all(const struct pinned *pin, const struct map *map)
{
	return map_runs(pin, map, NULL, NULL);
}

void remap_group(const struct pinned *pin, const struct group *group, const struct member_set *next)
{
	const struct member_set *set = group_members(group);
	bool some_change = false;
	bool some_stay = false;

	for (unsigned position = 0; set && position < group->width; position++) {
		some_change |= set->holder[position] != next->holder[position];
		some_stay |= next->holder[position] != NULL;
	}
	if (!some_change || !some_stay)
		return;
	for_each_map (map, pin->vol)
		map_runs(pin, map, group, next);
}

void remap_range(const struct pinned *pin, struct range range)
{
	for_each_map (map, pin->vol)
		map_units(pin, map, range);
}
