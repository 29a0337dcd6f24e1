/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * fabric/fabric.h with one thread and no clock. What an initiator posts waits in a queue, and moves
 * on when it polls, or by a seeded choice at once. The adapter carries out the queue in order: it
 * reads an outbox only then, stores a put itself, and leaves a message for the target's next turn.
 */
#ifndef CRASH_RDMA_NETWORK_H
#define CRASH_RDMA_NETWORK_H

#include "hosts.h"

extern struct network {
	/* A planted bug: a put completes when its writes have arrived, with no read after them. */
	bool omits_reads;
	/* Called before so many more steps of a writer of this run, while no target has a turn. */
	struct interruption {
		const struct run *run;
		uint64_t steps;
		void (*call)(void *arg);
		void *arg;
	} interruption;
	uint64_t requests, puts, late_arrivals;
} network;

/* The choices of the next connections follow from this. */
void network_seed(struct rng rng);

/*
 * A host's initiators lose their connections. Its target finds that out only when it sends, and
 * until it ends a session, what was on its way may still arrive.
 */
void network_sever(struct host *host);

#endif
