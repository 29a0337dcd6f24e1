/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * bound_threads MEMBER...: one thread on each of two nodes writes and reads all over a zone. Then
 * it prints a line, and holds the volume until its input ends.
 */
#include <libpmraid.h>
#include <numa.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES 2
#define BLOCK_BYTES 4096
#define STRIDE_BYTES (UINT64_C(256) << 10)

static struct pmraid *vol;

static void need(int condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "cannot %s (the library's last message: %s)\n", what, pmraid_errormsg());
	exit(1);
}

/* Return: the zone to work in. */
static struct pmraid_zone_info bind_to(int node)
{
	struct pmraid_extent run = { .sz = sizeof(run) };
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };

	need(!pmraid_next_local(vol, node, 0, &run) &&
		     !pmraid_member_get_info(vol, run.slot, &member) &&
		     !pmraid_zone_get_info(vol, member.zone, &zone),
	     "find local bytes");
	/* Start on the wrong node, unless that has a copy too and the thread would rightly stay. */
	need(!numa_run_on_node(run.node_mask == 3 ? node : 1 - node), "choose a node");
	need(!pmraid_bind_thread(vol, run.offset) && numa_node_of_cpu(sched_getcpu()) == node,
	     "bind the thread");
	return zone;
}

static void *work(void *arg)
{
	int node = *(int *)arg;
	struct pmraid_zone_info zone = bind_to(node);
	char written[BLOCK_BYTES];
	char got[BLOCK_BYTES];

	for (uint64_t i = 0; i < zone.size_bytes / STRIDE_BYTES; i++) {
		uint64_t at = zone.offset + i * STRIDE_BYTES + (uint64_t)node * BLOCK_BYTES;

		memset(written, (int)(i % 100) + 100 * node + 1, sizeof(written));
		need(!pmraid_write(vol, written, sizeof(written), at, 0), "write");
		need(!pmraid_read(vol, got, sizeof(got), at) && !memcmp(got, written, sizeof(got)),
		     "read back");
	}
	return NULL;
}

int main(int argc, char *argv[])
{
	int nodes[NODES] = { 0, 1 };
	pthread_t threads[NODES];

	need(numa_available() >= 0 && numa_node_of_cpu(0) >= 0, "use libnuma");
	need(!pmraid_open(&vol, (const char *const *)&argv[1], (size_t)argc - 1, NULL), "open");
	for (int i = 0; i < NODES; i++)
		need(!pthread_create(&threads[i], NULL, work, &nodes[i]), "start a thread");
	for (int i = 0; i < NODES; i++)
		pthread_join(threads[i], NULL);
	need(puts("done") >= 0 && !fflush(stdout), "report");
	while (getchar() != EOF)
		;
	need(!pmraid_close(vol), "close");
	return 0;
}
