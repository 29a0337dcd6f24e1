/* SPDX-License-Identifier: BSD-3-Clause */
#include "workloads.h"

#include <stdio.h>

#include "batches.h"
#include "intents.h"
#include "meta/beat.h"
#include "outages.h"
#include "repairs.h"
#include "shortages.h"
#include "trials.h"

bool write_one(struct life *life, size_t at, size_t len, unsigned flags)
{
	return life_write(life, &(struct flight){ flags, 1, { { at, len } } }, false);
}

static void small(struct life *life)
{
	(void)(write_one(life, 64, 8, 0) && write_one(life, life->world->chunk + 128, 16, 0) &&
	       write_one(life, 512, 256, 0));
}

static void ragged(struct life *life)
{
	(void)(write_one(life, 77, 1, 0) && write_one(life, 1003, 63, 0) &&
	       write_one(life, life->world->chunk + 5, 257, 0));
}

static void crossing_chunks(struct life *life)
{
	size_t chunk = life->world->chunk;

	(void)(write_one(life, chunk - 13, 31, 0) && write_one(life, chunk / 2 + 3, chunk + 1, 0));
}

static void several_rows(struct life *life)
{
	write_one(life, life->world->row - 203, life->world->row + 500, 0);
}

/* A whole row's records outlive its write, on the members that the next write does not touch. */
static void whole_rows(struct life *life)
{
	size_t row = life->world->row;

	for (unsigned pass = 0; pass < 2; pass++)
		if (!write_one(life, 0, row, 0))
			return;
	write_one(life, 64, 24, 0);
}

static void fresh(struct life *life)
{
	size_t chunk = life->world->chunk;
	size_t row = life->world->row;

	(void)(write_one(life, row, row, PMRAID_WRITE_FRESH) &&
	       write_one(life, chunk - 101, 2 * chunk + 222, PMRAID_WRITE_FRESH));
}

static void atomic_single(struct life *life)
{
	size_t row = life->world->row;

	(void)(write_one(life, row - 300, 700, PMRAID_WRITE_ATOMIC) &&
	       write_one(life, row - 8, 24, 0) &&
	       life_write(life, &(struct flight){ PMRAID_WRITE_ATOMIC, 1, { { row - 50, 99 } } },
			  true));
}

static void atomic_batch(struct life *life)
{
	size_t row = life->world->row;
	struct flight batch = {
		PMRAID_WRITE_ATOMIC,
		4,
		{ { 3 * row + 9, 70 }, { 5, 3 }, { row, row }, { 2 * row + 640, 64 } }
	};

	(void)(life_write(life, &batch, false) && write_one(life, 0, 16, 0));
}

/* A record that outlived its write would undo the next one's parity. */
static void one_row(struct life *life)
{
	size_t chunk = life->world->chunk;

	(void)(write_one(life, 128, 128, 0) && write_one(life, chunk + 128, 128, 0) &&
	       write_one(life, 192, 128, 0));
}

static void shared_cell(struct life *life)
{
	size_t row = life->world->row;

	(void)(write_one(life, 256, 64, 0) && write_one(life, 3 * row + 256, 64, 0) &&
	       write_one(life, 4 * row + 256, 64, 0) &&
	       write_one(life, life->world->chunk + 256, 64, 0));
}

/* Pieces that share a row, a write round, and a cell, which the last has to wait for. */
static void write_rounds(struct life *life)
{
	size_t row = life->world->row;
	struct flight batch = {
		0, 4, { { 16, 24 }, { row - 20, 44 }, { 3 * row + 8, 16 }, { 4 * row + 3, 30 } }
	};

	(void)(life_write(life, &batch, false) && write_one(life, 24, 8, 0));
}

/* Once a cell names another row, only the dirty map says what the absent member has missed. */
static void write_rounds_while_degraded(struct life *life)
{
	life->world->resume = make_whole;
	life_crashes(life, false);
	write_rounds(life);
	life_crashes(life, true);
	life_point(life);
}

static void close_and_reopen(struct life *life)
{
	if (!write_one(life, 8, 40, 0) || !life_close(life) || !life_check_clean(life))
		return;
	life_point(life);
	(void)(life_open(life) && write_one(life, 24, 40, 0) && life_close(life));
}

/* No crash may leave a member so far behind the others that it is taken for an old copy. */
static void beat_between_writes(struct life *life)
{
	for (unsigned pass = 0; pass < 2 && write_one(life, 64, 16, 0); pass++) {
		if (heartbeat_beat(life->vol))
			(void)heartbeat_beat(life->vol);
		life_point(life);
	}
}

bool life_create(struct life *life, uint64_t flags)
{
	const struct layout_case *layout = &life->world->layout;
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .flags = flags | PMRAID_OPEN_NO_THREAD,
					   .level = layout->level,
					   .chunk_bytes = layout->chunk_bytes,
					   .member_bytes = DEVICE_BYTES,
					   .timeout_ms = TIMEOUT_MS,
					   .page_bytes = layout->page_bytes };
	const char *names[DEVICES];

	if (life->world->checksums)
		opts.flags |= PMRAID_CREATE_CHECKSUMS;
	for (unsigned device = 0; device < layout->members; device++)
		names[device] = life_device(life, device);
	return life_expect(life, pmraid_create(&life->vol, names, layout->members, &opts),
			   "create");
}

/* Whatever opens is the old volume or the new one, whole. */
static void create_over(struct life *life)
{
	life_crashes(life, false);
	if (!life_close(life))
		return;
	life_take_off(
		life,
		&(struct flight){ PMRAID_WRITE_ATOMIC, 1, { { 0, life->world->windows.total } } },
		true);
	life->world->creating = true;
	life_crashes(life, true);
	life_create(life, PMRAID_CREATE_FORCE);
	life->world->creating = false;
	oracle_resolve(&life->oracle, life->oracle.new);
	life_point(life);
}

static bool is_whole(const struct layout_case *layout, uint64_t away)
{
	(void)layout;
	return !away;
}

static void store_through_a_map(struct life *life)
{
	struct flight flight = { 0, 1, { { life->world->row - 24, 56 } } };
	size_t len = flight.extents[0].len;
	void *addr;

	if (!life_expect(life,
			 pmraid_map(life->vol, &addr, len,
				    window_offset(&life->world->windows, flight.extents[0].at),
				    PMRAID_MAP_WRITE),
			 "map"))
		return;
	life_take_off(life, &flight, false);
	for (size_t at = 0; at < len; at += 8)
		recorder_store((char *)addr + at, life->oracle.new + flight.extents[0].at + at, 8,
			       false);
	life_expect(life, pmraid_persist(life->vol, addr, len), "persist");
	oracle_resolve(&life->oracle, life->oracle.new);
	life_point(life);
	life_expect(life, pmraid_unmap(life->vol, addr), "unmap");
}

static bool is_plain(const struct layout_case *layout, uint64_t away)
{
	(void)away;
	return !layout_tolerates(layout, 1);
}

static void random_writes(struct life *life)
{
	static const unsigned flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	struct world *world = life->world;

	for (unsigned i = 0; i < 2; i++) {
		size_t len = 1 + rng_below(&world->rng,
					   rng_below(&world->rng, 3) ? 600 : world->row + 99);

		if (!write_one(life, rng_below(&world->rng, 3 * world->row - len), len,
			       flags[rng_below(&world->rng, COUNT_OF(flags))]))
			return;
	}
}

const struct workload workloads[] = {
	{ "small", small, NULL, false },
	{ "ragged", ragged, NULL, false },
	{ "crossing chunks", crossing_chunks, NULL, false },
	{ "several rows", several_rows, NULL, false },
	{ "whole rows", whole_rows, NULL, false },
	{ "fresh", fresh, NULL, false },
	{ "atomic", atomic_single, NULL, false },
	{ "atomic batch", atomic_batch, NULL, false },
	{ "one row", one_row, NULL, false },
	{ "shared cell", shared_cell, NULL, false },
	{ "close and reopen", close_and_reopen, NULL, false },
	{ "heartbeat", beat_between_writes, NULL, false },
	{ "create", create_over, is_whole, false },
	{ "map", store_through_a_map, is_plain, false },
	{ "random", random_writes, NULL, false },
	{ "rebuild", rebuild_a_lost_member, lacks_a_member, true },
	{ "replace", replace_a_working_member, has_slot_0, true },
	{ "spare", fail_over_to_a_spare, can_take_a_spare, true },
	{ "re-add", fail_and_readd, can_lose_slot_0, true },
	{ "re-add after a crash", readd_after_a_crash, can_lose_slot_0, true },
	{ "poison", heal_poison, can_poison_slot_0, false },
	{ "large page", heal_a_large_page, can_poison_a_large_page, false },
	{ "no space", run_out_of_space, can_run_out_of_space, false },
};
const size_t workload_count = COUNT_OF(workloads);

const struct workload remote_workloads[] = {
	{ "rounds", write_rounds, NULL, false },
	{ "degraded rounds", write_rounds_while_degraded, lacks_a_member, false },
	{ "failover", fail_over_and_back, NULL, true },
	{ "link dies in a write", lose_link_in_a_write, can_lose_a_link, true },
	{ "link dies in a batch", lose_link_in_a_batch, can_lose_a_link, true },
	{ "link dies in an atomic batch", lose_link_in_an_atomic_batch, can_lose_a_link, true },
	{ "link dies in an epoch", lose_link_in_an_epoch, can_lose_a_link, true },
	{ "link dies in its return", lose_link_in_its_return, can_lose_a_link, true },
};
const size_t remote_workload_count = COUNT_OF(remote_workloads);

static bool is_local(const struct layout_case *layout, uint64_t away)
{
	(void)away;
	return !layout->remote;
}

static bool is_redundant(const struct layout_case *layout, uint64_t away)
{
	return !is_plain(layout, away);
}

const struct workload batch_workloads[] = {
	{ "scattered batch", write_scattered, NULL, false },
	{ "joined batch", write_joined, NULL, false },
	{ "uneven batch", write_uneven, NULL, false },
	{ "batch of whole rows", write_whole_rows, NULL, false },
	{ "fresh batch", write_fresh_batch, NULL, false },
	{ "atomic rounds", write_atomic_rounds, NULL, false },
	{ "atomic each", write_each_atomically, NULL, false },
	{ "lanes of extents", fill_lanes_with_extents, NULL, false },
	{ "lanes of bytes", fill_lanes_with_bytes, has_more_than_a_lane, false },
	{ "batch and re-add", write_batches_and_readd, is_redundant, true },
	{ "batch beside a rebuild", write_batch_beside_a_rebuild, NULL, true },
	{ "fault in a batch", fault_in_a_batch, has_a_mapped_member, true },
	{ "fault in a whole row", fault_in_a_whole_row, has_a_mapped_member, true },
	{ "fault in a fresh batch", fault_in_a_fresh_batch, has_a_mapped_member, true },
	{ "fault in an atomic batch", fault_in_an_atomic_batch, has_a_mapped_member, true },
	{ "fault in a shared cell", fault_in_a_shared_cell, is_local, false },
	{ "fault beside a rebuild", fault_beside_a_rebuild, can_fault_beside_a_rebuild, true },
	{ "link dies in rounds", lose_link_in_rounds, can_lose_a_link, true },
	{ "lone writes", write_singly, is_a_whole_local_mirror, false },
	{ "unreadable log", write_singly_and_lose_a_log, is_a_whole_local_mirror, true },
	{ "poison beside a rebuild", heal_poison_beside_a_rebuild, can_poison_slot_0, true },
	{ "no space in a log", run_out_of_space_in_a_log, has_small_parity_rows, false },
};
const size_t batch_workload_count = COUNT_OF(batch_workloads);
