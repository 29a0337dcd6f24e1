/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs tests on each kernel, at each length and alignment near an edge, in guarded buffers. */
#ifndef TESTS_CPU_HARNESS_H
#define TESTS_CPU_HARNESS_H

#include "check.h"
#include "cpu/kernel.h"
#include "rng.h"

#define MAX_LEN (4096 + 320)

/* The AVX-512 and GFNI loops on SIMDe, for any CPU. */
extern const struct kernel kernel_avx512_emulated;
extern const struct kernel kernel_avx512_gfni_emulated, kernel_avx2_gfni_emulated;

/* The kernel under test, and random numbers for it. */
extern const struct kernel *kernel;
extern struct rng rng;

/* Runs the tests once for each kernel that this CPU can run. Returns how many failed. */
int run_for_kernels(const struct CMUnitTest *tests, size_t count);

/* Calls `check` with lengths around each edge of the loops, and offsets into a cache line. */
void sweep(void (*check)(size_t len, size_t offset));

/* Random bytes, with more on either side, and then a page that faults. */
struct buffer {
	char *bytes;
	const char *before; /* what `bytes` held at first */
	size_t len, lead, trail;
};

#define BUFFER_SLOTS 8

/*
 * Reuses the memory of `slot`. The buffer starts `offset` into a line and is as near to a faulting
 * page as that allows. Within one check, equal arguments give pointers congruent modulo 4096.
 */
struct buffer buffer_at(unsigned slot, size_t len, size_t offset);
/* A buffer at a random offset. */
struct buffer buffer_anywhere(unsigned slot, size_t len);
/* Asserts that the buffer holds `expected`, and the bytes around it are as they were. */
void assert_buffer(struct buffer buffer, const char *expected, const char *what);

#endif
