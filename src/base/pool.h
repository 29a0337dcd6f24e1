/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A pool of objects that are reused and never freed, so that a signal handler can walk its list
 * without a lock. Each object starts with a struct pool_entry.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct pool_entry {
	void *next; /* the next object */
	atomic_bool taken;
	unsigned generation; /* the fork_generation that made it */
};

/* All zeros is an empty pool. */
struct pool {
	_Atomic(void *) first;
};

/*
 * Takes a free object, as it was last left, or else a new one of `bytes` zeros. A forked child gets
 * none of its parent's, which another thread may have been using. Return: NULL without memory.
 */
void *pool_take(struct pool *pool, size_t bytes);

static inline void pool_give_back(struct pool_entry *entry)
{
	atomic_store(&entry->taken, false);
}

#endif
