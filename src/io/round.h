/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Write rounds. A round is the pieces of a write that hold their rows' locks together, and so share
 * their fences. A log cell names one row at a time, so a piece whose lock is taken for another row
 * waits for the next round. Only mirrors with remote members are written this way.
 */
#ifndef IO_ROUND_H
#define IO_ROUND_H

#include "io/extent.h"

int write_in_rounds(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool fresh);

/* Writes a batch that need not be atomic, in whichever way suits the volume. */
static inline int write_extents(struct pmraid *vol, const struct pmraid_iov *extents, size_t count,
				bool fresh)
{
	int rc = 0;

	if (unlikely(atomic_load_explicit(&vol->published.has_remote, memory_order_relaxed)))
		return write_in_rounds(vol, extents, count, fresh);
	for (size_t i = 0; !rc && i < count; i++)
		rc = write_extent(vol, &extents[i], fresh);
	return rc;
}

#endif
