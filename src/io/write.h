/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing, once the arguments are checked and the handle is admitted. */
#ifndef IO_WRITE_H
#define IO_WRITE_H

#include "volume/volume.h"

/* A NULL buffer is zeros. */
int write_extent(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh);

/* One piece, whose row's lock the caller holds. */
int write_piece(struct pmraid *vol, struct group *group, const struct piece *piece);

/* For a mirror with remote members: as many pieces at once as can share their round trips. */
int write_in_rounds(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

static inline int write_extents(struct pmraid *vol, const struct pmraid_iov *extents, size_t count,
				bool fresh)
{
	int rc = 0;

	if (unlikely(atomic_load_explicit(&vol->remote, memory_order_relaxed)))
		return write_in_rounds(vol, extents, count);
	for (size_t i = 0; !rc && i < count; i++)
		rc = write_extent(vol, &extents[i], fresh);
	return rc;
}

/* The batch is within the atomic limits, and has some bytes to write. */
int write_atomically(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

/* Finishes the batches that were interrupted for want of space. The caller holds no lock. */
int resume_batches(struct pmraid *vol);

/* meta_admit() for a read or write, which holds no lock yet and so can first do that. */
static inline int io_admit(struct pmraid *vol)
{
	int rc = meta_admit(vol, ALLOW_READS);

	if (unlikely(rc == -ENOSPC) && !resume_batches(vol))
		rc = meta_admit(vol, ALLOW_READS);
	return rc;
}

/* Finishes the batches that a group's lanes hold, and empties the lanes. */
int replay_lanes(struct pmraid *vol, struct group *group);

#endif
