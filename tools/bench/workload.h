/* SPDX-License-Identifier: BSD-3-Clause */
/* What is asked of a subject: the cases, and the random requests that make up one round. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/size.h"
#include "layout.h"

/* A working set is a multiple of this, which is also the largest request. */
#define WORKING_SET_UNIT_BYTES MIB

enum operation {
	OPERATION_READ,
	OPERATION_WRITE,
	OPERATION_MIXED,	 /* half reads, half writes */
	OPERATION_DEGRADED_READ, /* only of chunks or pages with data on LOST_SLOT */
	OPERATION_REBUILD,
	OPERATION_SCRUB,
	OPERATION_RESYNC /* of a mirror, after a map through which the access has stored */
};

/* How the requests reach a subject. All but the first go through a map. */
enum access {
	ACCESS_CALLS,
	ACCESS_LOADS,
	ACCESS_COPY,	     /* a call that copies and persists */
	ACCESS_COPY_NODRAIN, /* the same, but libpmemobj is told to drain only after both copies */
	ACCESS_STORES,	     /* memcpy() and a persist; in a batch, a flush each and one drain */
	ACCESS_UNPERSISTED   /* memcpy() alone */
};

#define MAX_THREADS 256

struct workload {
	enum operation operation;
	size_t request_bytes;
	bool sequential;
	unsigned flags;	  /* PMRAID_WRITE_* */
	unsigned batch;	  /* unless 0, so many requests go to a call; not with OPERATION_MIXED */
	unsigned records; /* unless 0, a write is a batch of so many adjacent extents */
	size_t round_requests; /* unless 0, the most in a round */
	enum access access;
	uint64_t most_span_bytes;  /* unless 0, the requests keep to so much of the working set */
	uint64_t least_span_bytes; /* with a smaller working set, the case is skipped */
};

const char *access_name(enum access access);
const char *flags_name(unsigned flags);
const char *operation_name(enum operation operation);

struct request {
	uint64_t offset;
	const unsigned char *data; /* what a write stores; NULL for a read */
};

/*
 * One round: blocks from all over the working set. No block comes twice, so a round
 * finds little in the cache, and its requests say exactly what a subject should then hold.
 */
struct plan {
	struct workload workload;
	struct request *requests;
	size_t count;
	unsigned char *pool; /* random bytes, which the requests point into */
	uint64_t blocks, next_block;
	uint64_t random_state;
};

/* Memory with its pages in place, to be freed with free(). */
unsigned char *buffer_new(size_t bytes);

/* Call plan_shuffle() before each round. */
void plan_init(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes,
	       uint64_t seed);
/* plan_init() with a seed that is new, so that no plan can pass its check on another's data. */
void plan_start(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes);
/* The same bytes as a request's @data, elsewhere in memory. Only for a workload with records. */
const unsigned char *plan_twin(const struct plan *plan, const unsigned char *data);
/* Draws a new order and new data. */
void plan_shuffle(struct plan *plan);
/* Drops the requests that have no data on LOST_SLOT, until the next shuffle. */
void plan_keep_lost(struct plan *plan, const struct layout *layout);
void plan_free(struct plan *plan);

#endif
