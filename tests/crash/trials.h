/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads in which a member faults during a batch. The batch is written once to list its
 * stores and fences. It is then written again from the same state for each of those, and for each
 * kind of fault: that is a trial. A trial is crashed from the fault on, and ends with every member
 * put back and compared with the others.
 */
#ifndef CRASH_TRIALS_H
#define CRASH_TRIALS_H

#include "workloads.h"

/* Some round of the batch must have pieces in two rows. */
void try_every_fault(struct life *life, struct flight flight);

void fault_in_a_batch(struct life *life);
void fault_in_a_whole_row(struct life *life);
void fault_in_a_fresh_batch(struct life *life);
void fault_in_an_atomic_batch(struct life *life);
void fault_in_a_shared_cell(struct life *life);
void fault_beside_a_rebuild(struct life *life);

bool has_a_mapped_member(const struct layout_case *layout, uint64_t away);
bool can_fault_beside_a_rebuild(const struct layout_case *layout, uint64_t away);

#endif
