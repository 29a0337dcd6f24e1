/* SPDX-License-Identifier: BSD-3-Clause */
/* The machine's NUMA nodes, as of an open. */
#ifndef PLATFORM_TOPOLOGY_H
#define PLATFORM_TOPOLOGY_H

#include <sched.h>
#include <stdint.h>

#include "base/bits.h"

/* A node or CPU with a higher number counts as unknown, or as on the first node. */
#define MAX_NODES 64
#define MAX_CPUS 4096

struct topology {
	uint64_t nodes;	    /* a mask of the nodes that exist */
	uint64_t cpu_nodes; /* a mask of the nodes that have CPUs; never empty */
	uint8_t distance[MAX_NODES][MAX_NODES];
	uint8_t node_of_cpu[MAX_CPUS];
	uint64_t allowed[MAX_CPUS / 64]; /* the CPUs that the process may use */
};

/*
 * Asks libnuma; without NUMA there is one node. `topology` starts zeroed. The function has a file
 * of its own, so that a test can replace it.
 */
void topology_read(struct topology *topology);

/* The calling thread's node. No system call is made: the C library has rseq or the vDSO. */
static inline unsigned topology_here(const struct topology *topology)
{
	unsigned cpu;

	if (!(topology->cpu_nodes & (topology->cpu_nodes - 1)))
		return lowest_bit(topology->cpu_nodes);
	cpu = (unsigned)sched_getcpu();
	return cpu < MAX_CPUS ? topology->node_of_cpu[cpu] : lowest_bit(topology->cpu_nodes);
}

/* An unknown node is farther than any other. */
unsigned topology_distance(const struct topology *topology, unsigned from, int to);

/* The node whose threads are local to memory on `node`; -1 if that cannot be told. */
int topology_home(const struct topology *topology, int node);

/* Runs the calling thread on the allowed CPUs nearest to a node. An unknown one changes nothing. */
int topology_bind(const struct topology *topology, int node);

#endif
