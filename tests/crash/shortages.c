/* SPDX-License-Identifier: BSD-3-Clause */
#include "shortages.h"

#include <stdio.h>
#include <stdlib.h>

#include "group/locks.h"
#include "members.h"
#include "volume/volume.h"

/* Pages that have no space, for one run only: the open after a crash reserves all of it. */
static struct {
	const struct run *run;
	struct pmraid *vol;
	uint64_t devices;
	struct range range;
	size_t spared_count;
	const char *spared[64];
} shortage;

static bool is_spared(const char *media)
{
	for (size_t i = 0; i < shortage.spared_count; i++)
		if ((uintptr_t)media - (uintptr_t)shortage.spared[i] < BLOCK_BYTES)
			return true;
	return false;
}

void shortage_spare(const char *media)
{
	if (is_spared(media))
		return;
	if (shortage.spared_count == COUNT_OF(shortage.spared))
		abort();
	shortage.spared[shortage.spared_count++] = media - (uintptr_t)media % BLOCK_BYTES;
}

static bool lacks_space(const struct member *member, uint64_t offset)
{
	return shortage.run == recorder_run() && member->base &&
	       shortage.devices & bit(device_of(member->path)) && offset >= shortage.range.start &&
	       offset < shortage.range.end && !device_is_covered(member->base + offset) &&
	       !is_spared(member->base + offset);
}

static void fault_if_full(const char *media)
{
	struct member *member = member_on(shortage.vol, device_at(media));
	uint64_t offset = member ? (uintptr_t)media - (uintptr_t)member->base : 0;

	if (member && lacks_space(member, offset))
		guard_escape(&(struct fault){ member, offset, 0 });
}

void shortage_begin(struct life *life, uint64_t devices, struct range range)
{
	shortage.run = &life->run;
	shortage.vol = life->vol;
	shortage.devices = devices;
	shortage.range = range;
	life->run.before_store = fault_if_full;
}

void shortage_end(struct life *life)
{
	life->run.before_store = NULL;
	shortage.run = NULL;
	shortage.spared_count = 0;
}

enum page_space shortage_reserve_page(struct member *member, uint64_t offset, bool to_store)
{
	return to_store && lacks_space(member, offset) ? PAGE_NO_SPACE : PAGE_OTHER_FAULT;
}

bool can_run_out_of_space(const struct layout_case *layout, uint64_t away)
{
	uint64_t first_group = layout->level == PMRAID_LEVEL_10 ? 3 : low_bits(layout->members);

	/* With remote members, the larger layouts take many seconds each. */
	return layout_tolerates(layout, 1) && first_group & ~(layout->remote | away) &&
	       (!layout->remote || layout->members == 2);
}

static int write_extent(struct life *life, unsigned extent, bool zeros_only)
{
	const struct flight *flight = &life->oracle.flight;
	size_t at = flight->extents[extent].at;

	life->run.thread++;
	if (zeros_only)
		return pmraid_zero(life->vol, flight->extents[extent].len,
				   window_offset(&life->world->windows, at), flight->flags);
	return pmraid_write(life->vol, life->oracle.new + at, flight->extents[extent].len,
			    window_offset(&life->world->windows, at), flight->flags);
}

bool read_for_good(struct life *life)
{
	uint8_t *found = malloc(life->world->windows.total);

	if (!found)
		abort();
	if (life_check(life) &&
	    life_expect(life, windows_read(&life->world->windows, life->vol, found), "read")) {
		oracle_resolve(&life->oracle, found);
		life_point(life);
	}
	free(found);
	return life_check(life);
}

/*
 * The first extent meets the shortage. A second is in a row that shares its cell, and has space.
 * Return: whether the first was refused.
 */
static bool write_while_full(struct life *life, uint64_t slots, struct range range,
			     const struct flight *flight)
{
	/* Zeros have no payload, so the header of their record is the first store to a lane. */
	bool zeros_only = range.start == life->vol->geometry->groups->lanes_offset;
	int results[2] = { 0, 0 };

	shortage_begin(life, slots, range);
	life_take_off(life, flight, zeros_only);
	for (unsigned i = 0; i < flight->count; i++) {
		results[i] = write_extent(life, i, zeros_only);
		if (life_expect(life, results[i] == -ENOSPC ? 0 : results[i], "write"))
			life_point(life);
	}
	shortage_end(life);
	return read_for_good(life) && results[0];
}

void run_out_of_space(struct life *life)
{
	const struct group *group = life->vol->geometry->groups;
	struct world *world = life->world;
	size_t row = world->row;
	uint64_t local = group_members(group)->local;
	uint64_t some = local & (1 + rng_below(&world->rng, low_bits(group->width)));
	struct range data = { group->data_offset, group->data_offset + 2 * bit(group->row_shift) };
	struct range lanes = { group->lanes_offset, group->lanes_offset + LANES * LANE_BYTES };
	struct flight small = { 0, 2, { { 8, 40 }, { 3 * row + 8, 24 } } };
	struct flight crossing = { 0, 1, { { world->chunk - 24, 48 } } };
	struct flight whole = { 0, 1, { { 0, row } } };
	struct flight atomic = { PMRAID_WRITE_ATOMIC, 1, { { world->chunk - 16, 32 } } };

	/* Each image of a wide group is recovered with many losses. */
	world->samples = group->width > 3 ? 1 : world->samples / 2;
	life_crashes(life, false);
	if (!write_one(life, 8, 8, 0))
		return;
	life_crashes(life, true);
	if (!write_while_full(life, group->parities ? local : bit(lowest_bit(local)), data, &small))
		world_fail(world, "a write that had no space was not refused");
	/* Each case runs only one of these, as the larger have many points to crash at. */
	switch (rng_below(&world->rng, 4)) {
	case 0:
		(void)write_while_full(life, some, data, &small);
		break;
	case 1:
		(void)write_while_full(life, some, data,
				       row * group->width > 24 * KIB ? &crossing : &whole);
		break;
	case 2:
		(void)write_while_full(life, some, data, &atomic);
		break;
	default:
		/* A record that reached only some copies must not be redone over a later write. */
		(void)write_while_full(life, local & ~bit(lowest_bit(local)), lanes, &atomic);
		write_one(life, world->chunk - 16, 32, 0);
	}
}

bool has_small_parity_rows(const struct layout_case *layout, uint64_t away)
{
	return !away && layout->chunk_bytes == BLOCK_BYTES &&
	       (layout->level == PMRAID_LEVEL_4 || layout->level == PMRAID_LEVEL_5 ||
		layout->level == PMRAID_LEVEL_6);
}

/* A whole row has logged its redo records, when the next piece finds no space for its own. */
void run_out_of_space_in_a_log(struct life *life)
{
	const struct group *group = life->vol->geometry->groups;
	size_t row = life->world->row;
	uint64_t cell = cell_offset(group, cell_of(1));
	struct flight flight = { 0, 2, { { 0, row }, { row + 8, 24 } } };

	life_crashes(life, false);
	if (!write_one(life, 8, 8, 0))
		return;
	shortage_begin(life, low_bits(group->width), (struct range){ cell, cell + BLOCK_BYTES });
	life_take_off(life, &flight, false);
	if (life_send(life) != -ENOSPC)
		world_fail(life->world, "a write that had no space was not refused");
	shortage_end(life);
	life_crashes(life, true);
	(void)read_for_good(life);
}
