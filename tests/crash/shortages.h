/* SPDX-License-Identifier: BSD-3-Clause */
/* Workloads in which a member's file system is full. */
#ifndef CRASH_SHORTAGES_H
#define CRASH_SHORTAGES_H

#include "workloads.h"

void run_out_of_space(struct life *life);
bool can_run_out_of_space(const struct layout_case *layout, uint64_t away);

#endif
