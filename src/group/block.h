/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking and rewriting one block of a group's members. Every call needs the row's lock. */
#ifndef GROUP_BLOCK_H
#define GROUP_BLOCK_H

#include "group/span.h"

/*
 * Reads the block at a member offset on every holder, which notes those that are bad there, and
 * compares the rest, unless a map record stands there. Return: as for `find_mismatch` in struct
 * group_ops.
 */
uint64_t block_check(const struct group *group, const struct member_set *set, uint64_t offset,
		     bool *proved);

/*
 * The span that a repair of a block must cover. Poison is cleared by whole pages, so that is the
 * block's page if a mapped member is bad anywhere in it, and otherwise the block.
 */
struct span block_widen(const struct group *group, const struct member_set *set, uint64_t offset);

/*
 * Computes a span from block_widen() anew from the `usable` positions, and stores it on the other
 * holders and on the joiners, clearing poison on the way. If the usable positions are too few, the
 * data that is gone becomes zeros. `*stuck` gets a member that is still bad there, or NULL.
 * Return: false if a new fault got in the way; the row's cell may then still hold the repair's
 * record.
 */
bool block_rewrite(struct group *group, const struct member_set *set, struct span span,
		   uint64_t usable, struct member **stuck);

#endif
