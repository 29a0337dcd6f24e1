/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading one extent from page strips, a row's fragments at a time. */
#ifndef IO_READ_STRIPS_H
#define IO_READ_STRIPS_H

#include "volume/volume.h"

/* The caller has checked the range, and called grace_enter(). */
int read_strips(struct pmraid *vol, char *dst, size_t len, uint64_t offset);

/* The extents are read in their order. */
int read_strips_batch(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count);

#endif
