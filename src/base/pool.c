/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/pool.h"

#include <stdlib.h>

#include "base/fork.h"

void *pool_take(struct pool *pool, size_t bytes)
{
	struct pool_entry *entry;

	for (entry = atomic_load(&pool->first); entry; entry = entry->next)
		if (entry->generation == fork_generation && !atomic_exchange(&entry->taken, true))
			return entry;
	entry = calloc(1, bytes);
	if (!entry)
		return NULL;
	entry->taken = true;
	entry->generation = fork_generation;
	entry->next = atomic_load(&pool->first);
	while (!atomic_compare_exchange_weak(&pool->first, &entry->next, entry))
		;
	return entry;
}
