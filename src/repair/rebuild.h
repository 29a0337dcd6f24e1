/* SPDX-License-Identifier: BSD-3-Clause */
/* Filling a joiner, and giving it its slot. */
#ifndef REPAIR_REBUILD_H
#define REPAIR_REBUILD_H

#include "repair/repair.h"

/* A slot with a joiner, those that have no holder first; or PMRAID_NO_SLOT. */
unsigned rebuild_next_slot(const struct pmraid *vol);

/* Needs the repair lock. Return: the bytes that it copied, at most `budget`. */
uint64_t rebuild_slice(struct repair *repair, uint64_t budget);

/* Ends the rebuild now if its joiner has left, so that the next is not blamed. Needs the repair
 * lock. */
void rebuild_notice_loss(struct repair *repair);

/* Lets a rebuild that stopped for want of space go on, if there is some now. Needs the repair lock.
 */
void rebuild_notice_space(struct repair *repair);

#endif
