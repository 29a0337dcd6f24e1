/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The driver of every write. It cuts a batch into pieces, and gives them to their groups in rounds:
 *
 *   cut > prefetch > lock > log all > fence > store all > fence > unlock
 *                           '-------- group/round.h ----------'
 */
#ifndef IO_ROUND_H
#define IO_ROUND_H

#include "group/scratch.h"
#include "io/alone.h"
#include "io/cut.h"

/* Gets the calling thread what write_extents() needs, so that it cannot then give -ENOMEM. */
static inline int reserve_for_writes(const struct pmraid *vol)
{
	return !uses_scratch(vol->geometry->groups) || scratch_reserve() ? 0 : no_memory();
}

/*
 * The usual write: one piece, with nothing to refuse or prepare. The CPU starts on it while the
 * thread's last write still drains, but can look only so far ahead. So this path gets to its
 * prefetches in as few instructions as it can. Return: false if the extent is not such a piece.
 */
static inline __attribute__((always_inline)) bool
write_one_piece(struct pmraid *vol, const struct pmraid_iov *extent, enum write_kind kind, int *rc)
{
	struct cursor cursor = { extent, extent + 1, 0 };
	struct piece piece;
	unsigned ticket = grace_enter(&vol->grace);

	cut_piece(vol, &cursor, &piece);
	if (unlikely(piece.len < extent->len ||
		     (!thread_heap.scratch && uses_scratch(piece.group)))) {
		grace_leave(&vol->grace, ticket);
		return false;
	}
	*rc = prefetch_and_write(vol, &piece, kind);
	leave_after_writing(&vol->changes, &vol->grace, ticket, extent, 1);
	return true;
}

/*
 * The caller has checked the extents and called meta_admit(). One with a NULL buffer is zeros.
 * Where they overlap, the later one's bytes are left.
 */
int write_extents(struct pmraid *vol, const struct pmraid_iov *extents, size_t count,
		  enum write_kind kind);

#endif
