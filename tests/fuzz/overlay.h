/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The input of the open fuzzer: a byte of members to leave out, a byte of options, then patches.
 * A patch is a struct patch and its bytes.
 */
#ifndef FUZZ_OVERLAY_H
#define FUZZ_OVERLAY_H

#include <limits.h>

#include "fuzz.h"

#define OVERLAY_HEADER_BYTES 2
#define OVERLAY_MEMBERS 4
#define OVERLAY_MEMBER_BYTES MIN_MEMBER_BYTES

enum overlay_option {
	OPTION_READONLY = 1,
	OPTION_DEGRADED = 2,
	OPTION_INSPECT = 4,
	OPTION_WINNER = 8
};

enum place {
	PLACE_SUPERBLOCK = 0,
	PLACE_DIRTY_MAP = 2,
	PLACE_CELL = PLACE_DIRTY_MAP + 1,
	PLACE_LANE = PLACE_CELL + LOG_CELLS,
	PLACE_COUNT = PLACE_LANE + LANES
};

struct patch {
	uint8_t members; /* mask */
	uint8_t place;
	uint16_t offset, len;
};

/* Where a place lies on a member. */
struct area place_area(unsigned place);

/* Steps @at over the next patch, cut to fit the input. Return: its bytes, or NULL at the end. */
const uint8_t *patch_next(const uint8_t *data, size_t size, size_t *at, struct patch *patch);

struct members {
	char paths[OVERLAY_MEMBERS][PATH_MAX];
	const char *list[OVERLAY_MEMBERS];
	char *bytes[OVERLAY_MEMBERS];
};

/* Makes blank files in $PMRAID_FUZZ_DIR, in place of any that are there, and maps them. */
void members_make(struct members *members);
void members_unmap(struct members *members);

#endif
