/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/map_list.h"

#include <sys/mman.h>

static struct pool maps;

struct map *maps_first(void)
{
	return atomic_load(&maps.first);
}

struct map *map_take(void)
{
	return pool_take(&maps, sizeof(struct map));
}

void map_release(struct map *map)
{
	atomic_store(&map->vol, NULL);
	if (map->base)
		munmap(map->base, map->bytes);
	map->base = NULL;
	pool_give_back(&map->in_pool);
}

const struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset)
{
	for (const struct map *map = maps_first(); map; map = map->in_pool.next) {
		if (!map_holds(map, vol, address, 1))
			continue;
		*offset = map->offset + ((uintptr_t)address - (uintptr_t)map->base);
		return *offset < vol->geometry->size ? map : NULL;
	}
	return NULL;
}
