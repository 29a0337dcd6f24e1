/* SPDX-License-Identifier: BSD-3-Clause */
/* Which copy of a mirror a map shows. All but the two searches need `membership`. */
#ifndef MAP_REMAP_H
#define MAP_REMAP_H

#include "map/map.h"

/* Maps the members under a new map. Sets no message. */
int remap_all(const struct pmraid *vol, const struct map *map);

/* Moves the maps to the nearest copies in a group's next member set, before writes pass the others
 * by.
 */
void remap_group(struct pmraid *vol, const struct group *group, const struct member_set *next);

/* Chooses anew for a range of the volume: a copy that is not bad, or a fault if it is lost. */
void remap_range(struct pmraid *vol, struct range range);

/* Takes the listed bad blocks in a span of a group's data out of the maps. */
void remap_around_bad_blocks(struct pmraid *vol, const struct group *group, struct span span);

/* Finds a copy that can be read for the byte of a map that faulted. False if there is none. */
bool remap_after_fault(struct pmraid *vol, const void *address);

/* The map that holds an address, and the volume's offset there; or NULL. It takes no lock. */
const struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset);

/* An address at which some map shows part of a group's span; or NULL. It takes no lock. */
char *maps_address_of(const struct pmraid *vol, const struct group *group, struct span span);

bool views_are_writable(const struct pmraid *vol);

#endif
