/* SPDX-License-Identifier: BSD-3-Clause */
/* A link's work requests and their completions. */
#include <errno.h>

#include "fabric/verbs.h"

#define WORD_BYTES 8

enum work {
	WORK_QUIET, /* it completes only if it fails */
	WORK_SEND,
	WORK_RECEIVE,
	WORK_PROBE
};

static struct ibv_sge piece_of(const struct link *link, const char *bytes, size_t len)
{
	return (struct ibv_sge){ (uintptr_t)bytes, (uint32_t)len, link->buffers_region->lkey };
}

bool link_offer(struct link *link, char *inbox)
{
	struct ibv_sge piece = piece_of(link, inbox, MESSAGE_BYTES);
	struct ibv_recv_wr work = { .wr_id = WORK_RECEIVE, .sg_list = &piece, .num_sge = 1 };
	struct ibv_recv_wr *bad;

	link->broken = link->broken || ibv_post_recv(link->pair, &work, &bad);
	return !link->broken;
}

static bool post(struct link *link, struct ibv_send_wr *first)
{
	struct ibv_send_wr *bad;

	link->broken = link->broken || ibv_post_send(link->pair, first, &bad);
	return !link->broken;
}

bool link_send(struct link *link, const char *outbox, size_t len)
{
	struct ibv_sge piece = piece_of(link, outbox, len);

	return post(link, &(struct ibv_send_wr){ .wr_id = WORK_SEND,
						 .sg_list = &piece,
						 .num_sge = 1,
						 .opcode = IBV_WR_SEND,
						 .send_flags = IBV_SEND_SIGNALED });
}

struct chain {
	unsigned count;
	struct ibv_sge pieces[2 * MOST_OPS + 1];
	struct ibv_send_wr works[2 * MOST_OPS + 1];
};

static struct ibv_send_wr *add_write(struct chain *chain, struct ibv_sge piece,
				     struct window window, uint64_t offset)
{
	struct ibv_send_wr *work = &chain->works[chain->count];

	chain->pieces[chain->count] = piece;
	*work = (struct ibv_send_wr){ .wr_id = WORK_QUIET,
				      .next = work + 1,
				      .sg_list = &chain->pieces[chain->count++],
				      .num_sge = 1,
				      .opcode = IBV_WR_RDMA_WRITE,
				      .wr.rdma = { window.address + offset, window.key } };
	return work;
}

bool link_put(struct link *link, char *outbox, const struct wire_request *request,
	      struct window window)
{
	struct ibv_send_wr *read;
	struct chain chain;
	uint64_t end = 0;

	chain.count = 0;
	for (unsigned i = 0; i < request->count; i++) {
		const struct wire_op *op = &request->ops[i];
		/* Packets are cut at multiples of the MTU from the start of their write. */
		size_t lead = min64(-op->offset % WORD_BYTES, op->len);

		if (lead)
			add_write(&chain, piece_of(link, op->data, lead), window, op->offset);
		if (lead < op->len)
			add_write(&chain, piece_of(link, op->data + lead, op->len - lead), window,
				  op->offset + lead);
		end = op->offset + op->len;
	}
	/* A put has no use for the request's header, so the word is read into that. */
	read = add_write(&chain, piece_of(link, outbox, WORD_BYTES), window,
			 round_down(end - 1, WORD_BYTES));
	read->wr_id = WORK_SEND;
	read->next = NULL;
	read->opcode = IBV_WR_RDMA_READ;
	read->send_flags = IBV_SEND_SIGNALED;
	return post(link, chain.works);
}

/* A write of no bytes needs no key, and no buffer at the other end. */
bool link_probe(struct link *link)
{
	return post(link, &(struct ibv_send_wr){ .wr_id = WORK_PROBE,
						 .opcode = IBV_WR_RDMA_WRITE,
						 .send_flags = IBV_SEND_SIGNALED });
}

static void count(struct link *link, const struct ibv_wc *done, struct completions *completions)
{
	/* A write with immediate data would use up an inbox, and put nothing in it. */
	if (done->status != IBV_WC_SUCCESS || done->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
		link->broken = true;
	else if (done->wr_id == WORK_SEND)
		completions->sent++;
	else if (done->wr_id == WORK_PROBE)
		completions->probes++;
	else if (done->wr_id == WORK_RECEIVE)
		completions->lengths[completions->received++ % RING] = done->byte_len;
}

bool link_poll(struct link *link, struct completions *completions)
{
	bool changed = false;
	struct ibv_wc done[16];
	int found;

	if (completions->broken)
		return false;
	do {
		found = ibv_poll_cq(link->queue, COUNT_OF(done), done);
		for (int i = 0; i < found; i++)
			count(link, &done[i], completions);
		changed |= found > 0;
	} while (found == COUNT_OF(done));
	completions->broken = link->broken || found < 0;
	return changed || completions->broken;
}

void link_arm(struct link *link)
{
	link->broken = link->broken || ibv_req_notify_cq(link->queue, 0);
}

void link_fds(const struct link *link, struct pollfd fds[LINK_FDS])
{
	fds[0] = (struct pollfd){ .fd = link->wakeups->fd, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = link->events->fd, .events = POLLIN };
}

void link_wake(struct link *link)
{
	struct rdma_cm_event *event;
	struct ibv_cq *queue;
	void *context;

	while (!verbs.ibv_get_cq_event(link->wakeups, &queue, &context))
		verbs.ibv_ack_cq_events(queue, 1);
	while (!verbs.rdma_get_cm_event(link->events, &event)) {
		link->broken |= event->event != RDMA_CM_EVENT_ESTABLISHED;
		verbs.rdma_ack_cm_event(event);
	}
	/* A channel that cannot be read, as after setuid(), would poll readable for ever. */
	link->broken |= errno != EAGAIN && errno != EINTR;
}
