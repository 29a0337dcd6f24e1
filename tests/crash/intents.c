/* SPDX-License-Identifier: BSD-3-Clause */
#include "intents.h"

#include <stdio.h>

#include "batches.h"
#include "group/locks.h"
#include "repairs.h"
#include "volume/volume.h"

/* Where the first row's cell is, from the start of a member. */
static uint64_t first_cell;

bool is_a_whole_local_mirror(const struct layout_case *layout, uint64_t away)
{
	return !away && !layout->remote &&
	       (layout->level == PMRAID_LEVEL_1 || layout->level == PMRAID_LEVEL_10);
}

static bool write_densely(struct life *life, size_t at)
{
	life->run.countdown = 1;
	return write_one(life, at, 16, 0);
}

/*
 * The first write needs an intent, and the second may rely on it. The third names another row in
 * the same cell, after which the last needs its intent again.
 */
void write_singly(struct life *life)
{
	struct world *world = life->world;

	world->resume = make_whole;
	world->every_store = true;
	(void)(begin_writing(life) && write_densely(life, 56) && write_densely(life, 120) &&
	       write_densely(life, 3 * world->row + 56) && write_densely(life, 56));
}

/* The copy may be one that the recovery has, or one that is lost and will be re-added. */
static void poison_a_log(struct life *life)
{
	unsigned device = (unsigned)rng_below(&life->world->rng, 2);

	if (!layout_tolerates(&life->world->layout, life->gone | bit(device)))
		device = !device;
	device_set_trap(device_base(device) + first_cell);
	life->gone |= bit(device);
	life->world->tally->unreadable_logs++;
}

void write_singly_and_lose_a_log(struct life *life)
{
	struct world *world = life->world;
	uint64_t unreadable = world->tally->unreadable_logs;

	first_cell = cell_offset(life->vol->geometry->groups, cell_of(0));
	world->resume = make_whole;
	world->before_recovery = poison_a_log;
	if (begin_writing(life) && write_one(life, 56, 16, 0) &&
	    world->tally->unreadable_logs == unreadable)
		world_fail(world, "no log was unreadable");
}
