/* SPDX-License-Identifier: BSD-3-Clause */
/* A whole run: sizes it for the machine, then runs and reports its trials. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include "subject.h"

#define LEVEL_BIT(level) (1U << (level))
#define PARITY_LEVELS                                                                              \
	(LEVEL_BIT(PMRAID_LEVEL_4) | LEVEL_BIT(PMRAID_LEVEL_5) | LEVEL_BIT(PMRAID_LEVEL_6))
#define REDUNDANT_LEVELS (PARITY_LEVELS | LEVEL_BIT(PMRAID_LEVEL_1) | LEVEL_BIT(PMRAID_LEVEL_10))
#define MAX_CHOICES 32

/* The values of an option that takes a list. */
struct choices {
	uint64_t values[MAX_CHOICES];
	unsigned count;
};

enum mode {
	MODE_SWEEP,
	MODE_TARGETS,
	MODE_SCALE,
	MODE_LATENCY,
	MODE_REMOTE
};

struct benchmark {
	enum mode mode;
	unsigned levels; /* mask of LEVEL_BIT() */
	struct choices sizes, patterns, operations, threads, flags;
	unsigned members;    /* 0: as is usual for the level */
	uint64_t page_bytes; /* of the sweep's page strips; 0: md's layout */
	bool checksums;	     /* on the sweep's volumes */
	struct named_members named;
	const char *only;     /* NULL, or what the name of a trial must contain */
	const char *baseline; /* NULL, or the path of another build of the library */
	const char *dir;
	uint64_t working_set_bytes; /* 0: chosen from the size of the cache */
	uint64_t volume_bytes;	    /* for recovery; 0: 1 GiB, then 10 GiB */
	unsigned rounds, processes;
	bool tcp;
	bool json;
};

/* Return: 0, or -1 after printing why. */
int benchmark_run(const struct benchmark *benchmark);

#endif
