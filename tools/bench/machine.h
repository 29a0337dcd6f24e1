/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the figures come from. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* A working set of this many last-level caches measures the medium rather than the cache. */
#define WORKING_SET_CACHES 8

struct machine {
	char cpu[128];
	uint64_t cache_bytes; /* of the last level */
	bool cache_assumed;   /* the system does not say, so cache_bytes is a guess */
	char dir[PATH_MAX];   /* absolute */
	bool on_tmpfs;
	uint64_t free_bytes; /* in dir */
};

/* Return: 0, or -1 after printing why @dir cannot be used. */
int machine_probe(struct machine *machine, const char *dir);

/* Return: 0 if databases of that size have the room that they need, or -1 after printing why not.
 */
int machine_check_databases(const struct machine *machine, uint64_t database_bytes,
			    uint64_t needed_bytes);

/* The resident anonymous memory of this process; 0 if the system does not say. */
uint64_t machine_anonymous_bytes(void);

#endif
