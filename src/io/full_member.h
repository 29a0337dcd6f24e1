/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Members whose file system is full. That loses nothing and fails nobody: whatever needs the space
 * gives -ENOSPC, with a message and an event, and works again once there is some.
 */
#ifndef IO_FULL_MEMBER_H
#define IO_FULL_MEMBER_H

#include "volume/volume.h"

/* Notes that something was refused for a member's lack of space. Sets no message. */
void no_space_announce(struct pmraid *vol, const struct member *member);

/* The same with a message. Return: -ENOSPC. */
int no_space_report(struct pmraid *vol, const struct member *member);

/* For a writing open: gives the members all their space, or none if it does not suffice. */
int meta_reserve_space(struct pmraid *vol);

/* Gives space to the members' metadata, as an epoch cannot stop halfway. Needs `membership`. */
int reserve_metadata_space(struct pmraid *vol);

/* Writes back the bounce pages of the rows that share a lock with the row at this member offset. */
int write_back_row(struct pmraid *vol, struct group *group, uint64_t offset);

/* The same for all of a group's. It takes the locks itself. */
int write_back_group(struct pmraid *vol, struct group *group);

/* Before work that a fault cut short is tried again: whether it would only meet a lack of space. */
int check_space_for_retry(struct pmraid *vol, const struct group *group);

#endif
