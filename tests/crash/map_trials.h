/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads in which a copy faults under a writable map, at each store and fence of one call,
 * as in trials.h. Only a fault of the primary may show, and that one must: as a revocation.
 */
#ifndef CRASH_MAP_TRIALS_H
#define CRASH_MAP_TRIALS_H

#include "workloads.h"

void fault_in_a_drain(struct life *life);
void fault_in_a_copy(struct life *life);
void fault_in_a_resync(struct life *life);

#endif
