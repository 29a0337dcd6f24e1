/* SPDX-License-Identifier: BSD-3-Clause */
/* One of the device's queues: a thread that takes the requests of its CPUs from an io_uring. */
#ifndef PMRAID_UBLK_QUEUE_H
#define PMRAID_UBLK_QUEUE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "batch.h"
#include "device.h"

struct queue {
	const struct device *device;
	const struct target *target;
	uint16_t number;
	int ended_fd; /* an eventfd, which the thread counts up as it ends */

	/*
	 * If not 0, the errno that broke the queue. Its requests then wait until the process ends.
	 */
	atomic_int error;

	struct cpus cpus;
	pthread_t thread;
	sem_t started;
	struct io_uring ring;
	const struct ublksrv_io_desc *descriptors; /* one for each tag, which the kernel fills */
	char *buffers;				   /* likewise */
};

/*
 * Takes the first four fields, and the CPUs. Returns 0 once the kernel knows that the queue is
 * ready, or an errno with no thread left.
 */
int queue_start(struct queue *queue);

/* After control_stop(). */
void queue_join(struct queue *queue);

#endif
