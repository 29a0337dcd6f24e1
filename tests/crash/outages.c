/* SPDX-License-Identifier: BSD-3-Clause */
#include "outages.h"

#include <inttypes.h>
#include <stdio.h>

#include "check.h"
#include "flights.h"
#include "links.h"
#include "repairs.h"
#include "volume/volume.h"

/* The windows lie in no more regions than this. */
#define MOST_DIRTY_REGIONS 4

static uint64_t losable_links(const struct layout_case *layout, uint64_t away)
{
	uint64_t losable = 0;
	unsigned slot;

	for_each_bit (slot, layout->remote & low_bits(layout->members) & ~away)
		losable |= layout_tolerates(layout, away | bit(slot)) ? bit(slot) : 0;
	return losable;
}

bool can_lose_a_link(const struct layout_case *layout, uint64_t away)
{
	return losable_links(layout, away);
}

/* Checks that the rebuild that finished last copied only part of the member. */
static void expect_partial(struct life *life)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	if (!life_expect(life, pmraid_get_progress(life->vol, &progress), "asking for progress"))
		return;
	if (progress.copied_bytes > (uint64_t)MOST_DIRTY_REGIONS
					    << life->vol->geometry->groups->dirty_shift)
		world_fail(life->world,
			   "after %u crashes, a member that came back was sent %" PRIu64 " bytes",
			   life->depth, progress.copied_bytes);
	life->world->tally->partial_returns++;
}

/* No other write goes to this region alone, so marking it hides no mark that is missing. */
static bool write_elsewhere(struct life *life)
{
	return write_one(life, 4 * life->world->row + 64, 16, 0);
}

static bool write_batch(struct life *life, unsigned flags)
{
	size_t row = life->world->row;

	return life_write(life,
			  &(struct flight){ flags, 2, { { row - 16, 29 }, { 3 * row + 8, 16 } } },
			  false);
}

static void fail_back(struct life *life)
{
	struct rng *rng = &life->world->rng;
	bool degraded = life->gone;

	if (rng_below(rng, 2) &&
	    !(rng_below(rng, 4) ? write_elsewhere(life) : write_one(life, 0, 16, 0)))
		return;
	/* The old primary takes the volume over again, or else its members are brought here. */
	if (life->as_files && rng_below(rng, 2)) {
		if (!life_close(life))
			return;
		life->as_files = false;
		if (!life_open(life))
			return;
	}
	make_whole(life);
	if (degraded)
		expect_partial(life);
}

void fail_over_and_back(struct life *life)
{
	life->world->resume = fail_back;
	(void)(write_one(life, 8, 24, 0) && write_batch(life, 0) &&
	       write_batch(life, PMRAID_WRITE_ATOMIC));
}

static unsigned victim(const struct life *life)
{
	return lowest_bit(losable_links(&life->world->layout, life->absent));
}

static void doom_link(struct life *life, unsigned steps, enum link_end end)
{
	links_doom((struct doom){ victim(life), steps, end, &life->world->rng, &life->gone });
}

static bool bring_back(struct life *life)
{
	int rc = pmraid_readd(life->vol, life_device(life, victim(life)), 0);

	if (!life_expect(life, rc, "re-add") ||
	    !life_expect(life, pmraid_wait(life->vol, -1), "the return"))
		return false;
	expect_partial(life);
	life_find_gone(life);
	if (life->gone != life->absent)
		world_fail(life->world, "a remote member did not get its slot back");
	compare_copies(life);
	return life_check(life);
}

/* If the library has not waited for late writes, they now land on top of newer ones. */
static bool outrun_late_writes(struct life *life)
{
	if (!write_one(life, 8, 24, 0) || !write_batch(life, 0))
		return false;
	server_catch_up(victim(life));
	compare_copies(life);
	return life_check(life);
}

/* Dooms the link, and does the work in which it is to die. */
typedef bool ordeal_fn(struct life *life, unsigned steps, enum link_end end);

/* Return: whether the link died, and all is well again. */
static bool endure(struct life *life, ordeal_fn *ordeal, unsigned steps, enum link_end end)
{
	bool well = ordeal(life, steps, end);
	bool died = links_doom((struct doom){ 0 });

	life->world->tally->link_deaths += died;
	return well && died && write_elsewhere(life) && bring_back(life) &&
	       (end != END_LATE || outrun_late_writes(life)) && life_check_copies(life);
}

/* The link dies at each step in each way. Some of those deaths are then crashed as well. */
static void endure_all(struct life *life, ordeal_fn *ordeal)
{
	struct world *world = life->world;
	unsigned crashed = test_is_long() ? 3 : world->layout.members != 3;
	unsigned deaths = 0;

	world->resume = make_whole;
	life_crashes(life, false);
	/* So that the first write's epoch is not among the steps. */
	if (!write_elsewhere(life))
		return;
	while (endure(life, ordeal, 1 + deaths / END_COUNT, (enum link_end)(deaths % END_COUNT)))
		deaths++;
	if (!deaths)
		world_fail(world, "the link never died");
	life_crashes(life, true);
	life_point(life);
	for (; crashed && !world->broken[0]; crashed--) {
		unsigned death = (unsigned)rng_below(&world->rng, deaths);

		endure(life, ordeal, 1 + death / END_COUNT, (enum link_end)(death % END_COUNT));
	}
}

static bool in_a_write(struct life *life, unsigned steps, enum link_end end)
{
	doom_link(life, steps, end);
	/* In level 10 these are on different pairs. */
	return write_one(life, 8, 24, 0) && write_one(life, life->world->chunk + 8, 24, 0);
}

static bool in_a_batch(struct life *life, unsigned steps, enum link_end end)
{
	doom_link(life, steps, end);
	return write_batch(life, 0);
}

static bool in_rounds(struct life *life, unsigned steps, enum link_end end)
{
	struct flight flight = flight_of(life, SHAPE_SCATTERED | SHAPE_JOINED, 0);

	doom_link(life, steps, end);
	return life_write(life, &flight, false);
}

static bool in_an_atomic_batch(struct life *life, unsigned steps, enum link_end end)
{
	doom_link(life, steps, end);
	/* A record that came back with the member would undo the second write. */
	return write_batch(life, PMRAID_WRITE_ATOMIC) &&
	       write_one(life, 3 * life->world->row + 8, 8, 0);
}

/* Over NBD, emptying the cells takes a step for each, and a few of those will do. */
static unsigned past_the_cells(const struct life *life, unsigned steps)
{
	return steps > 2 && !life->world->transport ? steps + LOG_CELLS + LANES - 3 : steps;
}

/* The epochs of a close and of a first write. */
static bool in_an_epoch(struct life *life, unsigned steps, enum link_end end)
{
	doom_link(life, past_the_cells(life, steps), end);
	return life_close(life) && life_open(life) && write_one(life, 8, 24, 0);
}

static bool in_its_return(struct life *life, unsigned steps, enum link_end end)
{
	int rc;

	doom_link(life, 2, end);
	if (!write_batch(life, 0))
		return false;
	doom_link(life, past_the_cells(life, steps), end);
	rc = pmraid_readd(life->vol, life_device(life, victim(life)), 0);
	if (!rc && !write_one(life, 3 * life->world->row + 16, 24, 0))
		return false;
	while (!links_have_died() && (!rc || rc == -ETIMEDOUT)) {
		rc = pmraid_wait(life->vol, 0);
		if (!rc)
			break;
	}
	if (links_have_died())
		return true;
	life_find_gone(life);
	return life_expect(life, rc, "the return");
}

void lose_link_in_a_write(struct life *life)
{
	endure_all(life, in_a_write);
}

void lose_link_in_a_batch(struct life *life)
{
	endure_all(life, in_a_batch);
}

void lose_link_in_rounds(struct life *life)
{
	endure_all(life, in_rounds);
}

void lose_link_in_an_atomic_batch(struct life *life)
{
	endure_all(life, in_an_atomic_batch);
}

void lose_link_in_an_epoch(struct life *life)
{
	endure_all(life, in_an_epoch);
}

void lose_link_in_its_return(struct life *life)
{
	endure_all(life, in_its_return);
}
