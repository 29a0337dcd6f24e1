/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/grace.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/probe.h"

unsigned grace_enter_shared(struct grace *grace)
{
	for (;;) {
		uint64_t period = atomic_load(&grace->period);

		atomic_fetch_add(&grace->shared_calls[period & 1], 1);
		if (atomic_load(&grace->period) == period)
			return OWN_SHARDS + (unsigned)(period & 1);
		atomic_fetch_sub(&grace->shared_calls[period & 1], 1);
	}
}

unsigned grace_wait_at_gate(struct grace *grace, unsigned ticket)
{
	while (atomic_load(&grace->gate_closed) &&
	       !pthread_equal(atomic_load(&grace->gatekeeper), pthread_self())) {
		grace_leave(grace, ticket);
		PROBE(lock_wait_start, &grace->gate_closed);
		futex_wait(&grace->gate_closed, 1, NULL);
		PROBE(lock_wait_done, &grace->gate_closed);
		ticket = grace_mark(grace);
	}
	return ticket;
}

bool grace_barrier(void)
{
	return !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) &&
	       !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

bool grace_begin(struct grace *grace)
{
	if (!grace_barrier())
		return false;
	atomic_fetch_add(&grace->period, 1);
	return true;
}

bool grace_is_over(struct grace *grace)
{
	uint64_t period = atomic_load(&grace->period);

	for (unsigned shard = 0; shard < OWN_SHARDS; shard++) {
		uint64_t began = atomic_load(&grace->shards[shard].began);

		if (began && began <= period)
			return false;
	}
	return !atomic_load(&grace->shared_calls[(period - 1) & 1]);
}

bool grace_is_idle(struct grace *grace)
{
	for (unsigned shard = 0; shard < OWN_SHARDS; shard++)
		if (atomic_load(&grace->shards[shard].began))
			return false;
	return !atomic_load(&grace->shared_calls[0]) && !atomic_load(&grace->shared_calls[1]);
}
