/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Some tens of microseconds: longer than a running thread holds a row for. */
#define SPINS 1000

static void relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

void lock_wait(struct lock *lock)
{
	for (unsigned spin = 0; spin < SPINS; spin++) {
		unsigned word = atomic_load_explicit(&lock->word, memory_order_relaxed);

		if (word == LOCK_FREE && lock_try(lock))
			return;
		if (word == LOCK_WANTED)
			break; /* others gave up spinning, so the holder is probably not running */
		relax();
	}
	while (atomic_exchange_explicit(&lock->word, LOCK_WANTED, memory_order_acquire) !=
	       LOCK_FREE)
		syscall(SYS_futex, &lock->word, FUTEX_WAIT_PRIVATE, LOCK_WANTED, NULL, NULL, 0);
}

void lock_wake(struct lock *lock)
{
	syscall(SYS_futex, &lock->word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
