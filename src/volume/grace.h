/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Grace periods, as in RCU: knowing when no call can still be using a member set or a member that
 * has been taken out of use. A call pays two plain stores to a cache line of its thread's own.
 */
#ifndef VOLUME_GRACE_H
#define VOLUME_GRACE_H

#include "volume/traffic.h"

/* All zeros is ready for use. */
struct grace {
	_Atomic uint64_t period;
	/* The running calls of threads that have no shard of their own, by odd and even period. */
	atomic_uint shared_calls[2];
	struct {
		char padding[LINE_BYTES - sizeof(uint64_t)];
		_Atomic uint64_t began; /* one more than the period of its call; 0 between calls */
	} shards[OWN_SHARDS];
};

unsigned grace_enter_shared(struct grace *grace);

/*
 * These two go around a public call that looks at member sets with neither the repair lock nor the
 * mutex of meta/. They do not nest. Return: a ticket for grace_leave().
 */
static inline unsigned grace_enter(struct grace *grace)
{
	unsigned shard = traffic_own_shard();

	if (unlikely(shard == OWN_SHARDS))
		return grace_enter_shared(grace);
	atomic_store_explicit(&grace->shards[shard].began,
			      atomic_load_explicit(&grace->period, memory_order_acquire) + 1,
			      memory_order_release);
	/*
	 * The mark is stored before any member set is loaded. Only the compiler needs telling, as
	 * the membarrier() in grace_begin() makes this a full fence.
	 */
	atomic_signal_fence(memory_order_seq_cst);
	return shard;
}

static inline void grace_leave(struct grace *grace, unsigned ticket)
{
	if (likely(ticket < OWN_SHARDS))
		atomic_store_explicit(&grace->shards[ticket].began, 0, memory_order_release);
	else
		atomic_fetch_sub(&grace->shared_calls[ticket - OWN_SHARDS], 1);
}

/* Starts a grace period; the last must be over. Return: false if Linux refuses membarrier(). */
bool grace_begin(struct grace *grace);

/* Whether every call that was running at grace_begin() has returned. It does not wait. */
bool grace_is_over(struct grace *grace);

#endif
