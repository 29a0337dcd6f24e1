/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing to mirrors that have remote copies, where a fence costs a round trip. */
#ifndef GROUP_RELAY_H
#define GROUP_RELAY_H

#include "group/group.h"

/* A piece of any mirror, whose row's lock the caller holds. */
struct relay {
	struct group *group;
	const struct roster *roster;
	struct piece piece;
	struct witness witness; /* for relay_write()'s own use */
};

/*
 * `write` of the group's operations, for pieces that share their fences. It marks the dirty maps
 * too. Pieces that have a lock in common are in one row.
 */
bool relay_write(struct relay relays[], unsigned count);

#endif
