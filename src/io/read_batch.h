/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading many runs at once, so that their cache misses and round trips overlap. */
#ifndef IO_READ_BATCH_H
#define IO_READ_BATCH_H

#include "volume/volume.h"

/*
 * Reads extents that lie in the volume, and stops at the first that cannot be recovered. Needs
 * grace_enter().
 */
int read_batch(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count);

#endif
