/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing the extents of a batch: one after another, or in rounds where a member is remote. */
#ifndef IO_BATCH_H
#define IO_BATCH_H

#include "io/extent.h"
#include "io/round.h"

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
