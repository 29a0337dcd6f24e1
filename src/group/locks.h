/* SPDX-License-Identifier: BSD-3-Clause */
/* A group's row locks and lane locks. A thread that needs both kinds takes the lane first. */
#ifndef GROUP_LOCKS_H
#define GROUP_LOCKS_H

#include "group/types.h"

/* The number of a row's lock, and so of its log cell. */
static inline unsigned cell_of(uint64_t row)
{
	return golden_hash(row, 6);
}

static inline struct lock *row_lock(struct group *group, uint64_t row)
{
	return &group->locks[cell_of(row)].lock;
}

/* Waits until every lock that was held at the start of the call has been dropped. */
void group_drain(struct group *group);

/* Takes, or drops, every lane lock and row lock. */
void group_lock_all(struct group *group);
void group_unlock_all(struct group *group);

/*
 * The most that a read, a rebuild or a scrub does under one hold of a row's lock. It bounds
 * the wait of other threads, and the bounce pages that a read can make.
 */
static inline uint64_t most_locked_bytes(const struct group *group)
{
	return min64(bit(group->row_shift), 64 * KIB);
}

#endif
