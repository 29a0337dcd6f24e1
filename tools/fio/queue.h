/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One job's requests, gathered into batches for the library. They take effect as if they were done
 * one by one in the order of their arrival, and are handed back in that order.
 */
#ifndef FIO_PMRAID_QUEUE_H
#define FIO_PMRAID_QUEUE_H

#include <libpmraid.h>

#include <fio.h>

struct queue {
	struct thread_data *td;
	struct pmraid *vol;
	unsigned write_flags;
	/* The reads, writes and trims so far, and the library calls that they took. */
	uint64_t requests, calls;
	/*
	 * Positions in the ring, in rising order: fio is collecting the requests from `handed` on,
	 * those from `finished` on wait for it, and those from `waiting` to `end` are not done yet.
	 */
	uint64_t handed, finished, waiting, end;
	unsigned mask;
	struct io_u *ring[];
};

/* For a job's iodepth, and for free(). Return: NULL without memory. */
struct queue *queue_new(struct thread_data *td, unsigned write_flags);

/* Takes a read, write or trim. If it depends on a request that is waiting, submits first. */
void queue_add(struct queue *queue, struct io_u *io);

/* Does the waiting requests, and gives each its own error. */
void queue_submit(struct queue *queue);

/* Does a request of any kind at once, after those that are waiting. It is not handed back. */
void queue_bypass(struct queue *queue, struct io_u *io);

/* Hands back up to `most` finished requests, for queue_handed(). Return: how many. */
unsigned queue_hand_back(struct queue *queue, unsigned most);
struct io_u *queue_handed(const struct queue *queue, unsigned index);

#endif
