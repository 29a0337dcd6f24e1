/* SPDX-License-Identifier: BSD-3-Clause */
/* The batches that the workloads write, and the check that each has the shape that it claims. */
#ifndef CRASH_FLIGHTS_H
#define CRASH_FLIGHTS_H

#include "explore.h"

/* Each adds its extents to a batch. No extent of one overlaps an extent of another. */
enum shape {
	/* Small pieces in every row and group of the windows, two of them in one row. */
	SHAPE_SCATTERED = 1,
	/* A run of neighbours that meet inside words, and that crosses from one row to the next. */
	SHAPE_JOINED = 2,
	/* A piece in two chunks, and so of two steps on parity. */
	SHAPE_CROSSING = 4,
	/* A whole row: one extent, or two that meet inside a word. */
	SHAPE_WHOLE_ROW = 8
};

/* `shapes` is a mask of enum shape. The world is failed if the volume's layout defeats one. */
struct flight flight_of(struct life *life, unsigned shapes, unsigned flags);

/* How many different rows the flight writes, counting those of each group apart. */
unsigned flight_rows(const struct life *life, const struct flight *flight);

/* Whether two different rows of the flight have the same log cell. */
bool flight_shares_a_cell(const struct life *life, const struct flight *flight);

void flight_add(struct flight *flight, size_t at, size_t len);

#endif
