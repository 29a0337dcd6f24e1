/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Atomic writes, by a redo log: log the batch in a lane; fence; write it in place; retire the
 * record; fence.
 */
#ifndef IO_ATOMIC_H
#define IO_ATOMIC_H

#include "meta/lost.h"
#include "meta/meta.h"

/*
 * Whether an extent is one page of page strips, which a plain write makes all old or all new. A
 * write to a lost range must also take that off the list, and only a lane has recovery do so.
 */
static inline bool is_atomic_in_place(const struct pmraid *vol, const struct pmraid_iov *extent)
{
	return extent->len == vol->geometry->page_bytes && !(extent->offset & (extent->len - 1)) &&
	       !lost_anywhere(vol);
}

/*
 * Makes each extent all old or all new, and the whole batch too unless `each` is set. The batch,
 * or with `each` every extent, is within the atomic limits.
 */
int write_atomically(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool each);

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
