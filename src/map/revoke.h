/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Revoking a writable map of a mirror. Stores that are not yet persisted are only on the primary,
 * so losing any of it is a power cut for the map. Moving or repairing it in silence would take
 * those stores back while the program runs on. The whole map gives SIGBUS instead, until it is
 * unmapped.
 */
#ifndef MAP_REVOKE_H
#define MAP_REVOKE_H

#include "meta/maps.h"

/* Revokes a map that has a primary in one of these positions of a group. */
void revoke_if_primary_leaves(const struct pinned *pin, struct map *map, const struct group *group,
			      uint64_t positions);

/*
 * Revokes a map whose primary is dead, or has a bad block or a bounce page in a range of the
 * volume. Takes any map, and is safe in a signal handler. Return: whether the map is now revoked.
 */
bool revoke_if_primary_is_bad(const struct pinned *pin, struct map *map, struct range range);

/* Revokes the writable maps, on any level, that show some of a range. */
void revoke_range(const struct pinned *pin, struct range range);

/* Raises an event for each map that has been revoked since the last call. */
void revocations_announce(const struct pinned *pin);

/* Return: -EIO, with the reason. */
int refuse_revoked(const struct map *map);

#endif
