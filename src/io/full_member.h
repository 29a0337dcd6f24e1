/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Members whose file system is full. That loses nothing and fails nobody: whatever needs the space
 * gives -ENOSPC, with a message and an event, and works again once there is some.
 */
#ifndef IO_FULL_MEMBER_H
#define IO_FULL_MEMBER_H

#include "volume/volume.h"

/* Notes that something was refused for a member's lack of space. Sets no message. */
void shortage_announce(struct pmraid *vol, const struct member *member);

/* The same with a message. Return: -ENOSPC. */
int shortage_report(struct pmraid *vol, const struct member *member);

/* For a writing open: gives the members all their space, or none if it does not suffice. */
int shortage_reserve(struct pmraid *vol);

/* Gives space to the members' metadata, as an epoch cannot stop halfway. Needs `membership`. */
int shortage_reserve_metadata(struct pmraid *vol);

/* Writes back the stand-ins of the rows that share a lock with the row at this member offset. */
int shortage_settle_row(struct pmraid *vol, struct group *group, uint64_t offset);

/* The same for all of a group's. It takes the locks itself. */
int shortage_settle_group(struct pmraid *vol, struct group *group);

/* Before work that a fault cut short is tried again: whether it would only meet a lack of space. */
int shortage_check_retry(struct pmraid *vol, const struct group *group);

#endif
