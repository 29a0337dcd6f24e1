/* SPDX-License-Identifier: BSD-3-Clause */
#include "map_workloads.h"

#include <stdio.h>

#include "flights.h"
#include "map/flushes.h"
#include "map_trials.h"
#include "maps.h"
#include "primaries.h"
#include "repairs.h"

static bool is_mappable(const struct layout_case *layout, uint64_t away)
{
	return can_be_mapped(layout, away);
}

static bool is_a_mappable_mirror(const struct layout_case *layout, uint64_t away)
{
	return layout_tolerates(layout, 1) && can_be_mapped(layout, away);
}

/* Stores that are never persisted, in each window, each group and each half of the resync. */
static bool store_all_over(struct life *life)
{
	size_t row = life->world->row;

	return map_store(life, row - 8, 16) && map_store(life, 3 * row + 8, 8) &&
	       map_store(life, 5 * row - 24, 8);
}

static bool store_and_persist(struct life *life, size_t at, size_t len)
{
	return map_store(life, at, len) && map_persist(life, at, len);
}

/* The first stores are made as soon as each call returns. */
static void map_and_store(struct life *life)
{
	life->world->resume = resume_after_maps;
	(void)(map_windows(life, 1) && map_store(life, 64, 16) && map_windows(life, 4) &&
	       map_store(life, 4 * life->world->row, 8));
	life_point(life);
}

/* A word is stored twice, and a persist takes its neighbours in the line along. */
static void persist_stores(struct life *life)
{
	size_t row = life->world->row;

	(void)(begin_mapped(life, 1) && store_and_persist(life, 64, 8) &&
	       map_store(life, 128, 16) && map_store(life, 136, 8) && map_persist(life, 130, 1) &&
	       store_and_persist(life, row - 203, 500) && check_view(life));
}

static void flush_and_drain(struct life *life)
{
	struct flight flight = flight_of(life, 0, 0);
	size_t row = life->world->row;

	flight_add(&flight, 16, 24);
	flight_add(&flight, 5 * row - 67, 30);
	flight_add(&flight, row - 8, 16);
	flight_add(&flight, 3 * row + 24, 8);
	flight_add(&flight, 3 * row + 64, 8);
	flight_add(&flight, 40, 8);
	if (!begin_mapped(life, ALL_WINDOWS))
		return;
	for (unsigned i = 0; i < flight.count; i++)
		map_store(life, flight.extents[i].at, flight.extents[i].len);
	(void)(map_flush_and_drain(life, &flight) && check_view(life));
}

/* More flushes than a thread's list holds. */
static void flush_many(struct life *life)
{
	struct flight flight = { 0 };

	while (flight.count < MOST_FLUSHES + 3)
		flight_add(&flight, (size_t)flight.count * 2 * LINE_BYTES + 8, 8);
	if (!begin_mapped(life, 1))
		return;
	life_crashes(life, false);
	map_store(life, 0, (size_t)flight.count * 2 * LINE_BYTES);
	life_crashes(life, true);
	map_flush_and_drain(life, &flight);
}

static bool store_and_flush(struct life *life, size_t at)
{
	return map_store(life, at, 8) &&
	       life_expect(life, pmraid_flush(life->vol, map_address(life, at), 8), "flush");
}

static bool expect_drained(struct life *life, size_t at)
{
	map_note_persisted(life, at, 8);
	life_point(life);
	return !life->world->broken[0];
}

/* A persist and a copy drain too, and so does an unmap on a mirror. */
static void drain_in_passing(struct life *life)
{
	size_t at = life->world->chunk + 8;

	if (begin_mapped(life, 1) && store_and_flush(life, at) && store_and_persist(life, 64, 8) &&
	    expect_drained(life, at) && store_and_flush(life, at) && map_copy(life, 64, 8) &&
	    expect_drained(life, at) && layout_tolerates(&life->world->layout, 1))
		(void)(store_and_flush(life, at) && unmap_windows(life) &&
		       expect_drained(life, at));
}

static void copy_lines(struct life *life)
{
	(void)(begin_mapped(life, 1) && map_copy(life, 64, 64) && map_store(life, 520, 8) &&
	       map_copy(life, 512, 256) && map_copy(life, life->world->row - 128, 384) &&
	       check_view(life));
}

/* Each ragged end shares its line with a store that was not persisted. */
static void copy_ragged(struct life *life)
{
	size_t edge = life->world->row;

	(void)(begin_mapped(life, 1) && map_store(life, 64, 16) && map_copy(life, 77, 3) &&
	       map_store(life, edge - 208, 8) && map_store(life, edge + 304, 8) &&
	       map_copy(life, edge - 203, 500) && check_view(life));
}

static void copy_across_chunks(struct life *life)
{
	size_t chunk = life->world->chunk;

	(void)(begin_mapped(life, 1) && map_copy(life, chunk - 13, 2 * chunk + 100) &&
	       check_view(life));
}

/* Writes over stores that were not persisted, in their words and lines, and outside the map. */
static void write_beside_stores(struct life *life)
{
	size_t row = life->world->row;

	(void)(begin_mapped(life, 1) && map_store(life, 64, 32) && write_one(life, 75, 13, 0) &&
	       write_one(life, 3 * row + 8, 16, 0) && map_store(life, 128, 8) &&
	       store_and_persist(life, 80, 8) && check_view(life));
}

/* A record that outlived the write would undo the persist. */
static void write_atomically_into_a_map(struct life *life)
{
	size_t row = life->world->row;

	(void)(begin_mapped(life, 1) && map_store(life, row - 24, 16) &&
	       write_one(life, row - 16, 32, PMRAID_WRITE_ATOMIC) &&
	       store_and_persist(life, row, 8) && check_view(life));
}

static void unmap_and_resync(struct life *life)
{
	if (!begin_mapped(life, ALL_WINDOWS) || !store_all_over(life) || !unmap_windows(life))
		return;
	life_point(life);
	resync_fully(life);
}

static bool resync_halfway(struct life *life)
{
	life_crashes(life, false);
	if (store_all_over(life) && unmap_windows(life) && !resync_a_little(life))
		world_fail(life->world, "the resync ended in its first slice");
	life_crashes(life, true);
	return !life->world->broken[0];
}

/* The new stores are both behind the resync and ahead of it, and the record must outlast it. */
static void map_during_a_resync(struct life *life)
{
	size_t row = life->world->row;

	(void)(begin_mapped(life, ALL_WINDOWS) && resync_halfway(life) && map_windows(life, 5) &&
	       map_store(life, row, 8) && store_and_persist(life, 4 * row, 8) &&
	       resync_fully(life) && map_store(life, 64, 8));
	life_point(life);
}

/* A close trims the record to what the resync has not done, and leaves it standing. */
static void close_during_a_resync(struct life *life)
{
	if (!begin_mapped(life, ALL_WINDOWS) || !resync_halfway(life) || !life_close(life) ||
	    !life_check_clean(life))
		return;
	life_point(life);
	life_crashes(life, false);
	(void)(life_open(life) && resync_fully(life) && life_check_copies(life));
}

/* A slot of the first group whose loss leaves a copy to map. Return: false if there is none. */
static bool find_victim(const struct life *life, bool primary, unsigned *slot)
{
	const struct layout_case *layout = &life->world->layout;

	for (*slot = 0; *slot < life->vol->geometry->groups->width; ++*slot)
		if (!(life->gone & bit(*slot)) && (*slot == primary_slot(life, 0)) == primary &&
		    layout_tolerates(layout, life->gone | bit(*slot)))
			return true;
	world_fail(life->world, "there is no copy to lose");
	return false;
}

static bool can_lose_a_copy(const struct layout_case *layout, uint64_t away)
{
	unsigned width = layout->level == PMRAID_LEVEL_10 ? 2 : layout->members;

	return is_a_mappable_mirror(layout, away) && count_bits(low_bits(width) & ~away) > 1;
}

/* The member misses a persist and a copy, each in a region of its own, and the map goes on. */
static void lose_another_copy(struct life *life)
{
	size_t row = life->world->row;
	unsigned slot;

	if (begin_mapped(life, ALL_WINDOWS) && find_victim(life, false, &slot) &&
	    map_store(life, 640, 8) && fail_slot(life, slot) && store_and_persist(life, 64, 8) &&
	    map_copy(life, 4 * row + 64, 64)) {
		life_crashes(life, false);
		(void)(readd_the_missing(life) && resync_fully(life) && life_check_copies(life));
	}
}

/* The old primary comes back with stores that nobody else has. */
static void lose_the_primary(struct life *life)
{
	unsigned slot;

	if (!begin_mapped(life, ALL_WINDOWS) || !find_victim(life, true, &slot))
		return;
	life_crashes(life, false);
	if (!store_and_persist(life, 64, 8) || !store_all_over(life))
		return;
	life_crashes(life, true);
	if (!fail_slot(life, slot) || !expect_revocation(life, ALL_WINDOWS))
		return;
	if (can_be_mapped(&life->world->layout, life->gone) &&
	    !(map_windows(life, 1) && store_and_persist(life, 72, 8) && unmap_windows(life)))
		return;
	life_crashes(life, false);
	(void)(readd_the_missing(life) && resync_fully(life) && life_check_copies(life));
}

/* Only the dirty map can then say where the member differs. */
static void resync_without_a_copy(struct life *life)
{
	unsigned slot;

	if (!begin_mapped(life, ALL_WINDOWS) ||
	    !find_victim(life, rng_below(&life->world->rng, 2), &slot))
		return;
	life_crashes(life, false);
	if (!store_all_over(life) || !unmap_windows(life) || !fail_slot(life, slot) ||
	    !life_check_for_good(life) || !resync_fully(life))
		return;
	life_crashes(life, true);
	(void)(readd_the_missing(life) && resync_fully(life));
}

static bool can_map_beside_a_rebuild(const struct layout_case *layout, uint64_t away)
{
	return is_a_mappable_mirror(layout, away ? away : 1);
}

/* The joiner has been given the first windows, and not yet the last. */
static void map_beside_a_rebuild(struct life *life)
{
	size_t row = life->world->row;

	if (!rebuild_halfway(life))
		return;
	life_crashes(life, false);
	life->world->resume = resume_after_maps;
	if (!map_windows(life, ALL_WINDOWS) || !store_all_over(life))
		return;
	life_crashes(life, true);
	(void)(store_and_persist(life, 64, 8) && map_copy(life, 3 * row + 61, 70) &&
	       store_and_persist(life, 4 * row, 8) && resync_fully(life));
}

/* The members are large, so the resync trims its record on the way. */
static void resync_in_stages(struct life *life)
{
	void *addr;

	life_crashes(life, false);
	life->world->thinning = 1;
	life->world->resume = resume_after_maps;
	if (!life_expect(life, pmraid_map(life->vol, &addr, 10 * MIB, 0, PMRAID_MAP_WRITE),
			 "map") ||
	    !map_windows(life, ALL_WINDOWS) || !store_all_over(life) || !unmap_windows(life) ||
	    !life_expect(life, pmraid_unmap(life->vol, addr), "unmap"))
		return;
	life_crashes(life, true);
	while (resync_a_little(life) && primary_slot(life, 0) != PMRAID_NO_SLOT)
		;
	if (primary_slot(life, 4 * life->world->row) == PMRAID_NO_SLOT)
		world_fail(life->world, "the record was not trimmed before the resync ended");
	resync_fully(life);
}

static bool is_mappable_level_1(const struct layout_case *layout, uint64_t away)
{
	return layout->level == PMRAID_LEVEL_1 && can_be_mapped(layout, away);
}

static void use_at_random(struct life *life)
{
	struct rng *rng = &life->world->rng;
	bool well = begin_mapped(life, 1);

	for (unsigned i = 0; well && i < 5; i++) {
		size_t len = 1 + rng_below(rng, 200);
		size_t at = life->world->row - 200 + rng_below(rng, 300);
		uint64_t what = rng_below(rng, 5);

		well = what == 0   ? map_persist(life, at, len)
		       : what == 1 ? map_copy(life, at, len)
		       : what == 2 ? write_one(life, at, len, 0)
				   : map_store(life, at, len);
	}
	if (well && check_view(life))
		life_point(life);
}

const struct workload map_workloads[] = {
	{ "map call", map_and_store, is_a_mappable_mirror, true },
	{ "persists", persist_stores, is_mappable, true },
	{ "flushes", flush_and_drain, is_mappable, true },
	{ "many flushes", flush_many, is_mappable, true },
	{ "drains in passing", drain_in_passing, is_mappable, true },
	{ "copies", copy_lines, is_mappable, true },
	{ "ragged copies", copy_ragged, is_mappable, true },
	{ "copy across chunks", copy_across_chunks, is_mappable, true },
	{ "writes beside stores", write_beside_stores, is_mappable, true },
	{ "atomic write into a map", write_atomically_into_a_map, is_mappable, true },
	{ "resync", unmap_and_resync, is_a_mappable_mirror, true },
	{ "map during a resync", map_during_a_resync, is_a_mappable_mirror, true },
	{ "close during a resync", close_during_a_resync, is_a_mappable_mirror, true },
	{ "resync in stages", resync_in_stages, is_mappable_level_1, false },
	{ "another copy is lost", lose_another_copy, can_lose_a_copy, true },
	{ "the primary is lost", lose_the_primary, can_lose_a_copy, true },
	{ "resync without a copy", resync_without_a_copy, can_lose_a_copy, true },
	{ "map beside a rebuild", map_beside_a_rebuild, can_map_beside_a_rebuild, true },
	{ "fault in a drain", fault_in_a_drain, can_lose_a_copy, true },
	{ "fault in a copy", fault_in_a_copy, can_lose_a_copy, true },
	{ "fault in a resync", fault_in_a_resync, can_lose_a_copy, true },
	{ "random use of a map", use_at_random, is_mappable, true },
};
const size_t map_workload_count = COUNT_OF(map_workloads);
