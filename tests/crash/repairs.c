/* SPDX-License-Identifier: BSD-3-Clause */
#include "repairs.h"

#include <inttypes.h>
#include <stdio.h>

#include "group/block.h"
#include "members.h"
#include "sectors.h"
#include "volume/volume.h"

bool lacks_a_member(const struct layout_case *layout, uint64_t away)
{
	(void)layout;
	return away;
}

bool has_slot_0(const struct layout_case *layout, uint64_t away)
{
	(void)layout;
	return !(away & 1);
}

bool can_lose_slot_0(const struct layout_case *layout, uint64_t away)
{
	return !(away & 1) && layout_tolerates(layout, away | 1);
}

bool can_poison_slot_0(const struct layout_case *layout, uint64_t away)
{
	return can_lose_slot_0(layout, away) && !(layout->remote & 1);
}

bool can_poison_a_large_page(const struct layout_case *layout, uint64_t away)
{
	return can_poison_slot_0(layout, away) &&
	       (!level_rules(layout->level)->parities || layout->chunk_bytes >= 16 * KIB);
}

/* With a member away, the spare would go to that member's slot. */
bool can_take_a_spare(const struct layout_case *layout, uint64_t away)
{
	return !away && layout_tolerates(layout, 1) && !(layout->remote & bit(layout->members));
}

static const char *new_device(const struct life *life)
{
	return life_device(life, life->world->layout.members);
}

bool work_a_little(struct life *life)
{
	int rc;

	life->run.thread++;
	life->rebuilding = true;
	rc = pmraid_wait(life->vol, 0);
	life->rebuilding = false;
	return life_expect(life, rc == -ETIMEDOUT ? 0 : rc, "the rebuild") && rc;
}

static void finish(struct life *life)
{
	while (work_a_little(life))
		;
	life_find_gone(life);
	if (life_check(life))
		life_point(life);
}

void compare_copies(struct life *life)
{
	const struct pmraid *vol = life->vol;

	for (const struct group *group = vol->geometry->groups;
	     group < vol->geometry->groups + vol->geometry->group_count; group++) {
		const struct member_set *set = group_members(group);
		const char *first = device_base(device_of(set->all[0]->path));

		for (unsigned i = 1; i < set->count; i++)
			if (memcmp(first + group->data_offset,
				   device_base(device_of(set->all[i]->path)) + group->data_offset,
				   group->data_bytes) != 0)
				world_fail(life->world,
					   "after %u crashes, the copies %s and %s differ",
					   life->depth, set->all[0]->path, set->all[i]->path);
	}
}

static void compare_block(struct life *life, const struct group *group, uint64_t member_offset,
			  uint64_t offset)
{
	bool proved;

	if (block_check(group, group_members(group), member_offset, &proved))
		world_fail(life->world, "after %u crashes, the members disagree at offset %" PRIu64,
			   life->depth, offset);
}

/* Every column of a parity row is checked, with the padding that page strips leave. */
void compare_windows(struct life *life)
{
	const struct world *world = life->world;
	uint64_t chunk = world->layout.chunk_bytes;

	for (size_t at = 0; at < world->windows.total; at += BLOCK_BYTES) {
		uint64_t offset = window_offset(&world->windows, at);
		struct place place = volume_place(life->vol, offset);
		const struct group *group = place.group;
		uint64_t start =
			group_spot(group, group_members(group), 0, place.offset).span.offset;

		if (!group->parities)
			compare_block(life, group, start, offset);
		else if (at % world->row == 0)
			for (uint64_t column = 0; column < chunk; column += BLOCK_BYTES)
				compare_block(life, group, start + column, offset);
	}
}

/* The slots that have no holder, or a poisoned one. */
static uint64_t slots_to_fill(struct life *life)
{
	uint64_t corrupt = life->corrupt;
	uint64_t slots;

	life->corrupt = 0;
	life_find_gone(life);
	slots = life->gone;
	life->corrupt = corrupt;
	life_find_gone(life);
	return slots;
}

bool start_bringing_back(struct life *life, uint64_t slots)
{
	unsigned slot;

	for_each_bit (slot, slots) {
		unsigned device = life->replaced & bit(slot) ? life->world->layout.members : slot;
		int rc;

		life->absent &= ~bit(device);
		rc = pmraid_readd(life->vol, life_device(life, device), 0);
		if (rc == -EINVAL || rc == -ENOENT) /* it never held the slot */
			rc = pmraid_replace(life->vol, slot, life_device(life, device), 0);
		if (!life_expect(life, rc, "bringing a member back"))
			return false;
	}
	return true;
}

void bring_members_back(struct life *life)
{
	uint64_t slots;

	while (work_a_little(life))
		;
	slots = slots_to_fill(life);
	if (!start_bringing_back(life, slots))
		return;
	finish(life);
	if (slots_to_fill(life))
		world_fail(life->world, "a slot is still empty after the rebuilds");
	if (life->world->checksums && !rng_below(&life->world->rng, 8))
		check_all_sums(life, slots | life->replaced);
}

void make_whole(struct life *life)
{
	bring_members_back(life);
	compare_windows(life);
	if (life->world->layout.remote)
		compare_copies(life);
}

/* The first slice passes window 0 and stops short of window 2, so writes land on both sides. */
static void write_beside_the_rebuild(struct life *life)
{
	size_t row = life->world->row;

	life->world->resume = make_whole;
	life_point(life);
	work_a_little(life);
	if (write_one(life, life->world->chunk - 40, 80, 0) &&
	    write_one(life, 4 * row + 8, 40, 0) &&
	    write_one(life, row - 24, 16, PMRAID_WRITE_ATOMIC))
		finish(life);
	write_one(life, 16, 16, 0);
}

static bool start_replacing(struct life *life, unsigned slot)
{
	life->replaced = bit(slot);
	life->world->resume = make_whole;
	return life_expect(life, pmraid_replace(life->vol, slot, new_device(life), 0), "replace");
}

static void replace_slot(struct life *life, unsigned slot)
{
	if (start_replacing(life, slot))
		write_beside_the_rebuild(life);
}

bool rebuild_halfway(struct life *life)
{
	life_crashes(life, false);
	if (start_replacing(life, life->gone ? lowest_bit(life->gone) : 0) && !work_a_little(life))
		world_fail(life->world, "the rebuild ended before the batch");
	life_crashes(life, true);
	return !life->world->broken[0];
}

bool rebuild_halfway_for_good(struct life *life)
{
	if (!rebuild_halfway(life))
		return false;
	life_crashes(life, false);
	if (!life_close(life) || !life_open(life))
		return false;
	life_crashes(life, true);
	return true;
}

void rebuild_a_lost_member(struct life *life)
{
	replace_slot(life, lowest_bit(life->gone));
}

void replace_a_working_member(struct life *life)
{
	replace_slot(life, 0);
}

static bool fail_slot_0(struct life *life)
{
	life->gone |= 1;
	life->world->resume = make_whole;
	return life_expect(life, pmraid_fail(life->vol, 0), "fail");
}

void fail_over_to_a_spare(struct life *life)
{
	life->replaced = 1;
	life->world->resume = make_whole;
	if (life_expect(life, pmraid_spare_add(life->vol, new_device(life), 0), "adding a spare") &&
	    fail_slot_0(life))
		write_beside_the_rebuild(life);
}

void fail_and_readd(struct life *life)
{
	size_t row = life->world->row;

	if (!write_one(life, 8, 8, 0) || !fail_slot_0(life) || !write_one(life, 40, 24, 0) ||
	    !write_one(life, 3 * row + 8, 40, 0))
		return;
	if (life_expect(life, pmraid_readd(life->vol, life_device(life, 0), 0), "re-add"))
		write_beside_the_rebuild(life);
}

/* A member that is lost in the crash itself has missed part of what was in flight. */
void readd_after_a_crash(struct life *life)
{
	size_t row = life->world->row;

	life->world->resume = make_whole;
	(void)(write_one(life, 8, 40, 0) && write_one(life, 4 * row - 24, 16, PMRAID_WRITE_ATOMIC));
}

bool poison_and_reopen(struct life *life)
{
	const struct group *group = life->vol->geometry->groups;
	uint64_t offset =
		group->data_offset + (group->parities ? 0 : life->world->windows.offset[0]);

	life_crashes(life, false);
	if (!write_one(life, 8, 8, 0) || !life_close(life))
		return false;
	member_poison(0, offset);
	life->gone |= 1;
	life_crashes(life, true);
	return life_open(life) && life_check(life);
}

void heal_poison(struct life *life)
{
	if (poison_and_reopen(life))
		(void)(write_one(life, 16, 24, 0) &&
		       write_one(life, life->world->chunk + 16, 24, 0));
}

/* One block is listed as bad, and clearing it turns its neighbours into rubbish too. */
void heal_a_large_page(struct life *life)
{
	members_use_pages(life->vol->geometry->groups->parities ? 16 * KIB : 64 * KIB);
	heal_poison(life);
}

/* The joiner gets the repair's record too, which must not count once it holds its slot. */
void heal_poison_beside_a_rebuild(struct life *life)
{
	if (rebuild_halfway(life))
		(void)poison_and_reopen(life);
}
