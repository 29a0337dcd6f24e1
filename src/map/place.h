/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding a new map its place: its units, its range of addresses, and the mappings that it needs.
 */
#ifndef MAP_PLACE_H
#define MAP_PLACE_H

#include "meta/observer.h"
#include "volume/map_list.h"

/* Refuses a volume of which some part has only remote copies. */
int map_check_local(const struct pmraid *vol);

/* Rounds a range out, and reserves addresses for it. Nothing is mapped there yet. */
int map_place(const struct pinned *pin, struct map *map, uint64_t offset, size_t len);

#endif
