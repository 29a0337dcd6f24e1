/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The process's maps. Entries are reused and never freed, so a SIGBUS handler can walk the list
 * without a lock. A handle's own entries change only while its membership is pinned.
 */
#ifndef MAP_MAP_LIST_H
#define MAP_MAP_LIST_H

#include "base/pool.h"
#include "volume/volume.h"

struct map {
	struct pool_entry in_pool;
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	_Atomic(char *) base;
	_Atomic size_t bytes;
	_Atomic uint64_t offset; /* in the volume, of `base` */

	char *addr; /* what pmraid_map() gave the caller */
	uint64_t align;
	unsigned node; /* of the thread that made the map, to choose a mirror's nearest copy */
	bool writable, flush, sync;
};

struct map *maps_first(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_map(it, owner)                                                                    \
	for (struct map *it = maps_first(); it; it = it->in_pool.next)                             \
		if (atomic_load(&it->vol) == (owner))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes a free entry. Return: NULL if there is no memory. */
struct map *map_take(void);

/* Unmaps the entry's range, if it has one, and makes the entry free. */
void map_release(struct map *map);

static inline bool map_holds(const struct map *map, const struct pmraid *vol, const void *addr,
			     size_t len)
{
	/* The second look at the owner rules out an entry that was reused in between. */
	return atomic_load(&map->vol) == vol &&
	       fits((uintptr_t)addr - (uintptr_t)map->base, len, map->bytes) &&
	       atomic_load(&map->vol) == vol;
}

static inline uint64_t map_end(const struct pmraid *vol, const struct map *map)
{
	return min64(map->offset + map->bytes, vol->geometry->size);
}

/* The map that holds an address, and the volume's offset there; or NULL. */
const struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset);

#endif
