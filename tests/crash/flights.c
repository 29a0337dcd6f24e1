/* SPDX-License-Identifier: BSD-3-Clause */
#include "flights.h"

#include <stdio.h>
#include <stdlib.h>

#include "volume/volume.h"

struct row_name {
	const struct group *group;
	uint64_t row;
};

static struct row_name row_holding(const struct life *life, size_t at)
{
	struct place place = volume_place(life->vol, window_offset(&life->world->windows, at));

	return (struct row_name){ place.group, row_of(place.group, place.offset) };
}

static bool in_one_row(const struct life *life, size_t at, size_t other)
{
	struct row_name a = row_holding(life, at);
	struct row_name b = row_holding(life, other);

	return a.group == b.group && a.row == b.row;
}

unsigned flight_rows(const struct life *life, const struct flight *flight)
{
	unsigned rows = 0;

	for (unsigned i = 0; i < flight->count; i++) {
		unsigned first = 0;

		while (!in_one_row(life, flight->extents[first].at, flight->extents[i].at))
			first++;
		rows += first == i;
	}
	return rows;
}

bool flight_shares_a_cell(const struct life *life, const struct flight *flight)
{
	for (unsigned i = 0; i < flight->count; i++) {
		struct row_name a = row_holding(life, flight->extents[i].at);

		for (unsigned other = 0; other < i; other++) {
			struct row_name b = row_holding(life, flight->extents[other].at);

			if (a.group == b.group && a.row != b.row &&
			    cell_of(a.row) == cell_of(b.row))
				return true;
		}
	}
	return false;
}

void flight_add(struct flight *flight, size_t at, size_t len)
{
	if (flight->count == MAX_EXTENTS)
		abort();
	flight->extents[flight->count].at = at;
	flight->extents[flight->count++].len = len;
}

/* The extents are not in the volume's order, and those in one row are not next to each other. */
static void add_scattered(struct life *life, struct flight *flight)
{
	size_t row = life->world->row;

	flight_add(flight, 16, 24);
	flight_add(flight, 5 * row - 67, 30);
	flight_add(flight, row + 640, 256);
	flight_add(flight, 3 * row + 24, 24);
	flight_add(flight, life->world->chunk + 21, 20);
	if (flight_rows(life, flight) != flight->count - 1)
		world_fail(life->world, "the scattered extents are not in the rows meant for them");
}

static void add_joined(struct life *life, struct flight *flight)
{
	static const size_t lens[] = { 21, 3, 270, 1, 12 };
	size_t start = life->world->row - 285;
	size_t at = start;

	for (size_t i = 0; i < COUNT_OF(lens); at += lens[i++])
		flight_add(flight, at, lens[i]);
	if (in_one_row(life, start, at - 1))
		world_fail(life->world, "the joined extents do not cross into another row");
}

static void add_whole_row(struct world *world, struct flight *flight)
{
	size_t first = rng_below(&world->rng, 2) ? world->row : world->chunk + 1003;

	flight_add(flight, 2 * world->row, first);
	if (first < world->row)
		flight_add(flight, 2 * world->row + first, world->row - first);
}

struct flight flight_of(struct life *life, unsigned shapes, unsigned flags)
{
	struct world *world = life->world;
	struct flight flight = { .flags = flags };

	if (shapes & SHAPE_SCATTERED)
		add_scattered(life, &flight);
	if (shapes & SHAPE_JOINED)
		add_joined(life, &flight);
	if (shapes & SHAPE_CROSSING)
		flight_add(&flight, 4 * world->row + world->chunk - 37, 90);
	if (shapes & SHAPE_WHOLE_ROW)
		add_whole_row(world, &flight);
	return flight;
}
