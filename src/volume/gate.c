/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/gate.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <time.h>

#include "base/error.h"
#include "base/futex.h"
#include "base/system.h"

#define NAP_NS 20000

int gate_close(struct pmraid *vol, uint64_t patience_ns)
{
	struct grace *grace = &vol->grace;
	uint64_t deadline;

	/* The first barrier of a process can take milliseconds, so no call waits for that one. */
	if (!grace_barrier())
		return refuse(
			-ENOTSUP,
			"the process that holds the volume may not call membarrier(), so its "
			"writes cannot be paused; allow that in its seccomp filter, or stop it");
	atomic_store(&grace->gatekeeper, pthread_self());
	atomic_store(&grace->gate_closed, 1);
	deadline = monotonic_ns() + patience_ns;
	for (bool marked = grace_barrier(); !marked || !grace_is_idle(grace);) {
		if (monotonic_ns() >= deadline) {
			gate_open(vol);
			return refuse(-EBUSY,
				      "a read or write of the volume has run for over %" PRIu64
				      " ms; try again when it has ended",
				      patience_ns / MS_NS);
		}
		nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	}
	return 0;
}

void gate_open(struct pmraid *vol)
{
	atomic_store(&vol->grace.gate_closed, 0);
	futex_wake(&vol->grace.gate_closed, INT_MAX);
}
