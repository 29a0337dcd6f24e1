/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/map_list.h"

#include <stdlib.h>
#include <sys/mman.h>

static _Atomic(struct map *) maps;

struct map *maps_first(void)
{
	return atomic_load(&maps);
}

struct map *map_take(void)
{
	struct map *map;

	for (map = atomic_load(&maps); map; map = map->next)
		if (!atomic_exchange(&map->taken, true))
			return map;
	map = calloc(1, sizeof(*map));
	if (!map)
		return NULL;
	map->taken = true;
	map->next = atomic_load(&maps);
	while (!atomic_compare_exchange_weak(&maps, &map->next, map))
		;
	return map;
}

void map_release(struct map *map)
{
	atomic_store(&map->vol, NULL);
	if (map->base)
		munmap(map->base, map->bytes);
	map->base = NULL;
	atomic_store(&map->taken, false);
}

const struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset)
{
	for (const struct map *map = maps_first(); map; map = map->next) {
		if (!map_holds(map, vol, address, 1))
			continue;
		*offset = map->offset + ((uintptr_t)address - (uintptr_t)map->base);
		return *offset < vol->geometry->size ? map : NULL;
	}
	return NULL;
}
