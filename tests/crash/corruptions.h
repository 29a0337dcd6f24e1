/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads that corrupt a sector of a volume with checksums, and crash what follows. They keep
 * out of the logs' blind spot: where a record names the sector, some copy or parity fits its sum.
 */
#ifndef CRASH_CORRUPTIONS_H
#define CRASH_CORRUPTIONS_H

#include "workloads.h"

extern const struct workload corruption_workloads[];
extern const size_t corruption_workload_count;

#endif
