/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The list, on standard error, of the ranges that a read gave zeros for. With page strips an absent
 * member costs a piece of nearly every page, so ranges that repeat share a line. None is left out.
 */
#ifndef CLI_SKIPPED_H
#define CLI_SKIPPED_H

#include "describe.h"

/* Ranges repeat from page to page, and such runs with each rotation of the parity. */
#define SKIPPED_FOLDS 2
#define SKIPPED_MOST_OPEN 256

struct pattern {
	uint64_t offset, len; /* of its first range */
	uint64_t times[SKIPPED_FOLDS];
};

/* The patterns that may yet repeat, `step` bytes on. */
struct fold {
	uint64_t step;
	unsigned count;
	struct pattern open[SKIPPED_MOST_OPEN];
};

/* Starts as zeros, but for `volume`. */
struct skipped {
	const struct description *volume;
	uint64_t start, end; /* of the range that may yet grow */
	uint64_t ranges, bytes;
	struct fold folds[SKIPPED_FOLDS];
};

/* Ranges come in ascending order. */
void skipped_add(struct skipped *skipped, uint64_t offset, uint64_t len);

/* Prints what is left of the list, and the total. */
void skipped_finish(struct skipped *skipped);

#endif
