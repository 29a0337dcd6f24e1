/* SPDX-License-Identifier: BSD-3-Clause */
#include "locks.h"

#include <stdlib.h>

static int raise_level(struct locks *locks, struct holder *holder, int level)
{
	if (level == SQLITE_LOCK_SHARED) {
		if (locks->writer && locks->writer->level >= SQLITE_LOCK_PENDING)
			return SQLITE_BUSY;
		locks->readers++;
	} else {
		if (locks->writer && locks->writer != holder)
			return SQLITE_BUSY;
		locks->writer = holder;
		locks->reserved |= level == SQLITE_LOCK_RESERVED;
		if (level == SQLITE_LOCK_EXCLUSIVE && locks->readers > 1) {
			holder->level = SQLITE_LOCK_PENDING;
			return SQLITE_BUSY;
		}
	}
	holder->level = level;
	return SQLITE_OK;
}

int locks_raise(struct locks *locks, struct holder *holder, int level)
{
	int rc;

	if (holder->level >= level)
		return SQLITE_OK;
	pthread_mutex_lock(&locks->mutex);
	rc = raise_level(locks, holder, level);
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

void locks_lower(struct locks *locks, struct holder *holder, int level)
{
	if (holder->level <= level)
		return;
	pthread_mutex_lock(&locks->mutex);
	if (locks->writer == holder) {
		locks->writer = NULL;
		locks->reserved = false;
	}
	if (level == SQLITE_LOCK_NONE)
		locks->readers--;
	holder->level = level;
	pthread_mutex_unlock(&locks->mutex);
}

/* A connection on its way to roll a hot journal back does not count: the journal is still hot. */
bool locks_are_reserved(struct locks *locks)
{
	bool reserved;

	pthread_mutex_lock(&locks->mutex);
	reserved = locks->reserved;
	pthread_mutex_unlock(&locks->mutex);
	return reserved;
}

static int add_region(struct locks *locks, int bytes)
{
	void **regions =
		reallocarray(locks->regions, (size_t)locks->region_count + 1, sizeof(void *));

	if (!regions)
		return SQLITE_IOERR_NOMEM;
	locks->regions = regions;
	regions[locks->region_count] = calloc(1, (size_t)bytes);
	if (!regions[locks->region_count])
		return SQLITE_IOERR_NOMEM;
	locks->region_count++;
	return SQLITE_OK;
}

int index_map(struct locks *locks, struct holder *holder, int region, int bytes, bool extend,
	      void volatile **address)
{
	int rc = SQLITE_OK;

	pthread_mutex_lock(&locks->mutex);
	locks->index_users += !holder->uses_index;
	holder->uses_index = true;
	while (extend && region >= locks->region_count && !rc)
		rc = add_region(locks, bytes);
	*address = region < locks->region_count ? locks->regions[region] : NULL;
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

static void release_slots(struct locks *locks, struct holder *holder, unsigned slots)
{
	for (unsigned slot = 0; slot < SQLITE_SHM_NLOCK; slot++)
		locks->slot_readers[slot] -= (holder->shared_slots & slots) >> slot & 1;
	locks->exclusive_slots &= ~(holder->exclusive_slots & slots);
	holder->shared_slots &= ~slots;
	holder->exclusive_slots &= ~slots;
}

static int take_slots(struct locks *locks, struct holder *holder, unsigned slots, bool exclusive)
{
	if (locks->exclusive_slots & ~holder->exclusive_slots & slots)
		return SQLITE_BUSY;
	for (unsigned slot = 0; exclusive && slot < SQLITE_SHM_NLOCK; slot++)
		if (slots >> slot & 1 &&
		    locks->slot_readers[slot] > (holder->shared_slots >> slot & 1))
			return SQLITE_BUSY;
	release_slots(locks, holder, slots);
	if (exclusive) {
		locks->exclusive_slots |= slots;
		holder->exclusive_slots |= slots;
		return SQLITE_OK;
	}
	for (unsigned slot = 0; slot < SQLITE_SHM_NLOCK; slot++)
		locks->slot_readers[slot] += slots >> slot & 1;
	holder->shared_slots |= slots;
	return SQLITE_OK;
}

int index_lock(struct locks *locks, struct holder *holder, int first, int count, int flags)
{
	unsigned slots = ((1U << count) - 1) << first;
	int rc = SQLITE_OK;

	pthread_mutex_lock(&locks->mutex);
	if (flags & SQLITE_SHM_UNLOCK)
		release_slots(locks, holder, slots);
	else
		rc = take_slots(locks, holder, slots, flags & SQLITE_SHM_EXCLUSIVE);
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

void index_unmap(struct locks *locks, struct holder *holder)
{
	pthread_mutex_lock(&locks->mutex);
	release_slots(locks, holder, ~0U);
	if (holder->uses_index && !--locks->index_users) {
		while (locks->region_count)
			free(locks->regions[--locks->region_count]);
		free(locks->regions);
		locks->regions = NULL;
	}
	holder->uses_index = false;
	pthread_mutex_unlock(&locks->mutex);
}
