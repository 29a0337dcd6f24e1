/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing to mirrors that have remote copies, where a fence costs a round trip. */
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
 * `write` of the group's operations, for pieces that share their fences. It marks the dirty maps
 * too. Pieces that have a lock in common are in one row.
 */
bool mirror_write_round(struct round_piece pieces[], unsigned count);

/*
 * Goes with member_flush(), which cannot reach an earlier connection's writes on every server.
 * On such a member this reads the range and writes it again, so that the batch's fence makes it
 * durable. On any other it does nothing. Nobody else may be writing the range.
 */
void member_rewrite_unflushed(struct member *member, uint64_t offset, size_t len,
			      struct pending *pending);

/* The same for the holders' log cells, with a fence, before recovery reads them. */
void log_rewrite_unflushed(const struct group *group);

#endif
