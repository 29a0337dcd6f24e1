/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Telling the holes of a sparse copy, which stand for zeros, from those that lost data: a file that
 * was cut short and made long again, or had a hole punched in it.
 */
#ifndef GROUP_HOLES_H
#define GROUP_HOLES_H

#include "group/group.h"

/*
 * Whether the holders say that a member that is about to take a position should have data where it
 * has a hole. Takes the row locks, and reads only where a holder has been written.
 */
bool holes_hide_data(struct group *group, const struct member *member, unsigned position);

/* Kills the holders of which that is so. While the volume is `in_use`, only a primary's count. */
void kill_holders_with_holes(struct group *group, bool in_use);

#endif
