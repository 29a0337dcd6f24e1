/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads that store through maps. */
#ifndef CRASH_MAP_WORKLOADS_H
#define CRASH_MAP_WORKLOADS_H

#include "workloads.h"

extern const struct workload map_workloads[];
extern const size_t map_workload_count;

#endif
