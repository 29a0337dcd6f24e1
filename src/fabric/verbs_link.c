/* SPDX-License-Identifier: BSD-3-Clause */
/* Making and freeing the parts of a link. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "fabric/verbs.h"

/* An unanswered packet is sent again after 4.096 us << ACK_TIMEOUT, which is a quarter second. */
#define ACK_TIMEOUT 16
#define RETRIES 6 /* 7 would be for ever */

int verbs_error(const char *action)
{
	int error = errno ? errno : EIO;

	if (error == ENODEV || error == ENOENT)
		return refuse(
			-ENOTSUP,
			"this host has no RDMA device; load the adapter's driver and rdma_ucm, "
			"and install rdma-core's providers, or use another kind of member");
	return refuse(-error, "RDMA cannot %s (%s); %s", action, error_text(error),
		      error == ENOMEM	? "raise the limit on locked memory, as with ulimit -l"
		      : error == EACCES ? "check the permissions of /dev/infiniband"
					: "see rdma link, and the kernel's log");
}

static void never_block(int fd)
{
	(void)fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

int verbs_make_channel(struct rdma_event_channel **channel)
{
	int rc = verbs_load();

	if (rc)
		return rc;
	*channel = verbs.rdma_create_event_channel();
	if (!*channel)
		return verbs_error("start");
	never_block((*channel)->fd);
	return 0;
}

/* Without the event channel, a child cannot keep the connection up once its parent has died. */
static void disown_in_child(void *context)
{
	struct link *link = context;

	if (link->events)
		close(link->events->fd);
	if (link->wakeups)
		close(link->wakeups->fd);
	if (link->device) {
		close(link->device->cmd_fd);
		close(link->device->async_fd);
	}
	link->events = NULL;
	link->wakeups = NULL;
	link->device = NULL;
}

int link_new(struct link **made)
{
	struct link *link = calloc(1, sizeof(*link));
	int rc = link ? fork_hook_add(&link->fork_hook, disown_in_child, link) : no_memory();

	if (rc) {
		free(link);
		return rc;
	}
	forks_pause();
	rc = verbs_make_channel(&link->events);
	forks_resume();
	if (rc)
		link_free(link);
	else
		*made = link;
	return rc;
}

/* The connection manager knows the attributes of each state, but not the device's limits. */
static int move_pair(struct link *link, enum ibv_qp_state state)
{
	struct ibv_qp_attr attributes = { .qp_state = state };
	struct ibv_device_attr limits;
	int mask, error;

	if (verbs.rdma_init_qp_attr(link->id, &attributes, &mask))
		return verbs_error("set up a queue pair");
	error = verbs.ibv_query_device(link->device, &limits);
	if (!error) {
		if (attributes.max_dest_rd_atomic > limits.max_qp_rd_atom)
			attributes.max_dest_rd_atomic = (uint8_t)limits.max_qp_rd_atom;
		if (attributes.max_rd_atomic > limits.max_qp_init_rd_atom)
			attributes.max_rd_atomic = (uint8_t)limits.max_qp_init_rd_atom;
		error = verbs.ibv_modify_qp(link->pair, &attributes, mask);
	}
	errno = error;
	return error ? verbs_error("set up a queue pair") : 0;
}

int link_start(struct link *link)
{
	/* The first state again, since only now is it known that the other end may read. */
	int rc = move_pair(link, IBV_QPS_INIT);

	if (!rc)
		rc = move_pair(link, IBV_QPS_RTR);
	return rc ? rc : move_pair(link, IBV_QPS_RTS);
}

static int open_device(struct link *link)
{
	forks_pause();
	link->device = verbs.ibv_open_device(link->id->verbs->device);
	if (link->device)
		link->wakeups = verbs.ibv_create_comp_channel(link->device);
	forks_resume();
	if (!link->wakeups)
		return verbs_error("open its device");
	never_block(link->wakeups->fd);
	link->domain = verbs.ibv_alloc_pd(link->device);
	return link->domain ? 0 : verbs_error("make a protection domain");
}

int link_make_queues(struct link *link, bool puts)
{
	/* A put takes up to two writes for each op, and a read. One more is for a probe. */
	uint32_t sends = RING * (puts ? 2 * MOST_OPS + 1 : 1) + 1;
	struct ibv_qp_init_attr attributes = {
		.cap = { .max_send_wr = sends,
			 .max_recv_wr = RING,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	uint8_t timeout = ACK_TIMEOUT;
	int rc = open_device(link);

	if (rc)
		return rc;
	/* When a link breaks, even the requests that asked for no completion get one. */
	link->queue = verbs.ibv_create_cq(link->device, (int)sends + RING, NULL, link->wakeups, 0);
	if (!link->queue)
		return verbs_error("make a completion queue");
	attributes.send_cq = attributes.recv_cq = link->queue;
	/* iWARP has no such option, as TCP does its retries. */
	(void)verbs.rdma_set_option(link->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout,
				    sizeof(timeout));
	link->pair = verbs.ibv_create_qp(link->domain, &attributes);
	return link->pair ? move_pair(link, IBV_QPS_INIT) : verbs_error("make a queue pair");
}

struct rdma_conn_param link_terms(const struct link *link, const struct greeting *greeting)
{
	return (struct rdma_conn_param){ .private_data = greeting,
					 .private_data_len = sizeof(*greeting),
					 .responder_resources = RDMA_MAX_RESP_RES,
					 .initiator_depth = RDMA_MAX_INIT_DEPTH,
					 .retry_count = RETRIES,
					 .rnr_retry_count = RETRIES,
					 .qp_num = link->pair->qp_num };
}

void greeting_take(struct greeting *greeting, const struct rdma_cm_event *event)
{
	*greeting = (struct greeting){ 0 };
	if (event->param.conn.private_data &&
	    event->param.conn.private_data_len >= sizeof(*greeting))
		memcpy(greeting, event->param.conn.private_data, sizeof(*greeting));
}

static struct ibv_mr *register_memory(struct link *link, char *base, size_t bytes, unsigned access)
{
	return verbs.ibv_reg_mr_iova2(link->domain, base, bytes, (uintptr_t)base,
				      IBV_ACCESS_LOCAL_WRITE | access);
}

int link_equip(struct link *link)
{
	char *buffers = mmap(NULL, LINK_BUFFER_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffers == MAP_FAILED)
		return no_memory();
	link->buffers = buffers;
	/*
	 * After a fork, copy-on-write could part this process from the pages that the adapter has.
	 */
	if (madvise(buffers, LINK_BUFFER_BYTES, MADV_DONTFORK))
		return no_memory();
	link->buffers_region = register_memory(link, buffers, LINK_BUFFER_BYTES, 0);
	if (!link->buffers_region)
		return verbs_error("register 1 MiB of buffers");
	for (unsigned i = 0; i < RING; i++)
		if (!link_offer(link, link_inbox(link, i)))
			return refuse(-ENXIO,
				      "the RDMA connection broke as it was made; try again");
	return 0;
}

char *link_buffers(const struct link *link)
{
	return link->buffers;
}

int link_expose(struct link *link, char *base, size_t bytes, struct window *window)
{
	link->exposed_region = register_memory(link, base, bytes,
					       IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
	if (!link->exposed_region)
		return errno == EPERM ? -ENOMEM : errno ? -errno : -EIO;
	*window = (struct window){ (uintptr_t)base, link->exposed_region->rkey };
	return 0;
}

void link_break(struct link *link)
{
	if (link->pair) {
		/* The receives that are on offer fail, which wakes a sleeper. */
		(void)verbs.ibv_modify_qp(
			link->pair, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE);
		(void)verbs.rdma_disconnect(link->id);
	}
	link->broken = true;
}

void link_free(struct link *link)
{
	if (!link || fork_hook_is_inherited(&link->fork_hook))
		return;
	link_break(link);
	if (link->pair)
		verbs.ibv_destroy_qp(link->pair);
	if (link->exposed_region)
		verbs.ibv_dereg_mr(link->exposed_region);
	if (link->buffers_region)
		verbs.ibv_dereg_mr(link->buffers_region);
	if (link->buffers)
		munmap(link->buffers, LINK_BUFFER_BYTES);
	if (link->queue)
		verbs.ibv_destroy_cq(link->queue);
	if (link->domain)
		verbs.ibv_dealloc_pd(link->domain);
	/* A child must not close the descriptors' numbers once they are another's. */
	forks_pause();
	if (link->wakeups)
		verbs.ibv_destroy_comp_channel(link->wakeups);
	if (link->device)
		verbs.ibv_close_device(link->device);
	if (link->id)
		verbs.rdma_destroy_id(link->id);
	if (link->events)
		verbs.rdma_destroy_event_channel(link->events);
	link->wakeups = NULL;
	link->device = NULL;
	link->events = NULL;
	forks_resume();
	fork_hook_remove(&link->fork_hook);
	free(link);
}
