/* SPDX-License-Identifier: BSD-3-Clause */
#include "corruptions.h"

#include <inttypes.h>
#include <stdio.h>

#include "batches.h"
#include "check.h"
#include "format/bytes.h"
#include "group/locks.h"
#include "io/heal.h"
#include "members.h"
#include "repairs.h"
#include "sectors.h"

enum injury {
	FLIPPED_BIT,
	ZEROED,
	LOST_BYTES, /* the sum has the last write, and the bytes do not */
	LOST_SUM,
	DAMAGED_SUM,
	INJURY_COUNT
};

/* A sector and its sum, as one holder had them. */
struct snapshot {
	char bytes[BLOCK_BYTES];
	uint64_t sum;
};

/* Every workload harms the first group, whose positions are its slots. */
static struct group *first_group(const struct life *life)
{
	return life->vol->geometry->groups;
}

static struct member *holder_of(const struct life *life, unsigned slot)
{
	return group_members(first_group(life))->holder[slot];
}

static struct sector harmed_sector(const struct life *life)
{
	return sector_at(first_group(life), life->world->harm.offset);
}

static void aim_at(struct life *life, size_t at)
{
	struct group *group;
	struct span span = window_sector(life, at, &group).span;

	life->world->harm =
		(struct harm){ life->world->harm.slots, group->first_slot, span.offset, span.len };
}

static void take_snapshot(const struct life *life, unsigned slot, struct snapshot *snapshot)
{
	const struct group *group = first_group(life);
	struct sector sector = harmed_sector(life);

	memcpy(snapshot->bytes, sector_bytes(group, holder_of(life, slot), sector),
	       sector.span.len);
	snapshot->sum = get64(sector_sum(group, holder_of(life, slot), sector));
}

static void put_snapshot(struct life *life, unsigned slot, const struct snapshot *snapshot)
{
	const struct group *group = first_group(life);
	struct sector sector = harmed_sector(life);
	char *bytes = sector_bytes(group, holder_of(life, slot), sector);
	bool crashes = life->run.on_point;

	life_crashes(life, false);
	for (size_t at = 0; at < sector.span.len; at += sizeof(uint64_t))
		device_scribble(bytes + at, sizeof(uint64_t), get64(snapshot->bytes + at));
	device_scribble(sector_sum(group, holder_of(life, slot), sector), SUM_BYTES, snapshot->sum);
	life_crashes(life, crashes);
}

/*
 * `earlier` is from before the last write, or NULL. Where that changes nothing, a bit flips. It is
 * at the end of a line, so that its repair has few enough stores for every subset to be tried.
 */
static void corrupt(struct life *life, unsigned slot, enum injury injury,
		    const struct snapshot *earlier)
{
	struct world *world = life->world;
	struct snapshot now, next;

	take_snapshot(life, slot, &now);
	next = now;
	if (injury == ZEROED)
		memset(next.bytes, 0, world->harm.len);
	else if (injury == LOST_BYTES && earlier)
		memcpy(next.bytes, earlier->bytes, world->harm.len);
	else if (injury == LOST_SUM && earlier)
		next.sum = earlier->sum;
	else if (injury == DAMAGED_SUM)
		next.sum ^= bit((unsigned)rng_below(&world->rng, 64));
	if (next.sum == now.sum && !memcmp(next.bytes, now.bytes, world->harm.len))
		((uint8_t *)
			 next.bytes)[rng_below(&world->rng, world->harm.len) | (LINE_BYTES - 1)] ^=
			0x10;
	put_snapshot(life, slot, &next);
	world->harm.slots |= bit(slot);
	world->tally->corruptions++;
	life->corrupt |= bit(slot);
	life->gone |= bit(slot);
}

/* Return: the slots whose holders fail in the harmed sector. */
static uint64_t failing_slots(const struct life *life)
{
	uint64_t failing = 0;
	unsigned slot;

	for_each_bit (slot, group_members(first_group(life))->live)
		if (!sector_fits(first_group(life), holder_of(life, slot), harmed_sector(life)))
			failing |= bit(slot);
	return failing;
}

/* What a scrub does when it comes to the harmed sector. */
static bool scrub_the_sector(struct life *life)
{
	struct group *group = first_group(life);
	struct span span = harmed_sector(life).span;
	struct lock *lock = row_lock(group, span.offset >> group->row_shift);
	int rc;

	life->run.thread++;
	lock_take(lock);
	rc = heal_sums(life->vol, group, span, &(struct mending){ .mode = MEND_NOW });
	lock_drop(lock);
	return life_expect(life, rc, "mending a sector");
}

/* This process has rewritten the sector, so it must stay right whatever is lost next. */
static bool expect_mended(struct life *life, uint64_t slots)
{
	unsigned slot;

	for_each_bit (slot, slots)
		if (!damage_errors(&holder_of(life, slot)->damage).sectors)
			world_fail(life->world, "after %u crashes, slot %u counts no error",
				   life->depth, slot);
	life->corrupt &= ~slots;
	life->world->tally->mendings += slots != 0;
	life_find_gone(life);
	return life_check(life);
}

/*
 * Corruption that recovery has left is still caught. If it had been given a sum, the members would
 * disagree.
 */
static void mend_and_make_whole(struct life *life)
{
	uint64_t failing = failing_slots(life);

	if (scrub_the_sector(life) && expect_mended(life, failing))
		make_whole(life);
}

/* The slots of the first group that the volume can do without. */
static uint64_t spare_slots(const struct life *life)
{
	uint64_t spare = 0;
	unsigned slot;

	for_each_bit (slot, group_members(first_group(life))->live)
		if (layout_tolerates(&life->world->layout, life->gone | bit(slot)))
			spare |= bit(slot);
	return spare;
}

static bool can_spare_a_member(const struct layout_case *layout, uint64_t away)
{
	return layout_tolerates(layout, away | (away & 1 ? 2 : 1)) &&
	       (layout->level != PMRAID_LEVEL_10 || !(away & 3)) &&
	       (count_bits(away) < 2 || layout->level == PMRAID_LEVEL_10);
}

static unsigned any_of(struct life *life, uint64_t slots)
{
	for (uint64_t skipped = rng_below(&life->world->rng, count_bits(slots)); skipped; skipped--)
		slots &= slots - 1;
	return lowest_bit(slots);
}

/* The write has returned, and its record is still in its cell. Each member is harmed in turn. */
static void corrupt_after(struct life *life, struct flight flight, size_t harmed_at)
{
	static struct snapshot earlier[DEVICES];
	struct world *world = life->world;
	uint64_t slots = spare_slots(life);
	unsigned injury = (unsigned)rng_below(&world->rng, INJURY_COUNT);
	struct snapshot sound;
	unsigned slot;

	world->resume = mend_and_make_whole;
	life_crashes(life, false);
	aim_at(life, harmed_at);
	for_each_bit (slot, slots)
		take_snapshot(life, slot, &earlier[slot]);
	if (!life_write(life, &flight, false))
		return;
	life_crashes(life, true);
	for_each_bit (slot, slots) {
		take_snapshot(life, slot, &sound);
		for (unsigned i = 0; i < (test_is_long() ? INJURY_COUNT : 2); i++) {
			corrupt(life, slot, (enum injury)(injury++ % INJURY_COUNT), &earlier[slot]);
			life_point(life);
			put_snapshot(life, slot, &sound);
		}
		world->harm.slots = life->corrupt = 0;
		life_find_gone(life);
	}
}

static void corrupt_after_writes(struct life *life)
{
	size_t row = life->world->row;
	size_t sector = min64(life->world->chunk, BLOCK_BYTES);
	const struct flight flights[] = {
		{ 0, 1, { { 72, 100 } } },
		{ 0, 1, { { 0, sector } } },
		{ 0, 1, { { 0, min64(row, max64(life->world->layout.page_bytes, row / 2)) } } },
		{ 0, 1, { { 0, row } } },
		{ PMRAID_WRITE_FRESH, 1, { { 0, row } } },
		{ PMRAID_WRITE_ATOMIC, 1, { { 40, 50 } } },
	};

	for (size_t i = 0; i < COUNT_OF(flights); i++)
		corrupt_after(life, flights[i], 0);
}

/* A byte of the first row whose sector is not the first one; 0 if a chunk has only that. */
static size_t in_the_next_sector(const struct life *life)
{
	const struct world *world = life->world;

	if (world->layout.level == PMRAID_LEVEL_10)
		return world->row;
	if (world->layout.page_bytes && world->chunk <= BLOCK_BYTES)
		return world->layout.page_bytes;
	return world->layout.chunk_bytes == BLOCK_BYTES ? 0 : BLOCK_BYTES;
}

static void corrupt_beside_a_record(struct life *life)
{
	size_t at = in_the_next_sector(life);

	corrupt_after(life, (struct flight){ 0, 1, { { at + 8, 24 } } }, 0);
	corrupt_after(life, (struct flight){ 0, 1, { { 8, 24 } } }, at);
}

static bool corrupt_any(struct life *life, uint64_t slots)
{
	life->world->resume = mend_and_make_whole;
	life_crashes(life, false);
	if (!write_one(life, 8, 24, 0) ||
	    (rng_below(&life->world->rng, 2) && (!life_close(life) || !life_open(life))))
		return false;
	aim_at(life, 0);
	corrupt(life, any_of(life, slots), (enum injury)rng_below(&life->world->rng, INJURY_COUNT),
		NULL);
	life_crashes(life, true);
	return true;
}

/* A read repairs what it meets, and a scrub the rest. The write relies on the repair. */
static void repair(struct life *life)
{
	if (!corrupt_any(life, spare_slots(life)) || !life_check(life) || !scrub_the_sector(life) ||
	    !expect_mended(life, life->corrupt))
		return;
	life_point(life);
	write_one(life, 48, 16, 0);
}

static void repair_beside_a_rebuild(struct life *life)
{
	if (rebuild_halfway_for_good(life))
		repair(life);
}

/* The corrupt sector is the written one or the parity, which are mended first, or a bystander. */
static void write_beside_corruption(struct life *life)
{
	uint64_t slots = spare_slots(life);
	unsigned nearest = group_members(first_group(life))->nearest[0];

	/* A torn copy beside a corrupt one is in the blind spot, unless the write verifies that. */
	if (corrupt_any(life, first_group(life)->parities ? slots : bit(nearest)) &&
	    write_one(life, 200, 40, 0))
		mend_and_make_whole(life);
}

/* Writing what is lost heals it, and then nothing may be wrong any more. */
static void restore_and_make_whole(struct life *life)
{
	const struct windows *windows = &life->world->windows;
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	if (rng_below(&life->world->rng, 2))
		bring_members_back(life);
	if (!life_check(life) || !scrub_the_sector(life))
		return;
	/* What a write that is cut leaves in a lost range is no concern of the oracle's. */
	life_crashes(life, false);
	while (!pmraid_next_lost(life->vol, 0, &lost)) {
		uint64_t at = lost.offset - windows->offset[0];

		if (!fits(at, lost.len, windows->len[0]))
			world_fail(life->world, "the bytes at %" PRIu64 " are lost", lost.offset);
		if (life->world->broken[0] ||
		    !life_expect(life,
				 pmraid_write(life->vol, life->oracle.old + at, lost.len,
					      lost.offset, 0),
				 "writing what was lost"))
			return;
		life->world->tally->restorations++;
	}
	make_whole(life);
}

/*
 * One slot more than the volume can spare: a bystander of the last write first, and then the
 * parity, which that write's record would put right again. The written chunk is left alone, or if
 * that is away, the last parity.
 */
static uint64_t too_many_slots(const struct life *life, unsigned written)
{
	const struct group *group = first_group(life);
	uint64_t live = group_members(group)->live;
	unsigned wanted = count_bits(live) + 1 - group->data_members;
	uint64_t parity = 0, others = 0, chosen;
	unsigned slot;

	if (!group->parities)
		return live;
	for_each_bit (slot, live) {
		unsigned index = index_at(group, slot, 0);

		parity |= index >= group->data_members ? bit(slot) : 0;
		others |= index < group->data_members && index != written ? bit(slot) : 0;
	}
	if (live == (parity | others))
		parity &= parity - 1;
	chosen = others & -others;
	for_each_bit (slot, parity)
		chosen |= count_bits(chosen) < wanted ? bit(slot) : 0;
	for_each_bit (slot, others)
		chosen |= count_bits(chosen) < wanted ? bit(slot) : 0;
	return chosen;
}

/* The row's last record names the first sector on parity, and its neighbour on a mirror. */
static bool doom(struct life *life, uint64_t *slots)
{
	struct world *world = life->world;
	size_t at = first_group(life)->parities ? world->chunk : in_the_next_sector(life);

	world->resume = restore_and_make_whole;
	life_crashes(life, false);
	if (!write_one(life, at + 8, 24, 0))
		return false;
	aim_at(life, 0);
	*slots = too_many_slots(life, 1);
	/* A member that is rebuilt from a hopeless sector fails there too. */
	world->harm.slots = low_bits(first_group(life)->width);
	life->doomed = true;
	return true;
}

static void corrupt_all(struct life *life, uint64_t slots)
{
	unsigned slot;

	for_each_bit (slot, slots)
		corrupt(life, slot, rng_below(&life->world->rng, 4) ? FLIPPED_BIT : ZEROED, NULL);
}

/* A joiner in the place of a member that is away may have the bytes, and then nothing is lost. */
static void meet_the_loss(struct life *life)
{
	const struct member_set *set = group_members(first_group(life));
	bool has_stand_in = set->joining & ~set->live;

	if (!life_check(life) || !scrub_the_sector(life))
		return;
	if (pmraid_next_lost(life->vol, 0,
			     &(struct pmraid_extent){ .sz = sizeof(struct pmraid_extent) }) &&
	    (!has_stand_in || failing_slots(life)))
		world_fail(life->world, "a sector with no good copy is not listed as lost");
	life_find_gone(life);
	life_point(life);
	restore_and_make_whole(life);
}

static void give_up(struct life *life)
{
	uint64_t slots;

	if (!doom(life, &slots))
		return;
	corrupt_all(life, slots);
	life_crashes(life, true);
	meet_the_loss(life);
}

static void give_up_beside_a_rebuild(struct life *life)
{
	if (rebuild_halfway_for_good(life))
		give_up(life);
}

/* The rebuild is the first to come upon the sector. */
static void rebuild_from_corruption(struct life *life)
{
	uint64_t slots;

	if (!doom(life, &slots) || !life_close(life) || !life_open(life))
		return;
	corrupt_all(life, slots);
	life->world->thinning = 1;
	if (!rebuild_halfway(life))
		return;
	life->world->resume = restore_and_make_whole;
	life_point(life);
	meet_the_loss(life);
}

/* The repair of the poison has only corrupt sources. */
static void poison_beside_corruption(struct life *life)
{
	uint64_t slots, offset;

	if (!doom(life, &slots))
		return;
	offset = first_group(life)->data_offset + life->world->harm.offset;
	if (!life_close(life) || !life_open(life))
		return;
	corrupt_all(life, slots & ~UINT64_C(1));
	if (!life_close(life))
		return;
	member_poison(0, offset);
	life->gone |= 1;
	life_crashes(life, true);
	if (life_open(life))
		meet_the_loss(life);
}

static bool has_chunk_0_in_slot_0(const struct layout_case *layout, uint64_t away)
{
	return can_poison_slot_0(layout, away) && layout->level != PMRAID_LEVEL_6;
}

const struct workload corruption_workloads[] = {
	{ "corrupt after a write", corrupt_after_writes, can_spare_a_member, true },
	{ "corrupt beside a record", corrupt_beside_a_record, can_spare_a_member, true },
	{ "repair", repair, can_spare_a_member, true },
	{ "repair beside a rebuild", repair_beside_a_rebuild, can_spare_a_member, true },
	{ "write beside corruption", write_beside_corruption, can_spare_a_member, true },
	{ "giving up", give_up, NULL, true },
	{ "giving up beside a rebuild", give_up_beside_a_rebuild, NULL, true },
	{ "rebuild from corruption", rebuild_from_corruption, NULL, true },
	{ "poison beside corruption", poison_beside_corruption, has_chunk_0_in_slot_0, true },
};
const size_t corruption_workload_count = COUNT_OF(corruption_workloads);
