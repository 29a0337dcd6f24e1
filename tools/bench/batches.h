/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Part of a plan as the vectors of batched calls. They are laid out before the clock starts, and
 * a subject without batches walks the same vectors, so the two sides do the same work for them.
 */
#ifndef BENCH_BATCHES_H
#define BENCH_BATCHES_H

#include "subject.h"
#include "workload.h"

struct batches {
	struct subject subject;
	struct pmraid_iov *writes; /* either these, or the reads */
	struct pmraid_read_iov *reads;
	unsigned char *buffer; /* where the reads of a call land, one after another */
	size_t call_requests;  /* the last call may have fewer */
	size_t request_extents;
	unsigned flags;
};

/* Lays out @count of the plan's requests, from the @first on. */
void batches_init_writes(struct batches *batches, const struct subject *subject,
			 const struct plan *plan, size_t first, size_t count);
void batches_init_reads(struct batches *batches, const struct subject *subject,
			const struct plan *plan, size_t first, size_t count);
void batches_free(struct batches *batches);

/* One call, for @count of the requests that were laid out. Return: 0, or -1 after printing why. */
int batches_call(const struct batches *batches, size_t at, size_t count);

/* How many requests the call that starts at @at takes, out of @total. */
static inline size_t batches_next(const struct batches *batches, size_t at, size_t total)
{
	return total - at < batches->call_requests ? total - at : batches->call_requests;
}

#endif
