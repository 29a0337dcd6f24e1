/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading the NUMA topology from libnuma. */
#include <numa.h>
#include <string.h>

#include "base/fork.h"
#include "platform/topology.h"

/* The distance between two nodes where the firmware gives none. */
#define USUAL_DISTANCE 20

static void read_cpus(struct topology *topology, unsigned node, struct bitmask *cpus)
{
	if (numa_node_to_cpus((int)node, cpus))
		return;
	for (unsigned cpu = 0; cpu < min64(cpus->size, MAX_CPUS); cpu++) {
		if (!numa_bitmask_isbitset(cpus, cpu))
			continue;
		topology->cpu_nodes |= bit(node);
		topology->node_of_cpu[cpu] = (uint8_t)node;
		if (numa_bitmask_isbitset(numa_all_cpus_ptr, cpu))
			topology->allowed[cpu / 64] |= bit(cpu);
	}
}

/* libnuma prints a warning when asked about a node that is not there, so that is never asked. */
static void read_nodes(struct topology *topology)
{
	/* The mask is on the stack, as libnuma's allocator exits when memory runs out. */
	unsigned long words[8192 / (8 * sizeof(long))];
	struct bitmask cpus = { (unsigned long)numa_num_possible_cpus(), words };
	unsigned from;
	unsigned to;

	for (from = 0; from < MAX_NODES && cpus.size <= 8 * sizeof(words); from++) {
		if (numa_bitmask_isbitset(numa_nodes_ptr, from)) {
			topology->nodes |= bit(from);
			read_cpus(topology, from, &cpus);
		}
	}
	for_each_bit (from, topology->nodes) {
		for_each_bit (to, topology->nodes & ~bit(from)) {
			int distance = numa_distance((int)from, (int)to);

			topology->distance[from][to] =
				distance > 0 ? (uint8_t)distance : USUAL_DISTANCE;
		}
	}
}

void topology_read(struct topology *topology)
{
	/* libnuma fills its caches without a lock. The pause keeps out threads and fork(). */
	forks_pause();
	/* A sandbox may forbid the policy calls that numa_available() tries; none is needed. */
	(void)numa_available();
	if (numa_nodes_ptr && numa_all_cpus_ptr)
		read_nodes(topology);
	forks_resume();
	if (!topology->cpu_nodes) {
		topology->nodes = topology->cpu_nodes = 1;
		memset(topology->allowed, 0xff, sizeof(topology->allowed));
	}
}
