/* SPDX-License-Identifier: BSD-3-Clause */
/* What a process does while it is being crashed. */
#ifndef CRASH_WORKLOADS_H
#define CRASH_WORKLOADS_H

#include "explore.h"

struct workload {
	const char *name;
	/* The workload gets an open volume full of random bytes, with crashes switched on. */
	void (*run)(struct life *life);
	/* Whether it makes sense with these members away; NULL for always. */
	bool (*suits)(const struct layout_case *layout, uint64_t away);
	bool rebuilds; /* it rebuilds, so its members are as small as the format allows */
};

extern const struct workload workloads[];
extern const size_t workload_count;
/* Layouts with remote members get these workloads too. */
extern const struct workload remote_workloads[];
extern const size_t remote_workload_count;
/* The workloads of batches are numbered apart, with remote members or without. */
extern const struct workload batch_workloads[];
extern const size_t batch_workload_count;

bool write_one(struct life *life, size_t at, size_t len, unsigned flags);

/* Makes the world's volume on the first devices, and opens it. */
bool life_create(struct life *life, uint64_t flags);

#endif
