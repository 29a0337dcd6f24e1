/* SPDX-License-Identifier: BSD-3-Clause */
/* The trials of each mode. */
#ifndef BENCH_CATALOGUE_H
#define BENCH_CATALOGUE_H

#include "benchmark.h"
#include "runner.h"

#define SCALE_FACTOR 10

/* The caller frees the list. */
struct trials catalogue_list(const struct benchmark *benchmark, uint64_t working_set_bytes);

#endif
