/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A pretended machine, which a fake backend and the linker put under the library. Nodes 0 to 3 lie
 * in a line, and node N has CPUs 2N and 2N + 1. Node 4 has none, and hangs off node 2.
 */
#ifndef VOLUME_MACHINE_H
#define VOLUME_MACHINE_H

#include <stdatomic.h>

#include "fixture.h"

#define CPU_NODES 4
#define ALL_CPUS 0xffU
#define CPUS_OF(node) (3U << 2 * (node))

struct machine {
	const char *nodes; /* of each of the fixture's files: a digit, or '?' for unknown */
	unsigned allowed;  /* a mask of the CPUs that the process started with */
	unsigned cpuset;   /* a mask of the CPUs that the kernel grants now */
	atomic_uint bound; /* a mask of the CPUs that any thread has been bound to */
};

extern struct machine machine;
/* Where the calling thread may run; it runs on the lowest. */
extern _Thread_local unsigned thread_cpus;

/*
 * Resets the machine, and creates with a member for each of @nodes, and with the page size of the
 * fixture's shape. Leaves the members in slot order.
 */
int machine_create(struct fixture *fix, enum pmraid_level level, enum pmraid_placement placement,
		   const char *nodes);

#define MACHINE_CHUNK_BYTES (256 * KIB)

#endif
