/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Atomic writes, by a redo log: log the batch in a lane; fence; write it in place; retire the
 * record; fence.
 */
#ifndef IO_ATOMIC_H
#define IO_ATOMIC_H

#include "meta/meta.h"

/*
 * Writes as many extents at a time as a lane holds. So each extent is all old or all new, and so is
 * the whole of a batch that is within the atomic limits. No extent may be above those limits.
 */
int write_atomically(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

/* Finishes the batches that were left half done for want of space. The caller holds no lock. */
int resume_batches(struct pmraid *vol);

/* meta_admit() for a read or write. The call holds no lock yet, so it can resume_batches(). */
static inline int io_admit(struct pmraid *vol)
{
	int rc = meta_admit(vol, ALLOW_READS);

	if (unlikely(rc == -ENOSPC) && !resume_batches(vol))
		rc = meta_admit(vol, ALLOW_READS);
	return rc;
}

/* For recovery: finishes the batches in a group's lanes, counts them, and empties the lanes. */
int replay_lanes(struct pmraid *vol, struct group *group, unsigned *batches);

#endif
