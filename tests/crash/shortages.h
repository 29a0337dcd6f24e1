/* SPDX-License-Identifier: BSD-3-Clause */
/* Workloads in which a member's file system is full. */
#ifndef CRASH_SHORTAGES_H
#define CRASH_SHORTAGES_H

#include "member/space.h"
#include "workloads.h"

/* The `reserve_page` of the simulator's mapped members. */
enum page_space shortage_reserve_page(struct member *member, uint64_t offset, bool to_store);

void run_out_of_space(struct life *life);
bool can_run_out_of_space(const struct layout_case *layout, uint64_t away);

#endif
