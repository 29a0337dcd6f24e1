/* SPDX-License-Identifier: BSD-3-Clause */
#include "batches.h"

#include <stdio.h>

#include "check.h"
#include "flights.h"
#include "meta/meta.h"
#include "repairs.h"
#include "volume/volume.h"

bool begin_writing(struct life *life)
{
	bool crashes = life->run.on_point;

	life_crashes(life, false);
	life_expect(life, meta_admit(life->vol, ALLOW_WRITES), "the first write's epoch");
	life_crashes(life, crashes);
	return !life->world->broken[0];
}

bool write_flight(struct life *life, struct flight flight)
{
	return begin_writing(life) && life_write(life, &flight, false);
}

struct flight scattered_over_one_cell(struct life *life)
{
	struct flight flight = flight_of(life, SHAPE_SCATTERED, 0);

	if (layout_tolerates(&life->world->layout, 1) && !flight_shares_a_cell(life, &flight))
		world_fail(life->world, "no two rows of the batch share a cell");
	return flight;
}

/* A record that the batch left, or that it only seems to have left, would spoil the next write. */
void write_scattered(struct life *life)
{
	(void)(write_flight(life, scattered_over_one_cell(life)) && write_one(life, 24, 16, 0));
}

void write_joined(struct life *life)
{
	write_flight(life, flight_of(life, SHAPE_JOINED, 0));
}

void write_uneven(struct life *life)
{
	write_flight(life, flight_of(life, SHAPE_JOINED | SHAPE_CROSSING | SHAPE_WHOLE_ROW, 0));
}

/* On parity, a round of nothing but redo records. */
void write_whole_rows(struct life *life)
{
	struct flight flight = flight_of(life, SHAPE_WHOLE_ROW, 0);

	flight_add(&flight, 0, life->world->row);
	write_flight(life, flight);
}

void write_fresh_batch(struct life *life)
{
	write_flight(life, flight_of(life, SHAPE_JOINED | SHAPE_CROSSING | SHAPE_WHOLE_ROW,
				     PMRAID_WRITE_FRESH));
}

void write_atomic_rounds(struct life *life)
{
	write_flight(life, flight_of(life, SHAPE_JOINED | SHAPE_CROSSING, PMRAID_WRITE_ATOMIC));
}

void write_each_atomically(struct life *life)
{
	write_flight(life, flight_of(life, SHAPE_SCATTERED, PMRAID_WRITE_ATOMIC_EACH));
}

/* A record that came back would undo the second write. */
static void write_several_lanes(struct life *life, const struct flight *flight)
{
	uint64_t states = life->world->tally->states;

	if (!write_flight(life, *flight))
		return;
	if (life->world->tally->states == states)
		world_fail(life->world, "the batch was never crashed");
	life->world->thinning = 1;
	write_one(life, flight->extents[flight->count - 1].at, 16, 0);
}

/* Runs of eight neighbours, in each row in turn. The first lane ends inside a run. */
void fill_lanes_with_extents(struct life *life)
{
	struct flight flight = { .flags = PMRAID_WRITE_ATOMIC_EACH };

	_Static_assert(MAX_EXTENTS > ATOMIC_MAX_EXTENTS, "the batch needs a second lane");
	for (size_t i = 4; flight.count < MAX_EXTENTS; i++)
		flight_add(&flight, i / 8 % 5 * life->world->row + i / 40 * 512 + i % 8 * 19, 19);
	life->world->thinning = test_is_long() ? 1 : 2;
	write_several_lanes(life, &flight);
}

bool has_more_than_a_lane(const struct layout_case *layout, uint64_t away)
{
	(void)away;
	return !layout->page_bytes &&
	       layout->chunk_bytes * (layout->members - 1) * 5 > ATOMIC_MAX_BYTES;
}

/* A lane has room for the first two extents, and for only half of the third. */
void fill_lanes_with_bytes(struct life *life)
{
	size_t row = life->world->row;
	struct flight flight = { PMRAID_WRITE_ATOMIC_EACH,
				 3,
				 { { 0, 3 * row }, { 3 * row, row / 2 }, { 4 * row, row } } };

	if (7 * row / 2 >= ATOMIC_MAX_BYTES || 9 * row / 2 <= ATOMIC_MAX_BYTES)
		world_fail(life->world, "a lane does not end inside the third extent");
	life->world->thinning = test_is_long() ? 1 : 3;
	write_several_lanes(life, &flight);
}

/*
 * A member is away, or is lost in the crash, and is then re-added. The second batch takes the
 * first one's cells, after which only the dirty map says what the member has missed.
 */
void write_batches_and_readd(struct life *life)
{
	const struct group *group = life->vol->geometry->groups;
	const struct windows *windows = &life->world->windows;

	for (unsigned i = 1; i < WINDOWS; i++)
		if (windows->offset[i] - windows->offset[i - 1] < (uint64_t)group->data_members
									  << group->dirty_shift)
			world_fail(life->world,
				   "two windows may be in one region of the dirty map");
	life->world->resume = make_whole;
	life->world->thinning = 1;
	if (!write_flight(life, flight_of(life, SHAPE_SCATTERED, 0)) || !life_close(life))
		return;
	life->world->thinning = 0;
	life_point(life);
}

void write_batch_beside_a_rebuild(struct life *life)
{
	if (!rebuild_halfway_for_good(life))
		return;
	life->world->thinning = test_is_long() ? 0 : 1;
	if (!write_flight(life, flight_of(life, SHAPE_SCATTERED | SHAPE_CROSSING, 0)))
		return;
	life_crashes(life, false);
	make_whole(life);
}
