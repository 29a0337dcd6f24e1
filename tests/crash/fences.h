/* SPDX-License-Identifier: BSD-3-Clause */
/* The proofs that each fence is needed: without it, a promise must break. */
#ifndef CRASH_FENCES_H
#define CRASH_FENCES_H

/* Return: how many tests failed. */
int run_fence_tests(void);

#endif
