/* SPDX-License-Identifier: BSD-3-Clause */
/* Rebuild: filling a joiner, and making it its slot's holder. */
#ifndef REPAIR_REBUILD_H
#define REPAIR_REBUILD_H

#include "repair/repair.h"

/* A slot that has a joiner, preferring one that has no holder; or PMRAID_NO_SLOT. */
unsigned rebuild_next_slot(const struct pmraid *vol);

/* Rebuilds at most `budget` bytes. Needs the repair lock. Return: the bytes copied. */
uint64_t rebuild_slice(struct repair *repair, uint64_t budget);

/*
 * Ends the rebuild now if its joiner has left, so that the error is not charged to the next joiner.
 * Needs the repair lock.
 */
void rebuild_notice_loss(struct repair *repair);

/* Resumes a rebuild that stopped for want of space, if there is some now. Needs the repair lock. */
void rebuild_notice_space(struct repair *repair);

#endif
