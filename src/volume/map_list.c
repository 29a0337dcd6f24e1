/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/map_list.h"

#include <sys/mman.h>

static struct pool maps;
struct fragile_bounds fragile_bounds = { .low = UINTPTR_MAX };

struct map *maps_first(void)
{
	return atomic_load(&maps.first);
}

struct map *map_take(void)
{
	return pool_take(&maps, sizeof(struct map));
}

void map_enlist(struct map *map, struct pmraid *vol)
{
	uintptr_t start = (uintptr_t)map->base, end = start + map->bytes;
	uintptr_t low = fragile_bounds.low, high = fragile_bounds.high;

	while (map->fragile && start < low &&
	       !atomic_compare_exchange_weak(&fragile_bounds.low, &low, start))
		;
	while (map->fragile && end > high &&
	       !atomic_compare_exchange_weak(&fragile_bounds.high, &high, end))
		;
	atomic_store(&map->vol, vol);
}

void map_release(struct map *map)
{
	atomic_store(&map->vol, NULL);
	atomic_fetch_add(&map->uses, 1);
	if (map->base)
		munmap(map->base, map->bytes);
	map->base = NULL;
	pool_give_back(&map->in_pool);
}

struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset)
{
	for (struct map *map = maps_first(); map; map = map->in_pool.next) {
		if (!map_holds(map, vol, address, 1))
			continue;
		*offset = map_offset_of(map, address);
		return *offset < vol->geometry->size ? map : NULL;
	}
	return NULL;
}

bool maps_search_fragile(const void *buf, size_t len)
{
	for (const struct map *map = maps_first(); map; map = map->in_pool.next)
		if (map->vol && map->fragile &&
		    (uintptr_t)buf < (uintptr_t)map->base + map->bytes &&
		    (uintptr_t)buf + len > (uintptr_t)map->base)
			return true;
	return false;
}
