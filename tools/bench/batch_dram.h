/* SPDX-License-Identifier: BSD-3-Clause */
/* The DRAM that a thread takes for one large batch of each kind. */
#ifndef BENCH_BATCH_DRAM_H
#define BENCH_BATCH_DRAM_H

#include <libpmraid.h>

/*
 * Gives the most by which anonymous resident memory grew while a new thread wrote, wrote atomically
 * and read @count extents of @len bytes. Return: 0, or -1 after printing why.
 */
int batch_dram_measure(struct pmraid *vol, size_t count, size_t len, uint64_t *bytes);

#endif
