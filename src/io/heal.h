/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Healing: acting on the faults that the groups have noted. A dead member is recorded as failed,
 * and a bad block is rewritten from the other members, or recorded as lost if they are too few.
 */
#ifndef IO_HEAL_H
#define IO_HEAL_H

#include "io/mend.h"

/* Heals dead members, and the bad blocks and bounce pages in a span. Needs the row's lock. */
int heal_span(struct pmraid *vol, struct group *group, struct span span);

/* heal_span() and mend_span(), until neither is in the other's way. The group has checksums. */
int heal_sums(struct pmraid *vol, struct group *group, struct span span, struct mending *job);

/* heal_span() for all of a group's bad blocks. Takes the rows' locks itself. */
int heal_group(struct pmraid *vol, struct group *group);

/*
 * Writes back a group's bounce pages, and finishes the repairs that were cut short. Takes the rows'
 * locks itself.
 */
int heal_unfinished(struct pmraid *vol, struct group *group);

/*
 * Rewrites one block on the members where it is bad, and in the `wrong` positions; or its whole
 * page, if that has poison. Needs the row's lock.
 */
int heal_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t wrong);

/*
 * Fails the holders, by position, whose logs recovery could not read. Return: -ENOTRECOVERABLE if
 * the group needs one of them, unless the loss is accepted.
 */
int fail_unreadable_logs(struct pmraid *vol, struct group *group, uint64_t positions);

#endif
