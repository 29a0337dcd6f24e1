/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A link on verbs: one reliable queue pair, in a protection domain of its own.
 *
 * Each link opens the device for itself, and so must take its queue pair through its states. The
 * context that librdmacm keeps for a process is of no use in a forked child, or after setuid():
 * Linux then refuses write() on it.
 */
#ifndef FABRIC_VERBS_H
#define FABRIC_VERBS_H

#include "base/fork.h"
#include "fabric/fabric.h"
#include "fabric/verbs_library.h"

struct link {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_context *device;
	struct ibv_pd *domain;
	struct ibv_comp_channel *wakeups;
	struct ibv_cq *queue;
	struct ibv_qp *pair;
	struct ibv_mr *buffers_region, *exposed_region;
	char *buffers;
	bool broken;
	struct fork_hook fork_hook;
};

/* Sets a message about a call that failed with `errno`. Return: the error. */
int verbs_error(const char *action);

/* A channel that never blocks. Return: 0, or an error with a message. */
int verbs_make_channel(struct rdma_event_channel **channel);

/* A link that has only its event channel. */
int link_new(struct link **made);

/* Makes the queue pair of a link whose `id` has a device. */
int link_make_queues(struct link *link, bool puts);

/* Readies the queue pair, once the other end's call or answer has come. */
int link_start(struct link *link);

struct rdma_conn_param link_terms(const struct link *link, const struct greeting *greeting);

/* Private data may be padded, or be another program's. */
void greeting_take(struct greeting *greeting, const struct rdma_cm_event *event);

#endif
