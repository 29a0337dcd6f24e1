/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/topology.h"

#include <errno.h>

#include "base/error.h"

#define FARTHEST 256

static bool is_known(const struct topology *topology, int node)
{
	return node >= 0 && node < MAX_NODES && topology->nodes & bit((unsigned)node);
}

unsigned topology_distance(const struct topology *topology, unsigned from, int to)
{
	if (to == (int)from)
		return 0;
	return is_known(topology, to) ? topology->distance[from][to] : FARTHEST;
}

static unsigned nearest_of(const struct topology *topology, uint64_t nodes, int to)
{
	unsigned nearest = lowest_bit(nodes);
	unsigned node;

	for_each_bit (node, nodes)
		if (topology_distance(topology, node, to) <
		    topology_distance(topology, nearest, to))
			nearest = node;
	return nearest;
}

int topology_home(const struct topology *topology, int node)
{
	if (!is_known(topology, node) && count_bits(topology->cpu_nodes) > 1)
		return -1;
	return (int)nearest_of(topology, topology->cpu_nodes, node);
}

static int run_on(const struct topology *topology, unsigned node)
{
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];

	CPU_ZERO_S(sizeof(cpus), cpus);
	for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
		if (topology->node_of_cpu[cpu] == node && topology->allowed[cpu / 64] & bit(cpu))
			CPU_SET_S(cpu, sizeof(cpus), cpus);
	return sched_setaffinity(0, sizeof(cpus), cpus) ? -errno : 0;
}

int topology_bind(const struct topology *topology, int node)
{
	int rc = -EINVAL;

	if (!is_known(topology, node))
		return 0;
	/* Linux refuses a set that has nothing in common with the cpuset as it is now. */
	for (uint64_t left = topology->cpu_nodes; left && rc == -EINVAL;) {
		unsigned nearest = nearest_of(topology, left, node);

		rc = run_on(topology, nearest);
		left &= ~bit(nearest);
	}
	return rc ? refuse(rc,
			   "cannot move the thread near node %d: %s; check the process's cpuset",
			   node, error_text(rc))
		  : 0;
}
