/* SPDX-License-Identifier: BSD-3-Clause */
/* Acting on the faults that the groups have noted. */
#ifndef IO_HEAL_H
#define IO_HEAL_H

#include "volume/volume.h"

/*
 * Takes a group's dead members out of its member set, and records all its losses if the handle can.
 * Return: 0; -EIO if a writing handle's group is blocked.
 */
int meta_record_failures(struct pmraid *vol, struct group *group);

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
