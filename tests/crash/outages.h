/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads in which a link, or the whole primary, is lost and comes back. */
#ifndef CRASH_OUTAGES_H
#define CRASH_OUTAGES_H

#include "workloads.h"

void fail_over_and_back(struct life *life);
void lose_link_in_a_write(struct life *life);
void lose_link_in_a_batch(struct life *life);
void lose_link_in_rounds(struct life *life);
void lose_link_in_an_atomic_batch(struct life *life);
void lose_link_in_an_epoch(struct life *life);
void lose_link_in_its_return(struct life *life);

bool can_lose_a_link(const struct layout_case *layout, uint64_t away);

#endif
