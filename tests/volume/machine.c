/* SPDX-License-Identifier: BSD-3-Clause */
/* The pretended machine of machine.h: its topology, its CPUs, and the nodes of its members. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake_files.h"
#include "platform/topology.h"

/* After the library, whose units it then shares. */
#include "machine.h"

struct machine machine;
_Thread_local unsigned thread_cpus = ALL_CPUS;

void pretend_topology(struct topology *topology) __asm__("__wrap_topology_read");
int pretend_getcpu(void) __asm__("__wrap_sched_getcpu");
int pretend_affinity(pid_t pid, size_t size,
		     const cpu_set_t *set) __asm__("__wrap_sched_setaffinity");

void pretend_topology(struct topology *topology)
{
	static const int position[] = { 0, 1, 2, 3, 2 };

	topology->nodes = 0x1f;
	topology->cpu_nodes = 0xf;
	topology->allowed[0] = machine.allowed;
	for (unsigned cpu = 0; cpu < 2 * CPU_NODES; cpu++)
		topology->node_of_cpu[cpu] = (uint8_t)(cpu / 2);
	for (size_t from = 0; from < COUNT_OF(position); from++)
		for (size_t to = 0; to < COUNT_OF(position); to++)
			topology->distance[from][to] =
				(uint8_t)(20 + 10 * abs(position[from] - position[to]));
}

int pretend_getcpu(void)
{
	return __builtin_ctz(thread_cpus);
}

int pretend_affinity(pid_t pid, size_t size, const cpu_set_t *set)
{
	unsigned cpus = 0;

	for (unsigned cpu = 0; cpu < 2 * CPU_NODES; cpu++)
		if (CPU_ISSET_S(cpu, size, set))
			cpus |= machine.cpuset & 1U << cpu;
	if (pid || !cpus) {
		errno = EINVAL;
		return -1;
	}
	thread_cpus = cpus;
	machine.bound |= cpus;
	return 0;
}

static size_t file_number(const char *path)
{
	return strtoul(strrchr(path, '/') + strlen("/member"), NULL, 10);
}

static int put_on_node(int err, struct member *member)
{
	if (!err) {
		char node = machine.nodes[file_number(member->path)];

		member->node = node == '?' ? -1 : node - '0';
	}
	return err;
}

static int open_on_node(struct member *member, const struct connect_opts *how)
{
	return put_on_node(file_ops.open(member, how), member);
}

static int plan_on_node(struct member *member, uint64_t bytes)
{
	return put_on_node(file_ops.plan(member, bytes), member);
}

static int make_on_node(struct member *member, uint64_t bytes, const struct member *like)
{
	return put_on_node(file_ops.make(member, bytes, like), member);
}

int machine_create(struct fixture *fix, enum pmraid_level level, enum pmraid_placement placement,
		   const char *nodes)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = level,
						 .placement = placement,
						 .chunk_bytes = MACHINE_CHUNK_BYTES,
						 .member_bytes = MEMBER_BYTES,
						 .page_bytes = fix->shape.page_bytes };
	int err;

	fixture_close(fix);
	if (fix->model)
		munmap(fix->model, fix->size);
	fix->model = NULL;
	fix->away = 0;
	for (unsigned i = 0; i < PMRAID_MAX_MEMBERS; i++) {
		fix->members[i] = fix->paths[i].text;
		unlink(fix->members[i]);
	}
	machine = (struct machine){ .nodes = nodes, .allowed = ALL_CPUS, .cpuset = ALL_CPUS };
	thread_cpus = ALL_CPUS;
	fake_file_ops.open = open_on_node;
	fake_file_ops.plan = plan_on_node;
	fake_file_ops.make = make_on_node;
	fix->shape = (struct shape){ .level = level,
				     .members = (unsigned)strlen(nodes),
				     .chunk_bytes = MACHINE_CHUNK_BYTES,
				     .page_bytes = opts.page_bytes };
	err = pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts);
	if (err)
		return err;
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		fix->members[slot] = fix->paths[file_number(member_info(fix->vol, slot).path)].text;
	fix->size = pmraid_size(fix->vol);
	fix->model = mmap(NULL, fix->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert_ptr_not_equal(fix->model, MAP_FAILED);
	return 0;
}
