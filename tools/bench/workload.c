// SPDX-License-Identifier: BSD-3-Clause
#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

#define PAGE_BYTES 4096
#define LINE_BYTES 64
/*
 * A request's data starts at a random line of this window: enough choices to notice a misplaced
 * write, and few enough that the source stays in the cache, as a program's fresh output would.
 */
#define WINDOW_BYTES (16 * KIB)

const struct workload workloads[WORKLOAD_COUNT] = {
	{ OPERATION_READ, 4 * KIB },
	{ OPERATION_WRITE, 4 * KIB },
	{ OPERATION_READ, 256 * KIB },
	{ OPERATION_WRITE, 256 * KIB },
};

const char *operation_name(enum operation operation)
{
	return operation == OPERATION_READ ? "read" : "write";
}

/* SplitMix64. */
static uint64_t draw(struct plan *plan)
{
	uint64_t value = plan->random_state += 0x9e3779b97f4a7c15;

	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

/* Whole pages, as aligned_alloc() asks. */
static size_t pool_bytes(const struct plan *plan)
{
	return (plan->workload.request_bytes + WINDOW_BYTES + PAGE_BYTES - 1) / PAGE_BYTES *
	       PAGE_BYTES;
}

int plan_init(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes,
	      uint64_t seed)
{
	*plan = (struct plan){
		.workload = *workload,
		.count = working_set_bytes / workload->request_bytes,
		.random_state = seed,
	};
	plan->requests = calloc(plan->count, sizeof(*plan->requests));
	plan->pool = aligned_alloc(PAGE_BYTES, pool_bytes(plan));
	plan->buffer = aligned_alloc(PAGE_BYTES, pool_bytes(plan));
	if (!plan->requests || !plan->pool || !plan->buffer) {
		plan_free(plan);
		complain("out of memory; choose a smaller --working-set");
		return -1;
	}
	memset(plan->buffer, 0, pool_bytes(plan)); /* no timed read pays for a page fault */
	for (size_t i = 0; i < plan->count; i++)
		plan->requests[i].offset = i * workload->request_bytes;
	return 0;
}

void plan_shuffle(struct plan *plan)
{
	for (size_t at = 0; at < pool_bytes(plan); at += sizeof(uint64_t)) {
		uint64_t word = draw(plan);

		memcpy(plan->pool + at, &word, sizeof(word));
	}
	for (size_t left = plan->count; left > 0; left--) {
		struct request *last = &plan->requests[left - 1];
		struct request *chosen = &plan->requests[draw(plan) % left];
		uint64_t offset = chosen->offset;

		chosen->offset = last->offset;
		last->offset = offset;
		last->data = plan->pool + draw(plan) % (WINDOW_BYTES / LINE_BYTES) * LINE_BYTES;
	}
}

void plan_free(struct plan *plan)
{
	free(plan->requests);
	free(plan->pool);
	free(plan->buffer);
}
