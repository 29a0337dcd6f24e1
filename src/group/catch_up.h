/* SPDX-License-Identifier: BSD-3-Clause */
/* A copy that comes back to its mirror, and is to get only what the dirty map names. */
#ifndef GROUP_CATCH_UP_H
#define GROUP_CATCH_UP_H

#include "group/group.h"

/*
 * Marks the regions that its own log names, unless it agrees with the group there: a remote member
 * that survived alone never knew what was in flight. Takes the rows' locks.
 * Return: false if that could not be done, so that the member needs everything.
 */
bool catch_up_mark_logged(struct group *group, struct member *member);

/*
 * Whether a remote member still has the last writes that it acknowledged before it left. Its epoch
 * cannot tell it from a snapshot of that time, or from a server that ignores FUA.
 */
bool catch_up_kept_writes(const struct group *group, struct member *member,
			  const struct acked_write acked_writes[LOG_CELLS]);

#endif
