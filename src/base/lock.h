/* SPDX-License-Identifier: BSD-3-Clause */
/* A lock of one word for the data path: it spins briefly, then sleeps on a futex. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/bits.h"

enum {
	LOCK_FREE,
	LOCK_HELD,
	LOCK_WANTED /* held, and someone may be asleep on it */
};

struct lock {
	atomic_uint word;
};

void lock_wait(struct lock *lock);
void lock_wake(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
	unsigned expected = LOCK_FREE;

	return atomic_compare_exchange_strong_explicit(&lock->word, &expected, LOCK_HELD,
						       memory_order_acquire, memory_order_relaxed);
}

static inline void lock_take(struct lock *lock)
{
	if (unlikely(!lock_try(lock)))
		lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
	if (unlikely(atomic_exchange_explicit(&lock->word, LOCK_FREE, memory_order_release) ==
		     LOCK_WANTED))
		lock_wake(lock);
}

#endif
