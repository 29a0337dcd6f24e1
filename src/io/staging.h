/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Staging a write whose source is in a fragile map: its bytes are first copied to DRAM, a part at a
 * time and with no lock held. A part takes any atomic write whole, and never cuts a page.
 */
#ifndef IO_STAGING_H
#define IO_STAGING_H

#include "io/cut.h"
#include "volume/map_list.h"

struct staging {
	struct cursor cursor;
	/* The part that has been copied. */
	size_t count;
	struct pmraid_iov extents[ATOMIC_MAX_EXTENTS];
};

static inline bool needs_staging(const struct pmraid_iov *extents, size_t count)
{
	if (likely(!atomic_load_explicit(&fragile_bounds.high, memory_order_relaxed)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (is_fragile(extents[i].buf, extents[i].len))
			return true;
	return is_fragile(extents, count * sizeof(*extents));
}

/* Return: 0, or -ENOMEM at a thread's first use. */
int staging_begin(struct staging *staging, const struct pmraid_iov *extents, size_t count);

/* Copies the next part, over the last. Return: false if there is no more. */
bool staging_next(const struct pmraid *vol, struct staging *staging);

#endif
