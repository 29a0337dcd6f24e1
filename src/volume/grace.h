/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Grace periods, as in RCU: knowing when no call can still be using a member set or a member that
 * has been taken out of use. A call pays two plain stores to a cache line of its thread's own.
 *
 * The same marks make the gate, which holds all such calls off for a moment: see gate.h.
 */
#ifndef VOLUME_GRACE_H
#define VOLUME_GRACE_H

#include <pthread.h>

#include "volume/traffic.h"

/* All zeros is ready for use. */
struct grace {
	_Atomic uint64_t period;
	atomic_uint gate_closed;
	_Atomic pthread_t gatekeeper; /* the thread that closed it, whose own calls pass */
	/* The running calls of threads that have no shard of their own, by odd and even period. */
	atomic_uint shared_calls[2];
	struct {
		char padding[LINE_BYTES - sizeof(uint64_t)];
		_Atomic uint64_t began; /* one more than the period of its call; 0 between calls */
	} shards[OWN_SHARDS];
};

unsigned grace_enter_shared(struct grace *grace);

static inline unsigned grace_mark(struct grace *grace)
{
	unsigned shard = traffic_own_shard();

	if (unlikely(shard == OWN_SHARDS))
		return grace_enter_shared(grace);
	atomic_store_explicit(&grace->shards[shard].began,
			      atomic_load_explicit(&grace->period, memory_order_acquire) + 1,
			      memory_order_release);
	/*
	 * The mark is stored before the gate or any member set is loaded. Only the compiler needs
	 * telling, as grace_barrier() makes this a full fence.
	 */
	atomic_signal_fence(memory_order_seq_cst);
	return shard;
}

/* Gives a ticket back, sleeps until the gate opens, and returns another. */
unsigned grace_wait_at_gate(struct grace *grace, unsigned ticket);

/*
 * These two go around a public call that looks at groups or member sets with neither the repair
 * lock nor the mutex of meta/. They do not nest, and the caller holds no lock, as it may have to
 * wait at the gate. Return: a ticket for grace_leave().
 */
static inline unsigned grace_enter(struct grace *grace)
{
	unsigned ticket = grace_mark(grace);

	return unlikely(atomic_load(&grace->gate_closed)) ? grace_wait_at_gate(grace, ticket)
							  : ticket;
}

static inline void grace_leave(struct grace *grace, unsigned ticket)
{
	if (likely(ticket < OWN_SHARDS))
		atomic_store_explicit(&grace->shards[ticket].began, 0, memory_order_release);
	else
		atomic_fetch_sub(&grace->shared_calls[ticket - OWN_SHARDS], 1);
}

/*
 * After this, a call has either marked its shard or sees all that was stored before.
 * Return: false if Linux refuses membarrier().
 */
bool grace_barrier(void);

/* Starts a grace period; the last must be over. Return: false if Linux refuses membarrier(). */
bool grace_begin(struct grace *grace);

/* Whether every call that was running at grace_begin() has returned. It does not wait. */
bool grace_is_over(struct grace *grace);

/* Whether no call is running. It does not wait. */
bool grace_is_idle(struct grace *grace);

#endif
