/* SPDX-License-Identifier: BSD-3-Clause */
/* Judging the copies whose heartbeats lag, for assemble.c. */
#ifndef ASSEMBLE_LAGGING_H
#define ASSEMBLE_LAGGING_H

#include "assemble/scan.h"
#include "meta/meta.h"

/* One attempt at assembling a volume. */
struct assembly {
	struct pmraid *vol;
	struct scan *scan;
	struct membership *found;
	uint64_t lagging_slots; /* slots that are to take a copy even though its heartbeat lags */
	bool may_have_raced;
	bool met_wiped; /* as in struct scan */
};

void find_highest_heartbeat(struct assembly *assembly);

/* Whether the member is a copy that was taken during the epoch in which the writer crashed. */
bool is_lagging(const struct assembly *assembly, struct member *member, uint32_t *count);

/*
 * Refuses if a group needs lagging copies, and notes them for a second attempt that accepts the
 * loss.
 */
int check_lagging(struct assembly *assembly);

/*
 * Lowers the volume's heartbeat to that of the lagging copies in use. An absent member then counts
 * as ahead of them, and is not overwritten without force.
 */
void lower_heartbeat(struct assembly *assembly);

#endif
