/* SPDX-License-Identifier: BSD-3-Clause */
/* Gathering any number of ranges in bounded memory, by joining those that lie closest. */
#ifndef RESCUE_DOUBT_H
#define RESCUE_DOUBT_H

#include <stddef.h>

#include "base/ranges.h"

#define DOUBT_ROOM ((size_t)32 * MAX_RANGES)

/* All zeros is an empty one. */
struct doubt {
	size_t count;
	uint64_t gap; /* the widest that has been closed, or 0 */
	bool joined;  /* it has bytes that were never added */
	struct range at[DOUBT_ROOM];
};

void doubt_add(struct doubt *doubt, struct range range);

/* Lists all that was added in at most `most` ranges. */
void doubt_list(struct doubt *doubt, unsigned most, struct ranges *list);

#endif
