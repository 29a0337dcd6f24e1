/* SPDX-License-Identifier: BSD-3-Clause */
/* A lock for the data path: it spins briefly, then sleeps on a futex. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/bits.h"

struct lock {
	atomic_uint held;
	atomic_uint sleepers;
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

#endif
