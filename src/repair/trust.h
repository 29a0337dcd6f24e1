/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Settling mismatches by the caller's word on which members are right. `trusted` is a mask of the
 * volume's slots. Every call needs the repair lock.
 */
#ifndef REPAIR_TRUST_H
#define REPAIR_TRUST_H

#include "repair/findings.h"

/* Refuses slots that could settle no mismatch. */
int trust_check(const struct pmraid *vol, uint64_t trusted);

/* Return: -ESTALE if a member that passed trust_check() has failed, or has a successor. */
int trust_review(const struct pmraid *vol, uint64_t trusted);

/*
 * Turns a guess about a block into a choice. Where that cannot be done, or a trusted member is
 * proved wrong, it sets an outcome that forbids a repair. Needs the row's lock.
 */
void trust_apply(const struct member_set *set, uint64_t trusted, struct finding *finding);

#endif
