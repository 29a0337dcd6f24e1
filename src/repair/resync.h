/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The resync: making a mirror's copies equal to the primary wherever meta/ has a stale range, and
 * then dropping the map records there. It goes through the volume in passes. Every call needs the
 * repair lock.
 */
#ifndef REPAIR_RESYNC_H
#define REPAIR_RESYNC_H

#include "repair/repair.h"

bool resync_is_due(struct repair *repair);

/* Does up to `budget` bytes of it, a multiple of a block. Return: how many. */
uint64_t resync_slice(struct repair *repair, uint64_t budget);

#endif
