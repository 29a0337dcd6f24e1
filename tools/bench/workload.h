/* SPDX-License-Identifier: BSD-3-Clause */
/* What is asked of a subject: the cases, and the random requests that make up one round. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

#include "cli/size.h"

/* A working set is a multiple of this, and so of every request size. */
#define WORKING_SET_UNIT_BYTES MIB

enum operation {
	OPERATION_READ,
	OPERATION_WRITE
};

struct workload {
	enum operation operation;
	size_t request_bytes;
};

#define WORKLOAD_COUNT 4
extern const struct workload workloads[WORKLOAD_COUNT];

const char *operation_name(enum operation operation);

struct request {
	uint64_t offset;
	const unsigned char *data; /* what a write stores */
};

/*
 * One round: every block of the working set once, in random order. No block comes twice, so a
 * round finds little in the cache, and its requests say exactly what a subject should then hold.
 */
struct plan {
	struct workload workload;
	struct request *requests;
	size_t count;
	unsigned char *pool;   /* random bytes, which the requests point into */
	unsigned char *buffer; /* where a read lands */
	uint64_t random_state;
};

/* Return: 0, or -1 after printing why. Call plan_shuffle() before each round. */
int plan_init(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes,
	      uint64_t seed);
/* Draws a new order and new data. */
void plan_shuffle(struct plan *plan);
void plan_free(struct plan *plan);

#endif
