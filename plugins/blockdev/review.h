/* SPDX-License-Identifier: BSD-3-Clause */
/* What whoever starts the server should know of the volume that it is about to serve. */
#ifndef PMRAID_BLOCKDEV_REVIEW_H
#define PMRAID_BLOCKDEV_REVIEW_H

#include <libpmraid.h>

/* Logs lost data, and each word that gives no member. Returns 0, or -1 when it has logged why. */
int review_volume(struct pmraid *vol, const struct pmraid_info *info, const char *const words[],
		  size_t count);

#endif
