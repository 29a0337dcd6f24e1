/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writing to mirrors that have remote members, where a fence costs a round trip. A "round" is a set
 * of pieces that share their fences.
 */
#ifndef GROUP_MIRROR_ROUND_H
#define GROUP_MIRROR_ROUND_H

#include "group/group.h"

/* A piece of any mirror, whose row's lock the caller holds. */
struct round_piece {
	struct group *group;
	const struct member_set *set;
	struct piece piece;
	struct acked_write acked_write; /* for mirror_write_round()'s own use */
};

/*
 * Does what `write` of struct group_ops does, for a round of pieces, and marks the dirty maps
 * first. Pieces that have a lock in common must be in the same row.
 */
bool mirror_write_round(struct round_piece pieces[], unsigned count);

#endif
