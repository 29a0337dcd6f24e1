/* SPDX-License-Identifier: BSD-3-Clause */
/* A writer that is killed when it has left recovery as much to do as it can. */
#ifndef BENCH_VICTIM_H
#define BENCH_VICTIM_H

#include <stddef.h>
#include <stdint.h>

#define VICTIM_THREADS 16

/* The volume must be closed. Return: 0 once the writer is dead, or -1 after printing why. */
int victim_crash(const char *const members[], size_t count, uint64_t seed);

#endif
