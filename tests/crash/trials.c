/* SPDX-License-Identifier: BSD-3-Clause */
#include "trials.h"

#include <inttypes.h>
#include <stdio.h>

#include "batches.h"
#include "check.h"
#include "faults.h"
#include "flights.h"
#include "members.h"
#include "repairs.h"
#include "shortages.h"
#include "volume/volume.h"

/* A trial is crashed at one point in so many. */
#define THINNING (test_is_long() ? 2 : 24)

struct trial {
	struct flight flight;
	struct script script;
	struct mishap mishap;
};

bool has_a_mapped_member(const struct layout_case *layout, uint64_t away)
{
	return low_bits(layout->members) & ~(layout->remote | away);
}

bool can_fault_beside_a_rebuild(const struct layout_case *layout, uint64_t away)
{
	return has_a_mapped_member(layout, away) && !(layout->remote & bit(layout->members));
}

static void rehearse(struct life *life, void *arg)
{
	struct trial *trial = arg;

	if (!begin_writing(life))
		return;
	life_take_off(life, &trial->flight, false);
	life_expect(life, send_and_note(life, &trial->script), "write");
}

/* Once there is space, the same batch goes through. */
static bool get_over_a_shortage(struct life *life)
{
	life->world->tally->shortages++;
	life_point(life);
	if (layout_tolerates(&life->world->layout, 1) && rng_below(&life->world->rng, 2))
		return read_for_good(life);
	life->run.thread++;
	return life_check(life) && life_expect(life, life_send(life), "the write after a shortage");
}

/* Poison in a checksum table takes many sums with it, and each is reported when it is next met. */
static void expect_damaged_sums(struct life *life, unsigned device)
{
	unsigned slot = member_on(life->vol, device)->slot;
	const struct group *group = group_of_slot(life->vol, slot);

	life->world->harm = (struct harm){ bit(slot), group->first_slot, 0, group->data_bytes };
	life->corrupt = bit(slot);
}

static void run_trial(struct life *life, void *arg)
{
	const struct trial *trial = arg;
	struct world *world = life->world;
	enum mishap_kind kind = trial->mishap.kind;
	bool spared = can_spare_device(life, device_at(trial->mishap.block));
	int rc;

	if (!begin_writing(life))
		return;
	if (kind == MISHAP_POISON && is_in_a_table(trial->mishap.block))
		expect_damaged_sums(life, device_at(trial->mishap.block));
	life_take_off(life, &trial->flight, false);
	rc = send_with_mishap(life, trial->mishap, true);
	world->tally->deaths += kind == MISHAP_DEATH;
	world->tally->poisonings += kind == MISHAP_POISON;
	if (kind == MISHAP_DEATH && !spared) {
		/* The handle is of no more use, but the member may be back after a crash. */
		if (!rc)
			oracle_resolve(&life->oracle, life->oracle.new);
		if (life_expect(life, rc == -EIO ? 0 : rc, "write"))
			life_point(life);
		return;
	}
	if (kind >= MISHAP_FULL_PAGE && rc == -ENOSPC ? !get_over_a_shortage(life)
						      : !life_expect(life, rc, "write"))
		return;
	if (life->run.trap)
		world_fail(world, "the write left poison in a block that it stores to");
	oracle_resolve(&life->oracle, life->oracle.new);
	life_point(life);
	life_crashes(life, false);
	if (life_check(life))
		make_whole(life);
}

static void try_mishap(struct life *life, struct trial *trial, enum mishap_kind kind, uint64_t tick,
		       char *media)
{
	static const char *const names[] = { "death", "poison", "a full page", "a full member",
					     "a full log" };
	struct world *world = life->world;
	unsigned device = device_at(media);
	size_t len;

	/* Poison with no redundancy left loses bytes, which the oracle has no way to say. */
	if (world->broken[0] || (kind == MISHAP_POISON && !can_spare_device(life, device)))
		return;
	trial->mishap = (struct mishap){ kind, tick, media - (uintptr_t)media % BLOCK_BYTES };
	life_branch(life, run_trial, trial);
	world->harm = (struct harm){ 0 };
	len = strlen(world->broken);
	if (len)
		(void)snprintf(world->broken + len, sizeof(world->broken) - len,
			       " (after %s at tick %" PRIu64 ", on device %u at %#tx)", names[kind],
			       tick, device, media - device_base(device));
}

static uint64_t offset_of(const struct moment *moment)
{
	return (uint64_t)(moment->media - device_base(device_at(moment->media)));
}

static bool stores_data(const struct moment *moment)
{
	return !moment->is_fence && offset_of(moment) >= METADATA_BYTES;
}

/* Whether one fence covers stores to two of the members' rows, which no one piece makes. */
static bool has_a_shared_fence(const struct world *world, const struct script *script)
{
	uint64_t unit = world->layout.chunk_bytes ? world->layout.chunk_bytes : world->row;
	uint64_t row = 0; /* of the last store since the fence; the data never starts in row 0 */

	for (unsigned i = 0; i < script->count; i++) {
		const struct moment *moment = &script->moments[i];

		if (moment->is_fence)
			row = 0;
		if (!stores_data(moment))
			continue;
		if (row && row != offset_of(moment) / unit)
			return true;
		row = offset_of(moment) / unit;
	}
	return false;
}

/* Where one of the moments from this one on stores data or parity; NULL if none does. */
static char *later_data(const struct script *script, unsigned from, struct rng *rng)
{
	char *chosen = NULL;
	unsigned seen = 0;

	for (unsigned i = from; i < script->count; i++)
		if (stores_data(&script->moments[i]) && !rng_below(rng, ++seen))
			chosen = script->moments[i].media;
	return chosen;
}

/* Whether a moment's round is still logging, and has put a record on that moment's device. */
static bool follows_a_record(const struct script *script, unsigned index)
{
	const struct moment *moment = &script->moments[index];

	if (stores_data(moment))
		return false;
	for (unsigned i = index; i && !script->moments[i - 1].is_fence; i--) {
		const struct moment *earlier = &script->moments[i - 1];

		if (device_at(earlier->media) == device_at(moment->media) &&
		    offset_of(earlier) / BLOCK_BYTES != offset_of(moment) / BLOCK_BYTES)
			return true;
	}
	return false;
}

/*
 * A member with no space to take back a redo record is failed, so the volume must spare it. So is
 * one whose checksum table loses the space that the write has reserved.
 */
static enum mishap_kind choose_shortage(struct life *life, const struct script *script,
					unsigned index)
{
	if (rng_below(&life->world->rng, 2))
		return MISHAP_FULL_PAGE;
	if (life->world->checksums
		    ? !follows_a_record(script, index) && rng_below(&life->world->rng, 4)
		    : !life->world->layout.page_bytes || !follows_a_record(script, index))
		return MISHAP_FULL_MEMBER;
	return can_spare_device(life, device_at(script->moments[index].media)) ? MISHAP_FULL_LOG
									       : MISHAP_FULL_PAGE;
}

static void try_moment(struct life *life, struct trial *trial, unsigned index)
{
	const struct moment *moment = &trial->script.moments[index];
	struct rng *rng = &life->world->rng;
	char *later = later_data(&trial->script, index, rng);
	char *anywhere = later_data(&trial->script, 0, rng);
	/* The first store of a run, or one that leaves it torn. */
	uint64_t tick = moment->tick + (rng_below(rng, 2) ? rng_below(rng, moment->ticks) : 0);

	try_mishap(life, trial, MISHAP_DEATH, tick, moment->media ? moment->media : anywhere);
	if (!moment->is_fence) {
		/* A long run has left its first block behind. */
		tick = min64(tick, moment->tick + 1 % moment->ticks);
		try_mishap(life, trial, MISHAP_POISON, tick, moment->media);
		try_mishap(life, trial, choose_shortage(life, &trial->script, index), tick,
			   moment->media);
	}
	/* While the batch logs, poison in data or parity is met by a load, or else later by a
	 * store. */
	if (later && !stores_data(moment))
		try_mishap(life, trial, MISHAP_POISON, moment->tick, later);
}

void try_every_fault(struct life *life, struct flight flight)
{
	static struct trial trial;
	struct world *world = life->world;
	uint64_t deaths = world->tally->deaths;
	uint64_t shortages = world->tally->shortages;

	life_crashes(life, false);
	life_find_gone(life);
	if (!life_close(life))
		return;
	world->thinning = THINNING;
	world->resume = make_whole;
	trial.flight = flight;
	life_branch(life, rehearse, &trial);
	/* A plain group that has a joiner takes its pieces one by one. */
	if (!has_a_shared_fence(world, &trial.script) &&
	    (layout_tolerates(&world->layout, 1) || !life->replaced))
		world_fail(world, "no round of the batch had several pieces");
	for (unsigned i = 0; i < trial.script.count && !world->broken[0]; i++)
		try_moment(life, &trial, i);
	if (world->tally->deaths - deaths != trial.script.count ||
	    world->tally->shortages == shortages)
		world_fail(world,
			   "some moment had no death, or no write was refused for want of space");
}

void fault_in_a_batch(struct life *life)
{
	try_every_fault(life, flight_of(life, SHAPE_SCATTERED | SHAPE_JOINED | SHAPE_CROSSING, 0));
}

void fault_in_a_whole_row(struct life *life)
{
	try_every_fault(life, flight_of(life, SHAPE_CROSSING | SHAPE_WHOLE_ROW | SHAPE_JOINED, 0));
}

void fault_in_a_fresh_batch(struct life *life)
{
	try_every_fault(life, flight_of(life, SHAPE_CROSSING | SHAPE_WHOLE_ROW | SHAPE_JOINED,
					PMRAID_WRITE_FRESH));
}

void fault_in_an_atomic_batch(struct life *life)
{
	unsigned flags =
		rng_below(&life->world->rng, 2) ? PMRAID_WRITE_ATOMIC : PMRAID_WRITE_ATOMIC_EACH;

	try_every_fault(life, flight_of(life, SHAPE_CROSSING | SHAPE_JOINED, flags));
}

void fault_in_a_shared_cell(struct life *life)
{
	try_every_fault(life, scattered_over_one_cell(life));
}

void fault_beside_a_rebuild(struct life *life)
{
	if (rebuild_halfway(life))
		try_every_fault(life, flight_of(life, SHAPE_SCATTERED, 0));
}
