/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads that repair a volume. */
#ifndef CRASH_REPAIRS_H
#define CRASH_REPAIRS_H

#include "workloads.h"

/* One slice of the work, on a thread of its own. Return: whether there is more. */
bool work_a_little(struct life *life);
/* Gives each of these slots a joiner. */
bool start_bringing_back(struct life *life, uint64_t slots);
/* What an operator does after a crash: puts every member back, and has the rebuilds finish. */
void bring_members_back(struct life *life);
/* The same, after which the members must agree. */
void make_whole(struct life *life);
/* Compares all the bytes of a mirror's copies, where reads of the windows see only some. */
void compare_copies(struct life *life);
/* Checks that the copies or the parity agree in every row of the windows, on every member. */
void compare_windows(struct life *life);
/* Leaves a joiner that has been given the first two windows, and not yet the last. */
bool rebuild_halfway(struct life *life);
/* The same, and a close records how far it has got, so that no recovery copies those rows again. */
bool rebuild_halfway_for_good(struct life *life);
/* Poisons the first block of slot 0 while the volume is closed, and crashes the next open. */
bool poison_and_reopen(struct life *life);

void rebuild_a_lost_member(struct life *life);
void replace_a_working_member(struct life *life);
void fail_over_to_a_spare(struct life *life);
void fail_and_readd(struct life *life);
void readd_after_a_crash(struct life *life);
void heal_poison(struct life *life);
void heal_a_large_page(struct life *life);
void heal_poison_beside_a_rebuild(struct life *life);

bool lacks_a_member(const struct layout_case *layout, uint64_t away);
bool has_slot_0(const struct layout_case *layout, uint64_t away);
bool can_take_a_spare(const struct layout_case *layout, uint64_t away);
bool can_lose_slot_0(const struct layout_case *layout, uint64_t away);
bool can_poison_slot_0(const struct layout_case *layout, uint64_t away);
bool can_poison_a_large_page(const struct layout_case *layout, uint64_t away);

#endif
