/* SPDX-License-Identifier: BSD-3-Clause */
#include "primaries.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/bytes.h"
#include "format/superblock.h"
#include "members.h"
#include "meta/observer.h"
#include "meta/query.h"
#include "volume/volume.h"

/* As doc/format.md has them. */
#define INCOMPATIBLE_OFFSET 32
#define MIRROR_MAPS_BIT bit(2)

static void copy_records(const struct pinned *pin, void *records)
{
	*(struct map_records *)records = pin->membership->state.maps;
}

static unsigned primary_in(const struct life *life, const struct map_records *records,
			   uint64_t offset)
{
	const struct group *group = volume_place(life->vol, offset).group;

	for (unsigned i = 0; i < records->count; i++)
		if (offset >= records->at[i].start && offset < records->at[i].end)
			return lowest_bit(records->at[i].primaries & ~low_bits(group->first_slot));
	return PMRAID_NO_SLOT;
}

unsigned primary_slot(const struct life *life, size_t at)
{
	struct map_records records;

	meta_pin(life->vol, copy_records, &records);
	return primary_in(life, &records, window_offset(&life->world->windows, at));
}

/* The slots whose holders have other bytes in a block than those that were read. */
static uint64_t slots_that_differ(const struct life *life, uint64_t offset, const uint8_t *found)
{
	struct place place = volume_place(life->vol, offset);
	const struct member_set *set = group_members(place.group);
	uint64_t slots = 0;
	unsigned position;

	for_each_bit (position, set->live) {
		struct member *member = set->holder[position];
		const char *block = device_base(device_of(member->path)) +
				    place.group->data_offset + place.offset;

		if (block != life->run.trap && !damage_is_fatal(&member->damage) &&
		    memcmp(block, found, BLOCK_BYTES) != 0)
			slots |= bit(member->slot);
	}
	return slots;
}

void check_primaries(struct life *life, const uint8_t *found, bool stable)
{
	struct world *world = life->world;
	struct map_records records;
	bool unequal = false;

	meta_pin(life->vol, copy_records, &records);
	for (size_t at = 0; at < world->windows.total; at += BLOCK_BYTES) {
		uint64_t offset = window_offset(&world->windows, at);
		uint64_t differing = slots_that_differ(life, offset, found + at);
		unsigned primary = primary_in(life, &records, offset);

		unequal |= differing != 0;
		if (primary == PMRAID_NO_SLOT ? differing : differing & bit(primary))
			world_fail(world,
				   "after %u crashes, without devices %#" PRIx64
				   ", at offset %" PRIu64 ": %s",
				   life->depth, life->absent, offset,
				   primary == PMRAID_NO_SLOT ? "the copies differ without a record"
							     : "a read differs from the primary");
		if (stable && primary == PMRAID_NO_SLOT)
			oracle_tighten(&life->oracle, at, BLOCK_BYTES);
	}
	world->tally->unequal_copies += unequal;
}

/* One valid superblock with the bit is enough for a refusal. */
static bool has_feature_bit(unsigned device)
{
	static struct superblock superblock;

	for (uint64_t copy = 0; copy < 2; copy++) {
		const char *bytes = device_base(device) + superblock_offset(copy);
		size_t len;

		if (get64(bytes + INCOMPATIBLE_OFFSET) & MIRROR_MAPS_BIT &&
		    !superblock_length(bytes, &len) && !superblock_decode(bytes, len, &superblock))
			return true;
	}
	return false;
}

void check_feature_bit(struct life *life, bool set)
{
	for (unsigned slot = 0; slot < life->vol->geometry->slot_count; slot++) {
		const struct member *holder = meta_slot(life->vol, slot).holder;

		if (holder && has_feature_bit(device_of(holder->path)) != set)
			world_fail(life->world, "after %u crashes, %s %s", life->depth,
				   holder->path,
				   set ? "lacks the feature bit under a map"
				       : "has the feature bit after the resync");
	}
}

void check_no_records(struct life *life)
{
	struct map_records records;

	meta_pin(life->vol, copy_records, &records);
	if (records.count)
		world_fail(life->world, "after %u crashes, a record stands after the resync",
			   life->depth);
	check_feature_bit(life, false);
}
