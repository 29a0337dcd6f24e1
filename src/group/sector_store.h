/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Storing sectors with their sums, on members that may be bad there. Every call needs the row's
 * lock, has its own guards, and does not fence.
 *
 * A member gets a sector's sum even where poison keeps the bytes from it. The repair of the poison
 * brings the bytes that fit, and so has no sum to write, which could launder a bad source.
 */
#ifndef GROUP_SECTOR_STORE_H
#define GROUP_SECTOR_STORE_H

#include "group/sector_check.h"

/*
 * Stores a span on a member, except in its bad blocks. Return: false if it met a fault, which is
 * left to be healed.
 */
bool span_put_usable(const struct group *group, struct member *member, struct span span,
		     const char *src, struct pending *pending);

/*
 * Stores the sums of whole sectors, of one row, that have these bytes. With NULL for `bytes` it
 * takes their sums away. Return: false if the member is dead, or has no space.
 */
bool sums_put(const struct group *group, struct member *member, struct span span, const char *bytes,
	      struct pending *pending);

/* sums_put() for a store that cannot be given up: a member with no space is killed. */
void sums_put_or_kill(const struct group *group, struct member *member, struct span span,
		      const char *bytes, struct pending *pending);

/*
 * Gives a holder these bytes, or has the next fence make them durable if `state` shows that it has
 * them. The sum is left to the caller.
 */
void sector_settle(const struct group *group, const struct member_set *set,
		   const struct sector_state *state, unsigned position, const char *bytes,
		   struct pending *pending);

#endif
