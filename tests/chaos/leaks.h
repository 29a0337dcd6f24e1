/* SPDX-License-Identifier: BSD-3-Clause */
/* What the writer's process has of descriptors, threads, mappings and memory. */
#ifndef CHAOS_LEAKS_H
#define CHAOS_LEAKS_H

#include <stdbool.h>
#include <stdint.h>

#define GAUGE_COUNT 6

struct usage {
	uint64_t of[GAUGE_COUNT];
};

struct usage usage_now(void);
/* Reports a leak unless usage comes down to @before. An open handle may keep a little more. */
void check_flat(const struct usage *before, bool is_open);

#endif
