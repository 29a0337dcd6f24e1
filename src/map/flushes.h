/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The flushes that a thread has made to maps of mirrors, and has not yet drained. Each is only
 * noted, because its row must stay locked from the first store to the fence. The drain makes one
 * batch of them.
 */
#ifndef MAP_FLUSHES_H
#define MAP_FLUSHES_H

#include "base/thread_heap.h"
#include "volume/map_list.h"

#define MOST_FLUSHES 64

/* At `thread_heap.flushes`. They may be to the maps of several handles. */
struct flushes {
	unsigned count;
	struct flush {
		uint64_t handle; /* its serial */
		const struct map *map;
		uint64_t uses; /* the map's, which has changed if it was unmapped */
		struct range range;
	} at[MOST_FLUSHES];
};

static inline bool has_flushes(void)
{
	const struct flushes *flushes = (const void *)thread_heap.flushes;

	return flushes && flushes->count;
}

/*
 * Notes a range of a map that has a primary. If there is no room for that, earlier flushes, or this
 * one, are persisted at once. Return: 0, or the error of that.
 */
int flushes_note(struct pmraid *vol, const struct map *map, struct range range);

/* Persists and forgets this thread's flushes to a handle's maps. */
int flushes_drain(struct pmraid *vol);

#endif
