/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking and rewriting one block of a group's members. All of it needs the row's lock. */
#ifndef GROUP_BLOCK_H
#define GROUP_BLOCK_H

#include "group/span.h"

/*
 * Reads it on every holder, so that each one that is bad there is noted, and compares.
 * Return: as `find_mismatch` of the group's operations.
 */
uint64_t block_check(const struct group *group, const struct member_set *set, uint64_t offset,
		     bool *proved);

/* What a repair of the block takes in: the page round it, if a mapped member is bad in that. */
struct span block_widen(const struct group *group, const struct member_set *set, uint64_t offset);

/*
 * Makes such a span anew from the `usable` positions, on the other holders and on the joiners, and
 * clears poison on the way. If they are too few, the data that is gone becomes zeros.
 * Return: false if a new fault got in the way; the repair's record may then still be in the row's
 * cell. `*stuck` is a member that is still bad, or NULL.
 */
bool block_rewrite(struct group *group, const struct member_set *set, struct span span,
		   uint64_t usable, struct member **stuck);

#endif
