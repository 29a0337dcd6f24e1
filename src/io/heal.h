/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Healing: acting on the faults that the groups have noted. A dead member is recorded as failed,
 * and a bad block is rewritten from the other members, or recorded as lost if they are too few.
 */
#ifndef IO_HEAL_H
#define IO_HEAL_H

#include "volume/volume.h"

/* Deals with dead members, and with bad blocks and bounce pages in a span of a row. Needs its lock.
 */
int heal_span(struct pmraid *vol, struct group *group, struct span span);

/* The same for all of a group's bad blocks. It takes the locks itself. */
int heal_group(struct pmraid *vol, struct group *group);

/* Writes back a group's bounce pages, and finishes repairs that were cut short. Takes the locks. */
int heal_unfinished(struct pmraid *vol, struct group *group);

/*
 * Makes one block anew where it is bad, and in the `wrong` positions; or its whole page, if that
 * has poison. Needs the row's lock.
 */
int heal_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t wrong);

/* Deals with holders, by position, whose logs recovery could not read. */
int fail_unreadable_logs(struct pmraid *vol, struct group *group, uint64_t positions);

#endif
