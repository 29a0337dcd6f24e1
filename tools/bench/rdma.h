/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A mirror over RDMA, and the bare verbs loop that it is compared with. Both ends are on this host.
 */
#ifndef BENCH_RDMA_H
#define BENCH_RDMA_H

#include <sys/types.h>

#include "mapping.h"
#include "subject.h"

#define RDMA_BLOCK_BYTES 4096
#define RDMA_WORKING_SET_BYTES (4 * MIB)
#define RDMA_THREADS 4
#define RDMA_BATCH 16

struct rdma_setup {
	const char *address;
	const char *near, *far, *bare; /* devdax devices */
	bool appliance;
};

/* Each of these returns 0, or -1 after printing why. */

/* Maps all of a devdax device. */
int rdma_map_device(struct mapping *mapping, const char *path);

/* Runs `serve` in a child. Returns once that has written a byte to `ready_fd`. */
int rdma_start_server(pid_t *server, void (*serve)(const void *arg, int ready_fd), const void *arg);
void rdma_stop_server(pid_t server);

/* These set the subject's calls and its state. */
int rdma_open_mirror(struct subject *subject, const struct rdma_setup *setup);
int rdma_open_bare(struct subject *subject, const struct rdma_setup *setup);

/* Has the bare loop store each write on this host too, while it waits, as any mirror must. */
void rdma_bare_keep_a_copy(const struct subject *subject, bool keeps);

#endif
