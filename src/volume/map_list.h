/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The process's maps. Entries are reused and never freed, so a SIGBUS handler can walk the list
 * without a lock. A handle's own entries change only while its membership is pinned.
 */
#ifndef VOLUME_MAP_LIST_H
#define VOLUME_MAP_LIST_H

#include "base/pool.h"
#include "volume/volume.h"

/* A writable map, as meta/ knows it. It lasts from before the map is shown until after it is gone.
 */
struct map_hold {
	struct map_hold *next;
	struct range range;
	atomic_bool revoked; /* the primary is lost or has poison, so the map only gives SIGBUS */
};

struct map {
	struct pool_entry in_pool;
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	_Atomic(char *) base;
	_Atomic size_t bytes;
	_Atomic uint64_t offset; /* in the volume, of `base` */
	/* What pmraid_map() gave the caller, which `base` and `bytes` round out. */
	_Atomic(char *) addr;
	_Atomic size_t len;
	_Atomic uint64_t uses; /* how often the entry has been released */
	/* A fault there may need a row's lock, or go to the program, when nothing is lost. */
	atomic_bool fragile;

	uint64_t align;
	unsigned node; /* of the thread that made the map, to choose a mirror's nearest copy */
	bool writable, flush, sync;
	bool has_primary;		 /* it is a writable map of a mirror */
	bool revocation_told;		 /* in an event */
	const char *_Atomic revoked_for; /* completes "the map ..." */
	struct map_hold hold;
};

struct map *maps_first(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_map(it, owner)                                                                    \
	for (struct map *it = maps_first(); it; it = it->in_pool.next)                             \
		if (atomic_load(&it->vol) == (owner))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes a free entry. Return: NULL if there is no memory. */
struct map *map_take(void);

/* Makes a finished map the handle's, so that the calls here find it. */
void map_enlist(struct map *map, struct pmraid *vol);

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

static inline uint64_t map_offset_of(const struct map *map, const void *addr)
{
	return map->offset + ((uintptr_t)addr - (uintptr_t)map->base);
}

static inline char *map_address_of(const struct map *map, uint64_t offset)
{
	return map->base + (offset - map->offset);
}

/* All that the map shows. */
static inline struct range map_range(const struct pmraid *vol, const struct map *map)
{
	return (struct range){ map->offset, min64(map->offset + map->bytes, vol->geometry->size) };
}

/* The map that holds an address, and the volume's offset there; or NULL. */
struct map *maps_find(const struct pmraid *vol, const void *address, uint64_t *offset);

/* No fragile map has ever had an address outside these. */
extern struct fragile_bounds {
	_Alignas(LINE_BYTES) _Atomic uintptr_t low;
	_Atomic uintptr_t high;
} fragile_bounds;

bool maps_search_fragile(const void *buf, size_t len);

/*
 * Whether a buffer is in a fragile map, of any volume, and so must not be touched under a row's
 * lock. The fault's handler might wait for that lock, or the program's might never return.
 */
static inline bool is_fragile(const void *buf, size_t len)
{
	return unlikely((uintptr_t)buf <
			atomic_load_explicit(&fragile_bounds.high, memory_order_relaxed)) &&
	       (uintptr_t)buf + len >
		       atomic_load_explicit(&fragile_bounds.low, memory_order_relaxed) &&
	       maps_search_fragile(buf, len);
}

#endif
