/* SPDX-License-Identifier: BSD-3-Clause */
/* Rewriting a sector whose checksum has failed. Every call needs the row's lock. */
#ifndef GROUP_SECTOR_MEND_H
#define GROUP_SECTOR_MEND_H

#include "group/sector_check.h"

/*
 * Gives the holders that are not good, and the joiners, the bytes that follow from `state->basis`,
 * and their sums. Return: false if a fault, or a lack of space, got in the way.
 */
bool sector_mend(const struct group *group, const struct member_set *set,
		 const struct sector_state *state);

/*
 * sector_mend() for a sector that has no basis, once its loss is on record. The best bytes that are
 * left become the basis, so that the row is consistent again and can be written and rebuilt.
 */
bool sector_give_up(struct group *group, const struct member_set *set, struct sector_state *state);

/*
 * Durably takes away the sums that these holders have in a span of one row, as their bytes are
 * wrong although they fit. Return: as for sector_mend().
 */
bool sums_withdraw(const struct group *group, const struct member_set *set, uint64_t positions,
		   struct span span);

#endif
