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
/* With more blocks than this, each round takes another sample of them. */
#define MAX_REQUESTS (128 * KIB)

const char *operation_name(enum operation operation)
{
	static const char *const names[] = { "read",	"write", "mixed", "degraded read",
					     "rebuild", "scrub", "resync" };

	return names[operation];
}

const char *access_name(enum access access)
{
	static const char *const names[] = {
		[ACCESS_CALLS] = "calls",   [ACCESS_LOADS] = "loads",
		[ACCESS_COPY] = "copy",	    [ACCESS_COPY_NODRAIN] = "copy",
		[ACCESS_STORES] = "stores", [ACCESS_UNPERSISTED] = "unpersisted stores",
	};

	return names[access];
}

const char *flags_name(unsigned flags)
{
	if (!flags)
		return "default";
	if (flags & PMRAID_WRITE_ATOMIC_EACH)
		return "atomic each";
	return flags & PMRAID_WRITE_ATOMIC ? "atomic" : "fresh";
}

unsigned char *buffer_new(size_t bytes)
{
	size_t whole = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;

	return memset(must_have(aligned_alloc(PAGE_BYTES, whole)), 1, whole);
}

/* SplitMix64. */
static uint64_t draw(struct plan *plan)
{
	uint64_t value = plan->random_state += 0x9e3779b97f4a7c15;

	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

static size_t pool_bytes(const struct plan *plan)
{
	return plan->workload.request_bytes + WINDOW_BYTES;
}

static size_t full_count(const struct plan *plan)
{
	size_t most = plan->workload.round_requests ? plan->workload.round_requests : MAX_REQUESTS;

	/* Large requests are how a subject is filled, so they leave out nothing. */
	if (plan->workload.request_bytes == WORKING_SET_UNIT_BYTES)
		return plan->blocks;
	return plan->blocks < most ? plan->blocks : most;
}

void plan_init(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes,
	       uint64_t seed)
{
	*plan = (struct plan){
		.workload = *workload,
		.blocks = working_set_bytes / workload->request_bytes,
		.random_state = seed,
	};
	plan->count = full_count(plan);
	plan->requests = must_have(calloc(plan->count, sizeof(*plan->requests)));
	plan->pool = buffer_new(pool_bytes(plan) * (workload->records ? 2 : 1));
}

void plan_start(struct plan *plan, const struct workload *workload, uint64_t working_set_bytes)
{
	static uint64_t seed;

	plan_init(plan, workload, working_set_bytes, seed++);
}

const unsigned char *plan_twin(const struct plan *plan, const unsigned char *data)
{
	return data + pool_bytes(plan);
}

/* In order, going on from the last round; or any block of the @index-th equal share. */
static uint64_t draw_block(struct plan *plan, size_t index)
{
	uint64_t first = index * plan->blocks / plan->count;
	uint64_t end = (index + 1) * plan->blocks / plan->count;

	if (plan->workload.sequential)
		return plan->next_block++ % plan->blocks;
	return first + draw(plan) % (end - first);
}

static const unsigned char *draw_data(struct plan *plan)
{
	enum operation operation = plan->workload.operation;

	if (operation == OPERATION_WRITE || (operation == OPERATION_MIXED && draw(plan) % 2))
		return plan->pool + draw(plan) % (WINDOW_BYTES / LINE_BYTES) * LINE_BYTES;
	return NULL;
}

void plan_shuffle(struct plan *plan)
{
	for (size_t at = 0; at < pool_bytes(plan); at += sizeof(uint64_t)) {
		uint64_t word = draw(plan);

		memcpy(plan->pool + at, &word, sizeof(word));
	}
	if (plan->workload.records)
		memcpy(plan->pool + pool_bytes(plan), plan->pool, pool_bytes(plan));
	plan->count = full_count(plan);
	for (size_t i = 0; i < plan->count; i++) {
		size_t to = plan->workload.sequential ? i : draw(plan) % (i + 1);

		plan->requests[i] = plan->requests[to];
		plan->requests[to].offset = draw_block(plan, i) * plan->workload.request_bytes;
		plan->requests[to].data = draw_data(plan);
	}
}

void plan_keep_lost(struct plan *plan, const struct layout *layout)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++)
		if (layout_is_lost(layout, plan->requests[i].offset))
			plan->requests[kept++] = plan->requests[i];
	plan->count = kept;
}

void plan_free(struct plan *plan)
{
	free(plan->requests);
	free(plan->pool);
}
