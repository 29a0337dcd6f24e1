/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads in which another host takes a remote member over. */
#ifndef CRASH_RDMA_TAKEOVERS_H
#define CRASH_RDMA_TAKEOVERS_H

#include "../workloads.h"

extern const struct workload takeover_workloads[];
extern const size_t takeover_workload_count;
/* In these it is the member's own host, by the device's name, while no target runs. */
extern const struct workload local_takeover_workloads[];
extern const size_t local_takeover_workload_count;

#endif
