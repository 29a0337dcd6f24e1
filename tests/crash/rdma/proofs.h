/* SPDX-License-Identifier: BSD-3-Clause */
/* The simulator's cases with remote members, over the library's RDMA initiator and target. */
#ifndef CRASH_RDMA_PROOFS_H
#define CRASH_RDMA_PROOFS_H

#include "cpu/persist.h"

int run_rdma_tests(void);

/* Takes a case's number, its method and its workload. */
int replay_rdma_case(char **args);

/* Takes away one of a target's fences, and fails unless a promise breaks. */
void show_need_on_a_target(enum fence_site site, const char *name);

#endif
