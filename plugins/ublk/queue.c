/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue.h"

#include <errno.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define BUFFERS_BYTES ((size_t)QUEUE_DEPTH * MOST_REQUEST_BYTES)
#define DEVICE_FILE 0 /* its index among the ring's registered files */

static size_t descriptors_bytes(size_t depth)
{
	return roundup(depth * sizeof(struct ublksrv_io_desc), (size_t)getpagesize());
}

static char *buffer_of(const struct queue *queue, uint16_t tag)
{
	return queue->buffers + (size_t)tag * MOST_REQUEST_BYTES;
}

/* The thread keeps within the CPUs that the process was given, even if none is the queue's. */
static void pin(struct queue *queue)
{
	cpu_set_t *wanted = queue->cpus.sets;
	struct cpus allowed;
	char name[16];

	snprintf(name, sizeof(name), "queue %u", queue->number);
	(void)pthread_setname_np(pthread_self(), name);
	if (sched_getaffinity(0, sizeof(allowed), allowed.sets))
		return;
	CPU_AND_S(sizeof(allowed), wanted, wanted, allowed.sets);
	(void)sched_setaffinity(0, sizeof(allowed), wanted);
}

/* Asks for a tag's next request, and with COMMIT gives the result of its last. */
static void fetch(struct queue *queue, unsigned command, uint16_t tag, int result)
{
	/* The ring has an entry for each tag, so there is always one. */
	struct io_uring_sqe *sqe = io_uring_get_sqe(&queue->ring);
	const struct ublksrv_io_cmd io = { .q_id = queue->number,
					   .tag = tag,
					   .result = result,
					   .addr = (uintptr_t)buffer_of(queue, tag) };

	control_prepare(sqe, DEVICE_FILE, control_queue_opcode(&queue->device->control, command),
			&io, sizeof(io));
	sqe->flags = IOSQE_FIXED_FILE;
	sqe->user_data = tag;
}

static int fetch_first(struct queue *queue)
{
	struct io_uring_cqe *cqe;
	int result = io_uring_register_files(&queue->ring, &queue->device->fd, 1);

	if (result)
		return -result;
	for (uint16_t tag = 0; tag < QUEUE_DEPTH; tag++)
		fetch(queue, UBLK_IO_FETCH_REQ, tag, 0);
	result = io_uring_submit(&queue->ring);
	if (result != QUEUE_DEPTH)
		return result < 0 ? -result : ENOMEM;
	/* There is no block device yet, so any answer is a refusal. */
	if (!io_uring_peek_cqe(&queue->ring, &cqe))
		return cqe->res < 0 ? -cqe->res : EPROTO;
	return 0;
}

static struct request request_of(const struct queue *queue, uint16_t tag)
{
	const struct ublksrv_io_desc *descriptor = &queue->descriptors[tag];

	return (struct request){ .op = ublksrv_get_op(descriptor),
				 .offset = descriptor->start_sector * SECTOR_BYTES,
				 .len = (uint64_t)descriptor->nr_sectors * SECTOR_BYTES,
				 .buf = buffer_of(queue, tag) };
}

/* One system call gives a batch's results and waits for the next, until every tag is taken away. */
static int serve(struct queue *queue)
{
	for (unsigned live = QUEUE_DEPTH; live;) {
		struct io_uring_cqe *cqes[QUEUE_DEPTH];
		struct request requests[QUEUE_DEPTH];
		uint16_t tags[QUEUE_DEPTH];
		unsigned found, count = 0;
		int err = io_uring_submit_and_wait(&queue->ring, 1);

		if (err < 0 && err != -EINTR && err != -EAGAIN)
			return -err;
		found = io_uring_peek_batch_cqe(&queue->ring, cqes, QUEUE_DEPTH);
		for (unsigned i = 0; i < found; i++) {
			if (cqes[i]->res == UBLK_IO_RES_ABORT) {
				live--;
			} else if (cqes[i]->res == UBLK_IO_RES_OK) {
				tags[count] = (uint16_t)cqes[i]->user_data;
				requests[count] = request_of(queue, tags[count]);
				count++;
			} else {
				return cqes[i]->res < 0 ? -cqes[i]->res : EPROTO;
			}
		}
		io_uring_cq_advance(&queue->ring, found);
		batch_serve(queue->target, requests, count);
		for (unsigned i = 0; i < count; i++)
			fetch(queue, UBLK_IO_COMMIT_AND_FETCH_REQ, tags[i], requests[i].result);
	}
	return 0;
}

/* The kernel takes a queue's commands only from the thread that sent the first. */
static void *run(void *arg)
{
	struct queue *queue = arg;
	bool has_ring;
	int error;

	pin(queue);
	error = -io_uring_queue_init(QUEUE_DEPTH, &queue->ring,
				     IORING_SETUP_SQE128 | IORING_SETUP_COOP_TASKRUN);
	has_ring = !error;
	if (has_ring)
		error = fetch_first(queue);
	queue->error = error;
	(void)sem_post(&queue->started);
	if (!error)
		queue->error = serve(queue);
	if (has_ring) {
		/* A ring that is closed lets go of its files only later. */
		if (!queue->error)
			(void)io_uring_unregister_files(&queue->ring);
		io_uring_queue_exit(&queue->ring);
	}
	(void)eventfd_write(queue->ended_fd, 1);
	return NULL;
}

static int map(struct queue *queue)
{
	size_t offset =
		UBLKSRV_CMD_BUF_OFFSET + queue->number * descriptors_bytes(UBLK_MAX_QUEUE_DEPTH);

	queue->buffers = mmap(NULL, BUFFERS_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (queue->buffers == MAP_FAILED)
		return errno;
	/* Short requests use only the start of each buffer, and the rest need take no memory. */
	(void)madvise(queue->buffers, BUFFERS_BYTES, MADV_NOHUGEPAGE);
	queue->descriptors = mmap(NULL, descriptors_bytes(QUEUE_DEPTH), PROT_READ, MAP_SHARED,
				  queue->device->fd, (off_t)offset);
	return queue->descriptors == MAP_FAILED ? errno : 0;
}

static void release(struct queue *queue)
{
	if (queue->descriptors != MAP_FAILED)
		(void)munmap((void *)queue->descriptors, descriptors_bytes(QUEUE_DEPTH));
	if (queue->buffers != MAP_FAILED)
		(void)munmap(queue->buffers, BUFFERS_BYTES);
	(void)sem_destroy(&queue->started);
}

int queue_start(struct queue *queue)
{
	int error;

	queue->descriptors = MAP_FAILED;
	(void)sem_init(&queue->started, 0, 0);
	error = map(queue);
	if (!error)
		error = pthread_create(&queue->thread, NULL, run, queue);
	if (error) {
		release(queue);
		return error;
	}
	(void)TEMP_FAILURE_RETRY(sem_wait(&queue->started));
	error = queue->error;
	if (error)
		queue_join(queue);
	return error;
}

void queue_join(struct queue *queue)
{
	(void)pthread_join(queue->thread, NULL);
	release(queue);
}
