/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding extents of a batch that overlap, at far less cost than writing them. */
#ifndef IO_OVERLAP_H
#define IO_OVERLAP_H

#include <libpmraid.h>

/*
 * The extents are within the volume. Each is compared with at most ATOMIC_MAX_EXTENTS before it.
 * Return: 0, or -EINVAL with a message that names two that overlap.
 */
int check_overlaps(const struct pmraid_iov *iov, size_t count);

#endif
