/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/alone.h"

#include "group/dirty.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "meta/query.h"

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int heal_for_write(struct pmraid *vol, const struct piece *piece, bool again)
{
	struct group *group = piece->group;
	const struct member_set *set;
	int rc = meta_record_failures(vol, group);

	if (rc)
		return rc;
	/*
	 * Mark the dirty map first. A repair reuses the cell, whose record may be all that says
	 * what a remote member missed.
	 */
	set = group_members(group);
	if (set->tracking && !dirty_mark(group, set, piece_span(piece)))
		return member_set_has_dead(set) || !check_space_for_retry(vol, group) ? -EAGAIN
										      : -ENOSPC;
	rc = heal_span(vol, group, piece_span(piece));
	if (!rc && again)
		rc = check_space_for_retry(vol, group);
	/* The last attempt may have been given up for old bytes that failed their checksum. */
	if (!rc && again && has_sums(group))
		rc = heal_sums(vol, group, piece_span(piece),
			       &(struct mending){ .mode = MEND_NOW });
	/* Verifying a hole gives it a bounce page, which would hide the lack of space. */
	if (!rc && has_sums(group))
		rc = write_back_row(vol, group, piece_span(piece).offset);
	if (rc != -ENOSPC)
		return rc;
	/* If a member is being failed on request, try again, to mark the dirty map for it. */
	return set == meta_current_members(vol, group) ? rc : -EAGAIN;
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static inline int try_write(struct pmraid *vol, struct piece *piece, enum write_kind kind,
			    bool again)
{
	struct group *group = piece->group;
	struct round round;

	if (unlikely(again || has_faults(fault_seq_read(&group->fault_seq)) ||
		     group_members(group)->blocked)) {
		int rc = heal_for_write(vol, piece, again);

		if (rc)
			return rc;
	}
	piece->set = group_members(group);
	if (unlikely(piece->set->blocked))
		return -EAGAIN;
	if (unlikely(piece->set->tracking) && !dirty_mark(group, piece->set, piece_span(piece)))
		return -EAGAIN;
	round.pieces = piece;
	round.end = piece + 1;
	round.kind = kind;
	return likely(round_write(&round)) ? 0 : -EAGAIN;
}

static inline int write_and_heal(struct pmraid *vol, struct piece *piece, enum write_kind kind,
				 bool again)
{
	int rc;

	while (unlikely((rc = try_write(vol, piece, kind, again)) == -EAGAIN))
		again = true;
	return finish_piece(vol, piece, kind, rc);
}

int write_locked(struct pmraid *vol, struct piece *piece, enum write_kind kind, bool after_fault)
{
	return write_and_heal(vol, piece, kind, after_fault);
}

static inline int lock_and_write(struct pmraid *vol, struct piece *piece, enum write_kind kind)
{
	struct lock *lock = row_lock(piece->group, piece->row);
	int rc;

	lock_take(lock);
	rc = write_and_heal(vol, piece, kind, false);
	lock_drop(lock);
	if (likely(!rc))
		count_piece(vol, piece, kind);
	return rc;
}

/* Takes one row at a time under its lock, for as long as the rest cannot be written without. */
static int write_plain(struct pmraid *vol, struct piece *rest)
{
	while (rest->len && !write_unlocked(vol, rest, rest + 1)) {
		struct piece row = *rest;
		int rc;

		piece_clip_to_row(&row);
		rc = lock_and_write(vol, &row, WRITE_USUAL);
		if (rc)
			return rc;
		rest->offset += row.len;
		rest->volume_offset += row.len;
		rest->len -= row.len;
		rest->src = rest->src ? rest->src + row.len : NULL;
	}
	return 0;
}

int write_alone(struct pmraid *vol, struct piece *piece, enum write_kind kind)
{
	return piece->group->tolerance ? lock_and_write(vol, piece, kind) : write_plain(vol, piece);
}
