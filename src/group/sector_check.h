/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Finding out who is right in a sector whose checksum has failed. Every call needs the row's lock,
 * has its own guard, and notes the faults that it meets.
 */
#ifndef GROUP_SECTOR_CHECK_H
#define GROUP_SECTOR_CHECK_H

#include "group/verify.h"

/* One sector as it is on all of a group's holders. The masks and the arrays go by position. */
struct sector_state {
	struct sector sector;
	uint64_t readable; /* the bytes could be loaded */
	uint64_t good;	   /* and fit their sum */
	uint64_t flawed;   /* though only half of it, as the other half is damaged */
	uint64_t refuted;  /* the sum is intact, and the bytes do not fit it */
	uint64_t blank;	   /* the bytes are one word over and over */
	uint64_t unasked;  /* the sum is on a remote member that could not read it */
	/*
	 * Positions that hold all of the data between them, and are right: they are good, or the
	 * others vouch for them. 0 if there are too few.
	 */
	uint64_t basis;
	uint64_t hashes[MAX_SLOTS], sums[MAX_SLOTS];
};

/* The positions whose bytes or sum are wrong. */
static inline uint64_t sector_failing(const struct sector_state *state)
{
	return (state->readable & ~state->good & ~state->unasked) | state->flawed;
}

/* Whether bytes with this hash fit the sum that a position has. */
static inline bool sector_fits(const struct group *group, const struct sector_state *state,
			       unsigned position, uint64_t hash)
{
	struct sector sector = state->sector;

	return sum_matches(
		state->sums[position],
		sum_of(group, index_at(group, position, sector.span.offset), sector, hash));
}

/* Reads the sector on every holder but the `excluded` ones. */
void sector_check(const struct group *group, const struct member_set *set, uint64_t excluded,
		  struct sector sector, struct sector_state *state);

/*
 * Checks a sector that has no basis again, with the joiners of these empty positions as holders.
 * `set` is a copy of the group's, and is changed to match. Only a holder's sum counts as proof.
 * Return: whether there is now a basis that such a sum vouches for.
 */
bool sector_check_joiners(const struct group *group, struct member_set *set, uint64_t stand_ins,
			  struct sector_state *state);

/*
 * Up to `count` of these positions, for want of a basis. The good ones come first, then those that
 * no sum refutes, and the blank ones last.
 */
uint64_t sector_best(const struct group *group, const struct sector_state *state,
		     uint64_t positions, unsigned count);

/*
 * Loads a position's bytes if it is in `state->basis`, and else computes them from that.
 * Return: false if the basis has faulted or changed since sector_check(), which must be repeated.
 */
bool sector_make(const struct group *group, const struct member_set *set,
		 const struct sector_state *state, unsigned position, char *out);

/*
 * span_fetch() for a group with checksums. It works round a sector that fails, and then sets
 * `*failed`. The span lies in one row.
 */
size_t sectors_fetch(const struct group *group, const struct member_set *set, unsigned position,
		     uint64_t excluded, struct span span, char *out, bool *failed);

#endif
