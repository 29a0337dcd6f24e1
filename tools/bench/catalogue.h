/* SPDX-License-Identifier: BSD-3-Clause */
/* The trials of each mode. */
#ifndef BENCH_CATALOGUE_H
#define BENCH_CATALOGUE_H

#include "benchmark.h"
#include "runner.h"

#define SCALE_FACTOR 10
/* The batches of --scale. Their extents are small, so that the cost of each one shows. */
#define SCALE_EXTENT_BYTES 256
#define SCALE_LEAST_EXTENTS 100
#define SCALE_MOST_EXTENTS 100000

/* The caller frees the list. */
struct trials catalogue_list(const struct benchmark *benchmark, uint64_t working_set_bytes);

#endif
