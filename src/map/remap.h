/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Choosing what is mapped under each part of a map: a plain group's member, a parity row's data
 * chunk, or a copy of a mirror. That copy is the primary where a map record stands, and else the
 * nearest; a read-only map takes another where that one has a bad block. What is left gives SIGBUS.
 */
#ifndef MAP_REMAP_H
#define MAP_REMAP_H

#include "meta/observer.h"
#include "volume/map_list.h"

/* Maps the members under a new map. Sets no message. */
int remap_all(const struct pinned *pin, const struct map *map);

/* Chooses again for all that a map has of a group. */
void remap_group_of(const struct pinned *pin, const struct map *map, const struct group *group);

/* Chooses again for the aligned units that hold a range of the volume. Return: whether it could. */
bool remap_units(const struct pinned *pin, const struct map *map, struct range range);

/* remap_units() for one byte, which may then get a copy that is bad elsewhere in the unit. */
bool remap_for_byte(const struct pinned *pin, const struct map *map, uint64_t offset);

/* The next two are meta/'s observer. This one moves the maps to a group's next member set. */
void remap_group(const struct pinned *pin, const struct group *group,
		 const struct member_set *next);

/* Chooses again in a range of the volume, for all maps. */
void remap_range(const struct pinned *pin, struct range range);

/* Takes the listed bad blocks in a span of a group's members out of the maps. */
void remap_around_bad_blocks(const struct pinned *pin, const struct group *group, struct span span);

/* An address at which some map has part of a group's span; or NULL. Takes no lock. */
char *maps_address_of(const struct pmraid *vol, const struct group *group, struct span span);

#endif
