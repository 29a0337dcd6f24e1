/* SPDX-License-Identifier: BSD-3-Clause */
/* The kinds of write, and where I/O goes. */
#ifndef CHAOS_WRITES_H
#define CHAOS_WRITES_H

#include "shared.h"

/* The values of `align` for whole rows, and for whole pages of page strips: one at least. */
#define ROWS 0
#define PAGES UINT64_MAX

struct write_kind {
	const char *name;
	int (*call)(const struct pmraid_iov *iov, size_t count, unsigned flags);
	unsigned flags; /* PMRAID_WRITE_*, which also tell the oracle what a kill may leave. */
	unsigned most_extents;
	uint64_t most_bytes; /* This and the next are of each extent. */
	uint64_t align;
	unsigned needs; /* A mask of enum trait. */
	bool zeros, mapped;
	bool joined; /* Most extents start where the one before ends. */
};

extern const struct write_kind write_kinds[];
extern const unsigned write_kind_count;

/* A random range of up to @most_bytes, most often in a hot spot. */
struct range pick_range(struct rng *rng, uint64_t most_bytes, uint64_t align);
/* Return: how many extents, of MOST_BYTES in all at most. They may overlap. */
unsigned pick_extents(struct rng *rng, const struct write_kind *kind, struct range *extents);

#endif
