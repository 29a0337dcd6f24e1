/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Noticing that a backup may have read wrong bytes. A member that is overwritten, or cut within its
 * last page, can give those without a fault, so any member that fails puts all in doubt.
 */
#ifndef BACKUP_DOUBT_H
#define BACKUP_DOUBT_H

#include "volume/volume.h"

struct doubt {
	uint64_t cursor; /* in the handle's events */
	uint64_t epoch;	 /* at the start, or when events were last missed */
	bool raised;	 /* so everything must be read again */
};

void doubt_init(struct doubt *doubt, struct pmraid *vol);

/* Looks at the events that have come since the last call. */
void doubt_follow(struct doubt *doubt, struct pmraid *vol);

/* doubt_follow(), after checking every member. Needs the repair lock. */
void doubt_check_members(struct doubt *doubt, struct pmraid *vol);

#endif
