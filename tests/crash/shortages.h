/* SPDX-License-Identifier: BSD-3-Clause */
/* Workloads in which a member's file system is full. */
#ifndef CRASH_SHORTAGES_H
#define CRASH_SHORTAGES_H

#include "member/space.h"
#include "workloads.h"

/* The `reserve_page` of the simulator's mapped members. */
enum page_space shortage_reserve_page(struct member *member, uint64_t offset, bool to_store);

/* From now on, in this life only, stores to a range of these devices fault for want of space. */
void shortage_begin(struct life *life, uint64_t devices, struct range range);
/* A page that has been stored to keeps its space, until shortage_end(). */
void shortage_spare(const char *media);
void shortage_end(struct life *life);
/* Once there is space, a read finishes what was begun, and what it gives must then stay. */
bool read_for_good(struct life *life);

void run_out_of_space(struct life *life);
bool can_run_out_of_space(const struct layout_case *layout, uint64_t away);

bool has_small_parity_rows(const struct layout_case *layout, uint64_t away);
void run_out_of_space_in_a_log(struct life *life);

#endif
