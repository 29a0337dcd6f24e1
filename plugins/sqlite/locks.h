/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SQLite's locks and WAL index, among the connections of this process. The volume's own lock keeps
 * other processes out.
 */
#ifndef SQLITE_LOCKS_H
#define SQLITE_LOCKS_H

#include <pthread.h>
#include <stdbool.h>

#include "failure.h"

/* What one connection holds. */
struct lock_owner {
	int level; /* SQLITE_LOCK_* */
	bool uses_index;
	unsigned shared_slots, exclusive_slots; /* masks */
};

struct locks {
	pthread_mutex_t mutex;
	unsigned readers;
	const struct lock_owner *writer; /* the one above SQLITE_LOCK_SHARED */
	bool reserved;			 /* it took SQLITE_LOCK_RESERVED on the way */

	unsigned index_users;
	int region_count;
	void **regions;
	unsigned slot_readers[SQLITE_SHM_NLOCK];
	unsigned exclusive_slots;
};

int locks_raise(struct locks *locks, struct lock_owner *owner, int level);
void locks_lower(struct locks *locks, struct lock_owner *owner, int level);
bool locks_are_reserved(struct locks *locks);

/* These take the arguments of xShmMap and xShmLock. */
int index_map(struct locks *locks, struct lock_owner *owner, int region, int bytes, bool extend,
	      void volatile **address);
int index_lock(struct locks *locks, struct lock_owner *owner, int first, int count, int flags);
void index_unmap(struct locks *locks, struct lock_owner *owner);

#endif
