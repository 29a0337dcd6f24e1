/* SPDX-License-Identifier: BSD-3-Clause */
/* One subject's turn at a plan, on one thread or several. */
#ifndef BENCH_PASS_H
#define BENCH_PASS_H

#include "subject.h"
#include "workload.h"

struct pass {
	unsigned threads;
	double *latencies_ns; /* one for each request; NULL leaves the clock out of the loop */
	/* What it found. Only libpmraid counts the last two. */
	double seconds;
	uint64_t stored_bytes, fences;
};

/* A store fence orders streamed stores but does not wait for them: the clock would not either. */
static inline void wait_for_stores(void)
{
#ifdef __x86_64__
	__builtin_ia32_mfence();
#else
	__sync_synchronize();
#endif
}

/* Both return 0, or -1 after printing why. */
int pass_run(struct pass *pass, const struct subject *subject, const struct plan *plan);
/* Reads back and compares what the plan's writes stored, and adds their size to @bytes. */
int pass_check(const struct subject *subject, const struct plan *plan, uint64_t *bytes);

#endif
