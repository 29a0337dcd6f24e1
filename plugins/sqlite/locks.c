/* SPDX-License-Identifier: BSD-3-Clause */
#include "locks.h"

#include <stdlib.h>

static int raise_level(struct locks *locks, struct lock_owner *owner, int level)
{
	if (level == SQLITE_LOCK_SHARED) {
		if (locks->writer && locks->writer->level >= SQLITE_LOCK_PENDING)
			return SQLITE_BUSY;
		locks->readers++;
	} else {
		if (locks->writer && locks->writer != owner)
			return SQLITE_BUSY;
		locks->writer = owner;
		locks->reserved |= level == SQLITE_LOCK_RESERVED;
		if (level == SQLITE_LOCK_EXCLUSIVE && locks->readers > 1) {
			owner->level = SQLITE_LOCK_PENDING;
			return SQLITE_BUSY;
		}
	}
	owner->level = level;
	return SQLITE_OK;
}

int locks_raise(struct locks *locks, struct lock_owner *owner, int level)
{
	int rc;

	if (owner->level >= level)
		return SQLITE_OK;
	pthread_mutex_lock(&locks->mutex);
	rc = raise_level(locks, owner, level);
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

void locks_lower(struct locks *locks, struct lock_owner *owner, int level)
{
	if (owner->level <= level)
		return;
	pthread_mutex_lock(&locks->mutex);
	if (locks->writer == owner) {
		locks->writer = NULL;
		locks->reserved = false;
	}
	if (level == SQLITE_LOCK_NONE)
		locks->readers--;
	owner->level = level;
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

int index_map(struct locks *locks, struct lock_owner *owner, int region, int bytes, bool extend,
	      void volatile **address)
{
	int rc = SQLITE_OK;

	pthread_mutex_lock(&locks->mutex);
	locks->index_users += !owner->uses_index;
	owner->uses_index = true;
	while (extend && region >= locks->region_count && !rc)
		rc = add_region(locks, bytes);
	*address = region < locks->region_count ? locks->regions[region] : NULL;
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

static void release_slots(struct locks *locks, struct lock_owner *owner, unsigned slots)
{
	for (unsigned slot = 0; slot < SQLITE_SHM_NLOCK; slot++)
		locks->slot_readers[slot] -= (owner->shared_slots & slots) >> slot & 1;
	locks->exclusive_slots &= ~(owner->exclusive_slots & slots);
	owner->shared_slots &= ~slots;
	owner->exclusive_slots &= ~slots;
}

static int take_slots(struct locks *locks, struct lock_owner *owner, unsigned slots, bool exclusive)
{
	if (locks->exclusive_slots & ~owner->exclusive_slots & slots)
		return SQLITE_BUSY;
	for (unsigned slot = 0; exclusive && slot < SQLITE_SHM_NLOCK; slot++)
		if (slots >> slot & 1 &&
		    locks->slot_readers[slot] > (owner->shared_slots >> slot & 1))
			return SQLITE_BUSY;
	release_slots(locks, owner, slots);
	if (exclusive) {
		locks->exclusive_slots |= slots;
		owner->exclusive_slots |= slots;
		return SQLITE_OK;
	}
	for (unsigned slot = 0; slot < SQLITE_SHM_NLOCK; slot++)
		locks->slot_readers[slot] += slots >> slot & 1;
	owner->shared_slots |= slots;
	return SQLITE_OK;
}

int index_lock(struct locks *locks, struct lock_owner *owner, int first, int count, int flags)
{
	unsigned slots = ((1U << count) - 1) << first;
	int rc = SQLITE_OK;

	pthread_mutex_lock(&locks->mutex);
	if (flags & SQLITE_SHM_UNLOCK)
		release_slots(locks, owner, slots);
	else
		rc = take_slots(locks, owner, slots, flags & SQLITE_SHM_EXCLUSIVE);
	pthread_mutex_unlock(&locks->mutex);
	return rc;
}

void index_unmap(struct locks *locks, struct lock_owner *owner)
{
	pthread_mutex_lock(&locks->mutex);
	release_slots(locks, owner, ~0U);
	if (owner->uses_index && !--locks->index_users) {
		while (locks->region_count)
			free(locks->regions[--locks->region_count]);
		free(locks->regions);
		locks->regions = NULL;
	}
	owner->uses_index = false;
	pthread_mutex_unlock(&locks->mutex);
}
