/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing, once the arguments are checked and the handle is admitted. */
#ifndef VOLUME_WRITE_H
#define VOLUME_WRITE_H

#include "volume/volume.h"

/* A NULL buffer is zeros. */
int write_extent(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh);

/* The batch is within the atomic limits, and has some bytes to write. */
int write_atomically(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

/* Finishes the batches that a group's lanes hold, and empties the lanes. */
int replay_lanes(struct pmraid *vol, struct group *group);

#endif
