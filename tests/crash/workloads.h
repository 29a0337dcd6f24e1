/* SPDX-License-Identifier: BSD-3-Clause */
/* What a process does while it is being crashed. */
#ifndef CRASH_WORKLOADS_H
#define CRASH_WORKLOADS_H

#include "explore.h"

struct workload {
	const char *name;
	/* It gets an open volume full of random bytes, with crashes switched on. */
	void (*run)(struct life *life);
	/* Whether it makes sense with these members away; NULL for always. */
	bool (*suits)(const struct layout_case *layout, uint64_t away);
};

extern const struct workload workloads[];
extern const size_t workload_count;

/* Makes the world's volume on the first devices, and opens it. */
bool life_create(struct life *life, uint64_t flags);

#endif
