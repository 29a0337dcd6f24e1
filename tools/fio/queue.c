/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue.h"

#include <stdlib.h>

/* Each request is compared with all the others in its batch, so a deeper queue is cut up. */
#define BATCH_REQUESTS 128

struct queue *queue_new(struct thread_data *td, unsigned write_flags)
{
	struct queue *queue;
	size_t places = 1;

	while (places < td->o.iodepth)
		places *= 2;
	queue = calloc(1, sizeof(*queue) + places * sizeof(struct io_u *));
	if (!queue)
		return NULL;
	queue->td = td;
	queue->write_flags = write_flags;
	queue->mask = (unsigned)(places - 1);
	return queue;
}

static struct io_u *request_at(const struct queue *queue, uint64_t position)
{
	return queue->ring[position & queue->mask];
}

static void run_alone(struct queue *queue, struct io_u *io)
{
	int err;

	if (io->ddir == DDIR_READ)
		err = pmraid_read(queue->vol, io->xfer_buf, io->xfer_buflen, io->offset);
	else if (io->ddir == DDIR_WRITE)
		err = pmraid_write(queue->vol, io->xfer_buf, io->xfer_buflen, io->offset,
				   queue->write_flags);
	else
		err = pmraid_zero(queue->vol, io->xfer_buflen, io->offset, queue->write_flags);
	queue->calls++;
	if (err)
		log_err("pmraid: %s: %s\n", queue->td->o.name, pmraid_errormsg());
	io->error = (unsigned)-err;
}

static int read_together(struct queue *queue, struct io_u *const *ios, size_t count)
{
	struct pmraid_read_iov iov[BATCH_REQUESTS];

	for (size_t i = 0; i < count; i++)
		iov[i] = (struct pmraid_read_iov){ ios[i]->offset, ios[i]->xfer_buf,
						   ios[i]->xfer_buflen };
	queue->calls++;
	return pmraid_readv(queue->vol, iov, count);
}

static int write_together(struct queue *queue, struct io_u *const *ios, size_t count)
{
	struct pmraid_iov iov[BATCH_REQUESTS];

	for (size_t i = 0; i < count; i++)
		iov[i] = (struct pmraid_iov){ ios[i]->offset, ios[i]->xfer_buf,
					      ios[i]->xfer_buflen };
	queue->calls++;
	return pmraid_writev(queue->vol, iov, count, queue->write_flags);
}

/*
 * Does the waiting requests of one direction. A batch that fails does not say which extent is to
 * blame, so its requests are then repeated one by one. The library has no batch of trims.
 */
static void run_direction(struct queue *queue, enum fio_ddir direction)
{
	struct io_u *ios[BATCH_REQUESTS];
	size_t count = 0;

	for (uint64_t at = queue->waiting; at < queue->end; at++)
		if (request_at(queue, at)->ddir == direction)
			ios[count++] = request_at(queue, at);
	if (count > 1 && direction == DDIR_READ && !read_together(queue, ios, count))
		return;
	if (count > 1 && direction == DDIR_WRITE && !write_together(queue, ios, count))
		return;
	for (size_t i = 0; i < count; i++)
		run_alone(queue, ios[i]);
}

/* Completion latency counts from here, and so does the wait for the next request of a replay. */
static void stamp(struct thread_data *td, struct io_u *io)
{
	if (!fio_fill_issue_time(td))
		return;
	fio_gettime(&io->issue_time, NULL);
	td->last_issue = io->issue_time;
}

static void account_submission(struct queue *queue)
{
	struct thread_data *td = queue->td;
	struct io_u *first = request_at(queue, queue->waiting);

	io_u_mark_submit(td, (unsigned)(queue->end - queue->waiting));
	if (!fio_fill_issue_time(td))
		return;
	stamp(td, first);
	for (uint64_t at = queue->waiting; at < queue->end; at++) {
		request_at(queue, at)->issue_time = first->issue_time;
		io_u_queued(td, request_at(queue, at));
	}
}

void queue_submit(struct queue *queue)
{
	if (queue->waiting == queue->end)
		return;
	account_submission(queue);
	run_direction(queue, DDIR_READ);
	run_direction(queue, DDIR_WRITE);
	run_direction(queue, DDIR_TRIM);
	queue->waiting = queue->end;
}

/* Whether the outcome depends on which of two requests goes first. */
static bool conflict(const struct io_u *a, const struct io_u *b)
{
	return (a->ddir != DDIR_READ || b->ddir != DDIR_READ) &&
	       a->offset < b->offset + b->xfer_buflen && b->offset < a->offset + a->xfer_buflen;
}

static bool may_join(const struct queue *queue, const struct io_u *io)
{
	for (uint64_t at = queue->waiting; at < queue->end; at++)
		if (conflict(request_at(queue, at), io))
			return false;
	return queue->end - queue->waiting < BATCH_REQUESTS;
}

void queue_add(struct queue *queue, struct io_u *io)
{
	if (!may_join(queue, io))
		queue_submit(queue);
	queue->ring[queue->end++ & queue->mask] = io;
	queue->requests++;
}

void queue_bypass(struct queue *queue, struct io_u *io)
{
	stamp(queue->td, io);
	queue_submit(queue);
	io_u_mark_submit(queue->td, 1);
	io_u_mark_complete(queue->td, 1);
	/* A sync has no more to do: a write is durable when it returns. */
	if (!ddir_rw(io->ddir))
		return;
	queue->requests++;
	run_alone(queue, io);
}

unsigned queue_hand_back(struct queue *queue, unsigned most)
{
	uint64_t ready = queue->waiting - queue->finished;
	unsigned count = ready < most ? (unsigned)ready : most;

	queue->handed = queue->finished;
	queue->finished += count;
	return count;
}

struct io_u *queue_handed(const struct queue *queue, unsigned index)
{
	return request_at(queue, queue->handed + index);
}
