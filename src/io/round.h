/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The driver of every write. It cuts a batch into pieces, and gives them to their groups in rounds:
 *
 *   cut > prefetch > lock > log all > fence > store all > fence > unlock
 *                           '-------- group/round.h ----------'
 */
#ifndef IO_ROUND_H
#define IO_ROUND_H

#include "group/scratch.h"
#include "volume/volume.h"

/* Gets the calling thread what write_extents() needs, so that it cannot then give -ENOMEM. */
static inline int reserve_for_writes(const struct pmraid *vol)
{
	return !uses_scratch(vol->geometry->groups) || scratch_reserve() ? 0 : no_memory();
}

/*
 * The caller has checked the extents and called meta_admit(). One with a NULL buffer is zeros.
 * Where they overlap, the later one's bytes are left.
 */
int write_extents(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool fresh);

#endif
