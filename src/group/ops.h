/* SPDX-License-Identifier: BSD-3-Clause */
/* What differs between plain, mirror and parity groups: one table of operations for each. */
#ifndef GROUP_OPS_H
#define GROUP_OPS_H

#include "group/prefetch.h"
#include "group/types.h"

struct piece;
struct recovery;
struct round;

/*
 * The caller holds the rows' locks, except for `prefetch`, for `replay`, and for `write` on a plain
 * group with no joiner. A plain group has only the first two. `usable` is a mask of the positions
 * that may be read.
 */
struct group_ops {
	/* Starts fetching what a round will need, while the thread's last write still drains. */
	void (*prefetch)(const struct piece *pieces, const struct piece *end);
	/*
	 * Makes a round's pieces durable on every member, by the protocol in round.h.
	 * Return: false after a fault, which is noted.
	 */
	bool (*write)(struct round *round);
	/* `write` for the kinds that are for a map. Only a mirror without checksums has it. */
	bool (*write_mapped)(struct round *round);
	/*
	 * Computes a position's bytes from the `usable` others. Needs a guard.
	 * Return: false if those are too few.
	 */
	bool (*compute)(const struct group *group, const struct member_set *set, uint64_t usable,
			unsigned position, struct span span, char *out);
	/*
	 * `compute` for when the usable positions are too few: it takes the data that is gone to be
	 * zeros. NULL in a group where the result would be all zeros.
	 */
	void (*zero_fill)(const struct group *group, const struct member_set *set, uint64_t usable,
			  unsigned position, struct span span, char *out);
	/*
	 * Compares up to a block of the `usable` members, which are more than it takes to hold the
	 * data. Needs a guard. Return: the positions that are wrong, or 0 if all agree. After a
	 * mismatch, `*proved` says whether the others outvote those positions, or they are a guess.
	 */
	uint64_t (*find_mismatch)(const struct group *group, const struct member_set *set,
				  uint64_t usable, struct span span, bool *proved);
	/*
	 * Makes the members agree where the log record from `position` says that a write was in
	 * flight. Safe to repeat after another crash.
	 */
	void (*replay)(struct recovery *recovery, unsigned position, const struct record *record);
};

extern const struct group_ops plain_ops, mirror_ops, parity_ops, strip_ops;
/* For groups with checksums. */
extern const struct group_ops checked_mirror_ops, checked_parity_ops;

#endif
