/* SPDX-License-Identifier: BSD-3-Clause */
/* Views: the ranges that pmraid_map() stitches together from the members. */
#ifndef MAP_MAP_H
#define MAP_MAP_H

#include "volume/volume.h"

struct map {
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	_Atomic(char *) base;
	_Atomic size_t bytes;
	_Atomic uint64_t offset; /* in the volume, of `base` */
	atomic_bool taken;
	struct map *next;

	char *addr; /* as the caller knows it */
	uint64_t align;
	unsigned node; /* of the thread that made it, whose copy of a mirror it shows */
	bool writable, flush, sync;
};

/* All of the process's. Entries are reused and never freed, so the list is walked without a lock.
 */
struct map *maps_first(void);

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
	return min64(map->offset + map->bytes, vol->size);
}

void maps_close(struct pmraid *vol);

#endif
