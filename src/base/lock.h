/* SPDX-License-Identifier: BSD-3-Clause */
/* A lock for the data path: it spins briefly, then sleeps on a futex. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/bits.h"

struct lock {
	atomic_uint held;
	atomic_uint waiters;  /* the threads in lock_wait() */
	atomic_uint sleepers; /* those of them that have given up spinning */
};

void lock_wait(struct lock *lock);
void lock_wake(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
	return !atomic_exchange_explicit(&lock->held, 1, memory_order_acquire);
}

static inline void lock_take(struct lock *lock)
{
	if (unlikely(!lock_try(lock)))
		lock_wait(lock);
}

/*
 * Releases the lock with a plain store, because an atomic one would stall the caller until its
 * streamed stores had drained. The price is that a thread that is just falling asleep can be
 * missed, so sleepers time out.
 */
static inline void lock_drop(struct lock *lock)
{
	atomic_store_explicit(&lock->held, 0, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
	if (unlikely(atomic_load_explicit(&lock->sleepers, memory_order_relaxed)))
		lock_wake(lock);
}

/*
 * For a thread that takes locks again as soon as it has dropped them, and so could keep others out
 * for long. These two let a thread that is already waiting go first.
 */
static inline bool lock_try_in_turn(struct lock *lock)
{
	if (unlikely(!lock_try(lock)))
		return false;
	if (likely(!atomic_load_explicit(&lock->waiters, memory_order_relaxed)))
		return true;
	lock_drop(lock);
	return false;
}

void lock_take_in_turn(struct lock *lock);

#endif
