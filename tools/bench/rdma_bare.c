/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The least that makes a remote write durable, with a connection for each thread. It keeps a local
 * copy only if asked. It has no key, so its responder listens only until the connections are made.
 */
#include <errno.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "rdma.h"

#define PORT "7482"
#define POLLS_A_YIELD 32
/*
 * As long as a target stays awake. A responder that never slept would slow the other side's turns.
 */
#define AWAKE_SECONDS 0.002

struct message {
	uint64_t offset;
	unsigned char data[RDMA_BLOCK_BYTES];
};

struct buffers {
	struct message messages[RDMA_BATCH]; /* those of a batch go in one send */
	uint64_t answer;
};

/* The responder's device, for the appliance method. */
struct window {
	uint64_t address, key;
};

struct connection {
	struct rdma_cm_id *id;
	struct buffers *buffers;
	struct ibv_mr *region;
	struct window window;
	atomic_bool taken;
};

struct bare {
	const struct rdma_setup *setup;
	pid_t responder;
	struct mapping far; /* the local copy is in it too, after the working set */
	bool keeps_a_copy;
	struct connection connections[RDMA_THREADS];
};

static int failed(const char *action)
{
	complain("bare verbs cannot %s: %s; see rdma link", action, strerror(errno));
	return -1;
}

/* Between two polls. There may be more threads than CPUs, so now and then it yields. */
static void relax(void)
{
	static _Thread_local unsigned polls;

#if defined(__x86_64__)
	__builtin_ia32_pause();
#endif
	if (++polls % POLLS_A_YIELD == 0)
		sched_yield();
}

static int complete(struct ibv_cq *queue)
{
	struct ibv_wc done;
	int found;

	while (!(found = ibv_poll_cq(queue, 1, &done)))
		relax();
	if (found > 0 && done.status == IBV_WC_SUCCESS)
		return 0;
	errno = EIO;
	return failed("complete a request");
}

static int make_endpoint(struct rdma_cm_id **id, const char *address, int flags)
{
	struct ibv_qp_init_attr attributes = { .cap = { .max_send_wr = RDMA_BATCH + 4,
							.max_recv_wr = 2,
							.max_send_sge = 1,
							.max_recv_sge = 1 } };
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *list;
	int err;

	if (rdma_getaddrinfo(address, PORT, &hints, &list))
		return failed("look up the address");
	err = rdma_create_ep(id, list, NULL, &attributes) ? failed("use the address") : 0;
	rdma_freeaddrinfo(list);
	return err;
}

static int equip(struct connection *connection)
{
	connection->buffers = (struct buffers *)buffer_new(sizeof(struct buffers));
	connection->region =
		rdma_reg_msgs(connection->id, connection->buffers, sizeof(struct buffers));
	return connection->region ? 0 : failed("register its buffers");
}

static int offer(const struct connection *connection, void *buf, size_t len)
{
	return rdma_post_recv(connection->id, NULL, buf, len, connection->region)
		       ? failed("receive")
		       : 0;
}

static int accept_one(struct rdma_cm_id *listener, struct connection *connection,
		      const struct mapping *far)
{
	struct rdma_conn_param terms = { .private_data = &connection->window,
					 .private_data_len = sizeof(connection->window),
					 .responder_resources = 1,
					 .initiator_depth = 1 };
	struct ibv_mr *exposed;

	if (rdma_get_request(listener, &connection->id))
		return failed("take a call");
	exposed = ibv_reg_mr(connection->id->pd, far->base, RDMA_WORKING_SET_BYTES,
			     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
				     IBV_ACCESS_REMOTE_READ);
	if (!exposed)
		return failed("register the device");
	connection->window = (struct window){ (uintptr_t)far->base, exposed->rkey };
	if (equip(connection) ||
	    offer(connection, connection->buffers->messages, sizeof(connection->buffers->messages)))
		return -1;
	return rdma_accept(connection->id, &terms) ? failed("accept a call") : 0;
}

/* Stores, fences and acknowledges. Return: whether there was a message. */
static bool answer(const struct connection *connection, const struct mapping *far)
{
	struct buffers *buffers = connection->buffers;
	struct ibv_wc done[2];

	if (ibv_poll_cq(connection->id->recv_cq, 1, done) != 1)
		return false;
	if (done->status != IBV_WC_SUCCESS)
		_exit(1);
	for (size_t i = 0, count = done->byte_len / sizeof(struct message); i < count; i++) {
		const struct message *message = &buffers->messages[i];

		if (message->offset > RDMA_WORKING_SET_BYTES - RDMA_BLOCK_BYTES)
			_exit(1);
		far->copy(far->base + message->offset, message->data, RDMA_BLOCK_BYTES,
			  PMEM2_F_MEM_NONTEMPORAL | PMEM2_F_MEM_NODRAIN);
	}
	far->drain();
	if (offer(connection, buffers->messages, sizeof(buffers->messages)) ||
	    rdma_post_send(connection->id, NULL, &buffers->answer, sizeof(buffers->answer),
			   connection->region, IBV_SEND_SIGNALED))
		_exit(1);
	(void)ibv_poll_cq(connection->id->send_cq, 2, done);
	return true;
}

static bool answer_all(const struct connection *connections, const struct mapping *far)
{
	bool busy = false;

	for (unsigned i = 0; i < RDMA_THREADS; i++)
		busy |= answer(&connections[i], far);
	return busy;
}

static void sleep_until_message(const struct connection *connections, const struct mapping *far)
{
	struct pollfd fds[RDMA_THREADS];
	struct ibv_cq *queue;
	void *context;

	for (unsigned i = 0; i < RDMA_THREADS; i++) {
		(void)ibv_req_notify_cq(connections[i].id->recv_cq, 0);
		fds[i] = (struct pollfd){ connections[i].id->recv_cq_channel->fd, POLLIN, 0 };
	}
	if (answer_all(connections, far) || poll(fds, RDMA_THREADS, -1) <= 0)
		return;
	for (unsigned i = 0; i < RDMA_THREADS; i++)
		if (fds[i].revents &&
		    !ibv_get_cq_event(connections[i].id->recv_cq_channel, &queue, &context))
			ibv_ack_cq_events(queue, 1);
}

static void respond(const void *arg, int ready_fd)
{
	static struct connection connections[RDMA_THREADS];
	const struct rdma_setup *setup = arg;
	struct rdma_cm_id *listener;
	struct mapping far;

	if (rdma_map_device(&far, setup->bare) ||
	    make_endpoint(&listener, setup->address, RAI_PASSIVE) ||
	    (rdma_listen(listener, RDMA_THREADS) && failed("listen")) ||
	    write(ready_fd, "", 1) != 1)
		return;
	for (unsigned i = 0; i < RDMA_THREADS; i++)
		if (accept_one(listener, &connections[i], &far))
			return;
	rdma_destroy_ep(listener);
	for (double busy = now_seconds();;) {
		if (answer_all(connections, &far)) {
			busy = now_seconds();
		} else if (now_seconds() - busy < AWAKE_SECONDS) {
			relax();
		} else {
			sleep_until_message(connections, &far);
			busy = now_seconds();
		}
	}
}

static int post_send(const struct connection *connection, size_t count)
{
	struct buffers *buffers = connection->buffers;

	if (offer(connection, &buffers->answer, sizeof(buffers->answer)))
		return -1;
	if (rdma_post_send(connection->id, NULL, buffers->messages, count * sizeof(struct message),
			   connection->region, IBV_SEND_SIGNALED))
		return failed("send");
	return 0;
}

static int post_writes(const struct connection *connection, size_t count)
{
	const struct window window = connection->window;
	const uint32_t local_key = connection->region->lkey;
	struct buffers *buffers = connection->buffers;
	struct ibv_send_wr works[RDMA_BATCH + 1], *bad;
	struct ibv_sge pieces[RDMA_BATCH + 1];

	for (size_t i = 0; i < count; i++) {
		const struct message *message = &buffers->messages[i];

		pieces[i] =
			(struct ibv_sge){ (uintptr_t)message->data, RDMA_BLOCK_BYTES, local_key };
		works[i] = (struct ibv_send_wr){ .next = &works[i + 1],
						 .sg_list = &pieces[i],
						 .num_sge = 1,
						 .opcode = IBV_WR_RDMA_WRITE,
						 .wr.rdma = { window.address + message->offset,
							      (uint32_t)window.key } };
	}
	pieces[count] =
		(struct ibv_sge){ (uintptr_t)&buffers->answer, sizeof(buffers->answer), local_key };
	works[count] = (struct ibv_send_wr){ .sg_list = &pieces[count],
					     .num_sge = 1,
					     .opcode = IBV_WR_RDMA_READ,
					     .send_flags = IBV_SEND_SIGNALED,
					     .wr.rdma = { window.address, (uint32_t)window.key } };
	errno = ibv_post_send(connection->id->qp, works, &bad);
	return errno ? failed("write") : 0;
}

static void copy_locally(const struct mapping *far, const struct pmraid_iov *iov, size_t count)
{
	for (size_t i = 0; i < count; i++)
		far->copy(far->base + RDMA_WORKING_SET_BYTES + iov[i].offset, iov[i].buf,
			  RDMA_BLOCK_BYTES, PMEM2_F_MEM_NONTEMPORAL | PMEM2_F_MEM_NODRAIN);
	far->drain();
}

/* At most RDMA_BATCH extents, each of one block. */
static int bare_writev(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	struct bare *bare = state;
	struct connection *connection = bare->connections;
	int err;

	(void)flags;
	while (atomic_exchange(&connection->taken, true))
		connection =
			bare->connections + (connection - bare->connections + 1) % RDMA_THREADS;
	for (size_t i = 0; i < count; i++) {
		connection->buffers->messages[i].offset = iov[i].offset;
		memcpy(connection->buffers->messages[i].data, iov[i].buf, RDMA_BLOCK_BYTES);
	}
	err = bare->setup->appliance ? post_writes(connection, count)
				     : post_send(connection, count);
	if (bare->keeps_a_copy)
		copy_locally(&bare->far, iov, count);
	if (!err && !bare->setup->appliance)
		err = complete(connection->id->recv_cq);
	if (!err)
		err = complete(connection->id->send_cq);
	atomic_store(&connection->taken, false);
	return err;
}

static int bare_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	int err = 0;

	for (size_t done = 0; done < len && !err; done += RDMA_BLOCK_BYTES)
		err = bare_writev(state,
				  &(struct pmraid_iov){ offset + done, (const char *)buf + done,
							RDMA_BLOCK_BYTES },
				  1, flags);
	return err;
}

static int bare_read(void *state, void *buf, size_t len, uint64_t offset)
{
	memcpy(buf, ((struct bare *)state)->far.base + offset, len);
	return 0;
}

static int bare_close(void *state)
{
	struct bare *bare = state;
	int err = mapping_end(&bare->far);

	rdma_stop_server(bare->responder);
	for (struct connection *c = bare->connections; c < bare->connections + RDMA_THREADS; c++) {
		if (c->region)
			rdma_dereg_mr(c->region);
		if (c->id)
			rdma_destroy_ep(c->id);
		free(c->buffers);
	}
	free(bare);
	return err;
}

static int connect_one(struct connection *connection, const char *address)
{
	struct rdma_conn_param terms = { .responder_resources = 1,
					 .initiator_depth = 1,
					 .retry_count = 6 };

	if (make_endpoint(&connection->id, address, 0) || equip(connection))
		return -1;
	if (rdma_connect(connection->id, &terms))
		return failed("connect");
	memcpy(&connection->window, connection->id->event->param.conn.private_data,
	       sizeof(connection->window));
	return 0;
}

void rdma_bare_keep_a_copy(const struct subject *subject, bool keeps)
{
	((struct bare *)subject->state)->keeps_a_copy = keeps;
}

int rdma_open_bare(struct subject *subject, const struct rdma_setup *setup)
{
	static const struct subject_ops ops = { .name = "bare verbs",
						.read = bare_read,
						.write = bare_write,
						.writev = bare_writev,
						.close = bare_close };
	struct bare *bare = must_have(calloc(1, sizeof(*bare)));
	int err;

	*subject = (struct subject){ &ops, bare };
	bare->setup = setup;
	err = rdma_start_server(&bare->responder, respond, setup) ||
	      rdma_map_device(&bare->far, setup->bare);
	for (unsigned i = 0; i < RDMA_THREADS && !err; i++)
		err = connect_one(&bare->connections[i], setup->address);
	return err ? -1 : 0;
}
