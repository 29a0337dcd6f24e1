/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/lock.h"

#include <time.h>

#include "base/futex.h"
#include "base/probe.h"
#include "base/relax.h"

/* Some tens of microseconds: longer than a running thread holds a row for. */
#define SPINS 1000
#define NAP_NS 2000000

static bool looks_free(const struct lock *lock)
{
	return !atomic_load_explicit(&lock->held, memory_order_relaxed);
}

static void spin_and_sleep(struct lock *lock)
{
	const struct timespec nap = { .tv_nsec = NAP_NS };

	for (;;) {
		for (unsigned spin = 0; spin < SPINS; spin++) {
			if (looks_free(lock) && lock_try(lock))
				return;
			/* If others gave up spinning, the lock's owner is probably not running. */
			if (atomic_load_explicit(&lock->sleepers, memory_order_relaxed))
				break;
			relax();
		}
		atomic_fetch_add(&lock->sleepers, 1);
		futex_wait(&lock->held, 1, &nap);
		atomic_fetch_sub(&lock->sleepers, 1);
	}
}

void lock_wait(struct lock *lock)
{
	PROBE(lock_wait_start, lock);
	atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
	spin_and_sleep(lock);
	atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
	PROBE(lock_wait_done, lock);
}

/* The deference is bounded, since a waiter may not be running. */
void lock_take_in_turn(struct lock *lock)
{
	for (unsigned spin = 0;
	     spin < SPINS && atomic_load_explicit(&lock->waiters, memory_order_relaxed); spin++)
		relax();
	lock_take(lock);
}

void lock_wake(struct lock *lock)
{
	/* The lock is seen to be free before a sleeper wakes to look. */
	atomic_fetch_add(&lock->sleepers, 0);
	futex_wake(&lock->held, 1);
}
