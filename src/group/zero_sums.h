/* SPDX-License-Identifier: BSD-3-Clause */
/* The checksums of space that has never been written. */
#ifndef GROUP_ZERO_SUMS_H
#define GROUP_ZERO_SUMS_H

#include "group/types.h"
#include "member/pending.h"

/*
 * Stores the sums of zeros for the sectors that a span touches, if the group has any, on the member
 * at a position. Return: false if it is dead, or has no space.
 */
bool store_zero_sums(const struct group *group, struct member *member, unsigned position,
		     struct span span, struct pending *pending);

#endif
