/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * I/O on members whose file system is full. A write that meets a page with no space finishes its
 * step in a bounce page, and these calls put such pages back in the file.
 */
#ifndef IO_FULL_MEMBER_H
#define IO_FULL_MEMBER_H

#include "volume/volume.h"

/*
 * Writes back the bounce pages of the rows that share a lock with the row at this member offset.
 * Needs that row's lock. Return: 0 or -ENOSPC.
 */
int write_back_row(struct pmraid *vol, struct group *group, uint64_t offset);

/* Writes back all of a group's bounce pages, and takes the rows' locks itself. */
int write_back_group(struct pmraid *vol, struct group *group);

/* Call before retrying work that a fault cut short. Return: -ENOSPC if it would run out again. */
int check_space_for_retry(struct pmraid *vol, const struct group *group);

/*
 * meta_admit() for a repair. An atomic write that waits for space keeps other writes out, but may
 * itself need one.
 */
int admit_repair(struct pmraid *vol);

#endif
