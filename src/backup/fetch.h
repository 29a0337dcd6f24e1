/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading a backup's extents, and keeping the list of those that had to be given up. */
#ifndef BACKUP_FETCH_H
#define BACKUP_FETCH_H

#include "volume/volume.h"

/* Refuses a volume that has lost too many members, or has lost ranges and may not `skip` them. */
int fetch_check(struct pmraid *vol, bool skip);

/*
 * pmraid_readv(). With a list of `skipped` ranges, bytes that cannot be read become zeros and go
 * on it, and those that can come off it.
 */
int fetch_extents(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count,
		  struct ranges *skipped);

#endif
