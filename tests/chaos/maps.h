/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workers' map of the whole volume.
 *
 * A writable map of a mirror starts with some "loose" stores, which are never persisted. They stay
 * in flight, so old or new, through unmaps, accidents and kills, until a resync has ended.
 */
#ifndef CHAOS_MAPS_H
#define CHAOS_MAPS_H

#include "shared.h"

/* Any thread may use these. */

/* Copies whole words out of the map. Return: false if it has been revoked, as was expected. */
bool load_from_map(uint8_t *bytes, struct range range);
/* Likewise, into it. */
bool store_in_map(const struct pmraid_iov *iov);
/* Whether a call that persists has failed because the map was revoked, as was expected. */
bool is_revocation(int result);

/* The rest are for the main thread, while the workers run. */

/* Makes a map of any kind that the shape allows, unless there is one. */
void map_somehow(void);
/* Makes a map with these PMRAID_MAP_* flags. There must be none. */
void map_as(unsigned flags);
void unmap(void);
/* Ends a writable map of a mirror and waits for the resync. The copies must then be equal. */
void resync(void);

bool is_primary(unsigned slot);
/* Says that these slots are about to be lost or poisoned, which may revoke the map. */
void endanger(uint64_t slots);
/* If that has hit the map's primary, checks that the map is revoked, and unmaps it. */
void check_revocation(void);

#endif
