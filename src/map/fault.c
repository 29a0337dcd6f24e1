/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/fault.h"

#include <sys/mman.h>

#include "group/span.h"
#include "map/remap.h"
#include "map/revoke.h"
#include "map/stand_ins.h"
#include "member/space.h"

/* A diagnosis that re-arms the member's tripwire lists nothing, so a block is looked at again. */
#define MOST_LOOKS 4

static void probe_block(struct member *member, uint64_t offset)
{
	char block[BLOCK_BYTES];

	for (unsigned looks = 0;
	     looks < MOST_LOOKS && !damage_touches(&member->damage, offset, BLOCK_BYTES) &&
	     !member_load(member, offset, block, sizeof(block));
	     looks++)
		member_note_fault(&(struct fault){ member, offset, member->align });
}

static bool some_copy_reads(const struct place *place, bool *some_died)
{
	const struct member_set *set = group_members(place->group);
	uint64_t offset = place->group->data_offset + round_down(place->offset, BLOCK_BYTES);
	bool reads = false;
	unsigned position;

	for_each_bit (position, set->local) {
		struct member *member = set->holder[position];

		probe_block(member, offset);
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
	char *addr = map_address_of(map, unit);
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

static bool is_lost(const struct pinned *pin, struct range unit)
{
	return ranges_overlap(&pin->membership->state.lost, unit.start, unit.end);
}

static bool find_another_copy(const struct pinned *pin, const struct map *map, struct range unit,
			      uint64_t offset)
{
	struct place place = volume_place(pin->vol, offset);
	bool some_died = false;
	bool remapped;

	if (is_lost(pin, unit))
		return false;
	if (lacks_space(pin->vol, map, unit.start, &remapped))
		return remapped;
	if (!place.group->tolerance || !some_copy_reads(&place, &some_died))
		return false;
	if (some_died)
		remap_group_of(pin, map, place.group);
	return remap_for_byte(pin, map, offset);
}

/* No other copy will do. A page with no space has taken no store, so the map is still whole. */
static bool try_primary(const struct pinned *pin, struct map *map, struct range unit,
			uint64_t offset)
{
	struct place place = volume_place(pin->vol, offset);
	const struct member_set *set = group_members(place.group);
	struct member *primary = set->holder[copy_spot(place.group, set, 0, place.offset).position];
	uint64_t at = place.group->data_offset + place.offset;

	if (revoke_if_primary_is_bad(pin, map, unit) || is_lost(pin, unit))
		return false;
	for (unsigned looks = 0; looks < MOST_LOOKS && member_faults_at(primary, at); looks++)
		if (member_diagnose(&(struct fault){ primary, at, 0 }) ||
		    damage_touches(&primary->damage, at, 1))
			break;
	if (revoke_if_primary_is_bad(pin, map, unit))
		return false;
	if (member_reserve_page(primary, at, true) == PAGE_NO_SPACE) {
		atomic_store(&primary->damage.no_space_at, at);
		return false;
	}
	/* Such as on a file system that has gone read-only. Trying again would never end. */
	if (member_store_faults_at(primary, at) && damage_strike(&primary->damage))
		damage_kill(&primary->damage, "keeps refusing stores");
	return !revoke_if_primary_is_bad(pin, map, unit) && remap_units(pin, map, unit);
}

struct exact_fault {
	const void *address;
	bool remapped;
};

static void remap_exactly(const struct pinned *pin, void *arg)
{
	struct exact_fault *fault = arg;
	uint64_t offset;
	struct map *map = maps_find(pin->vol, fault->address, &offset);
	struct range unit;

	if (!map || atomic_load(&map->hold.revoked))
		return;
	unit.start = round_down(offset, map->align);
	unit.end = unit.start + map->align;
	fault->remapped = map->has_primary ? try_primary(pin, map, unit, offset)
					   : find_another_copy(pin, map, unit, offset);
}

bool map_mend_fault(struct pmraid *vol, const void *address)
{
	struct exact_fault fault = { address, false };
	uint64_t offset;

	if (!maps_find(vol, address, &offset))
		return false;
	if (vol->geometry->groups->parities)
		return stand_ins_serve(vol, address, offset);
	return meta_pin(vol, remap_exactly, &fault) && fault.remapped;
}
