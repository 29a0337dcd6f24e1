/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying a span to the members that are being rebuilt. */
#ifndef GROUP_REFILL_H
#define GROUP_REFILL_H

#include "group/span.h"

/*
 * Gives the joiners in these positions the bytes that belong in the span. Needs the row's lock.
 * Return: false if some block has no copy left, or is bad or has no space on the joiner, or if a
 * checksum has failed. The other blocks are stored even so.
 *
 * A joiner with no space for a sum is killed, unless the caller `persists` until it has succeeded.
 * The rebuild may have passed the span, and nothing else would bring the sum later.
 */
bool span_refill_joiners(const struct group *group, const struct member_set *set,
			 uint64_t positions, struct span span, bool persists,
			 struct pending *pending);

#endif
