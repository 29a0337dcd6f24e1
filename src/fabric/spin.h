/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How either end waits for a completion. One comes in microseconds, and waking a thread takes
 * longer. So a thread polls, then yields between polls, and only then sleeps. Where other work
 * wants the CPU, a yield gives away a whole time slice, so there it sleeps in place of yielding.
 */
#ifndef FABRIC_SPIN_H
#define FABRIC_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/relax.h"
#include "base/system.h"

#define SPIN_NS 20000
#define YIELD_NS 2000000
#define CROWDED_NS 200000000

/* Starts as zeros. Threads may share one. */
struct spin {
	_Atomic uint64_t crowded_until_ns;
};

static inline bool spin_is_over(const struct spin *spin, uint64_t began, uint64_t now)
{
	bool crowded = now < atomic_load_explicit(&spin->crowded_until_ns, memory_order_relaxed);

	return now - began >= (crowded ? SPIN_NS : YIELD_NS);
}

/* Comes between two polls. */
static inline void spin_pause(struct spin *spin, uint64_t began, uint64_t now)
{
	uint64_t before, after;

	relax();
	if (now - began < SPIN_NS)
		return;
	before = monotonic_ns();
	sched_yield();
	after = monotonic_ns();
	if (after - before >= YIELD_NS)
		atomic_store_explicit(&spin->crowded_until_ns, after + CROWDED_NS,
				      memory_order_relaxed);
}

#endif
