/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Choosing the member that is mapped under each part of a map: the nearest copy of a mirror that
 * has no bad block there. Lost bytes get a page that gives SIGBUS.
 */
#ifndef MAP_REMAP_H
#define MAP_REMAP_H

#include "map/map_list.h"
#include "meta/observer.h"

/* Maps the members under a new map. Sets no message. */
int remap_all(const struct pinned *pin, const struct map *map);

/* Moves the maps to the nearest copies in a group's next member set. */
void remap_group(const struct pinned *pin, const struct group *group,
		 const struct member_set *next);

/* Chooses again which copy is mapped in a range of the volume. */
void remap_range(const struct pinned *pin, struct range range);

/* Takes the listed bad blocks in a span of a group's data out of the maps. */
void remap_around_bad_blocks(const struct pinned *pin, const struct group *group, struct span span);

/* Maps a readable copy at the address that faulted. Return: false if there is none. */
bool remap_after_fault(const struct pinned *pin, const void *address);

/* An address at which some map has part of a group's span; or NULL. Takes no lock. */
char *maps_address_of(const struct pmraid *vol, const struct group *group, struct span span);

#endif
