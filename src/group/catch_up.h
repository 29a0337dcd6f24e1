/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks that let a mirror's member be re-added with only what the dirty map names. */
#ifndef GROUP_CATCH_UP_H
#define GROUP_CATCH_UP_H

#include "group/group.h"

/*
 * Marks dirty the regions that the returning member's own log names, unless it agrees with the
 * group there. A remote member gets no intents, so if one survived alone, the dirty map lacks the
 * writes that were in flight. Takes the row locks. Return: false if the marking could not be done,
 * so that the member needs a full copy.
 */
bool catch_up_mark_logged(struct group *group, struct member *member);

/*
 * Whether a remote member still has the last writes that it acknowledged before it left. The epoch
 * alone would not expose a snapshot of the member from that time, or a server that ignores FUA.
 */
bool catch_up_kept_writes(const struct group *group, struct member *member,
			  const struct acked_write acked_writes[LOG_CELLS]);

#endif
