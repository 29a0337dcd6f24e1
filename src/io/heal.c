/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/heal.h"

#include <inttypes.h>

#include "base/probe.h"
#include "group/block.h"
#include "group/dirty.h"
#include "group/sector_mend.h"
#include "group/verify.h"
#include "io/full_member.h"
#include "io/sources.h"
#include "io/transient.h"
#include "meta/health.h"
#include "meta/lost.h"
#include "meta/observer.h"
#include "meta/query.h"

/* A run of bad blocks counts as one fault, and makes one event. */
static void note_repair(struct pmraid *vol, const struct group *group, struct member *member,
			struct span span)
{
	damage_count(&member->damage, span.len, 0);
	if (damage_follows_last(&member->damage, group->data_offset + span.offset, span.len))
		return;
	event_raise(&vol->events, PMRAID_EVENT_BLOCK_REPAIRED,
		    (struct subject){ member->slot, member, span.offset, span.len },
		    "slot %u had poison from member offset %" PRIu64 ", rewritten from the others",
		    member->slot, span.offset);
	if (damage_strike(&member->damage) && group_can_spare(group, member))
		damage_kill(&member->damage, "keeps failing");
}

/* Before a block changes, any loss must be on record, and no map may lead to a bad copy of it. */
static int prepare_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t usable)
{
	uint64_t bad = low_bits(group->width) & ~usable;
	struct span block = { offset, BLOCK_BYTES };
	int rc = is_enough(group, usable) ? 0 : lost_record(vol, group, bad, block);

	if (!rc)
		meta_announce_bad(vol, group, bad, block);
	return rc;
}

/*
 * Clearing poison turns a whole page into rubbish, so the whole page is first listed as bad. It
 * then stays listed if the repair is cut short.
 */
static int prepare_span(struct pmraid *vol, struct group *group, const struct member_set *set,
			struct span span, uint64_t usable)
{
	int rc = 0;

	for (unsigned i = 0; span.len > BLOCK_BYTES && i < set->count; i++)
		if (set->all[i]->caps & MEMBER_MAPPED && !is_usable(group, set->all[i], span))
			damage_add(&set->all[i]->damage, group->data_offset + span.offset,
				   span.len);
	for (uint64_t at = span.offset; !rc && at < span.offset + span.len; at += BLOCK_BYTES)
		rc = prepare_block(vol, group, at, usable);
	return rc;
}

/*
 * Checks a block, and the rest of the span that its repair covers. Return: the positions that are
 * proved wrong. With checksums there is no vote, as the one that is outvoted may be right.
 */
static uint64_t check_around(const struct group *group, const struct member_set *set,
			     uint64_t offset, struct span *span)
{
	bool proved;
	uint64_t mismatched = block_check(group, set, offset, &proved);
	uint64_t wrong = proved ? mismatched : 0;

	*span = block_widen(group, set, offset);
	for (uint64_t at = span->offset; at < span->offset + span->len; at += BLOCK_BYTES) {
		mismatched = at == offset ? 0 : block_check(group, set, at, &proved);
		wrong |= proved ? mismatched : 0;
	}
	return has_sums(group) ? 0 : wrong;
}

static bool is_unfinished(const struct group *group, unsigned cell)
{
	return atomic_load(&group->unfinished_cells) & bit(cell);
}

/*
 * The record of a repair that was cut short may be all that says that a cleared block is rubbish,
 * and would have recovery distrust a later write there. So the group stays on the locked path,
 * where the repair is finished before anything else uses its cell.
 */
static bool rewrite(struct group *group, const struct member_set *set, struct span span,
		    uint64_t usable, struct unfinished repair, struct member **stuck)
{
	unsigned cell = cell_of(span.offset >> group->row_shift);
	bool done = block_rewrite(group, set, span, usable, stuck);

	group->unfinished[cell] = repair;
	if (done == is_unfinished(group, cell)) {
		atomic_fetch_xor(&group->unfinished_cells, bit(cell));
		fault_seq_bump(&group->fault_seq, done ? -1 : 1);
	}
	return done;
}

/* A backup may have read the wrong bytes, or computed others of the row from them. */
static void note_correction(struct pmraid *vol, const struct group *group, struct span span)
{
	uint64_t row = span.offset >> group->row_shift;
	uint64_t first = volume_offset(vol, group, row * group->row_bytes);
	uint64_t last = volume_offset(vol, group, (row + 1) * group->row_bytes - 1);

	(void)changes_note(&vol->changes, &(struct pmraid_iov){ first, NULL, last + 1 - first }, 1);
}

/* Return: 0, an error, or -EAGAIN once a new fault is noted. */
static int try_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t wrong)
{
	const struct member_set *set = group_members(group);
	struct member *stuck;
	unsigned position;
	uint64_t readable;
	struct span span;
	int rc;

	wrong |= check_around(group, set, offset, &span);
	readable = span_usable(group, set, span);
	/*
	 * A member that helped to find the mismatch has gone. A guess is no ground for giving data
	 * up.
	 */
	if (!is_enough(group, readable & ~wrong))
		wrong = 0;
	if (set->blocked || member_set_has_dead(set))
		return -EAGAIN;
	rc = can_spare_unread(group, set, readable, span)
		     ? 0
		     : check_block_is_gone(vol, group, set, offset);
	if (!rc && has_sums(group))
		rc = sources_check(vol, group, span);
	if (!rc)
		rc = prepare_span(vol, group, set, span, readable & ~wrong);
	if (rc)
		return rc;
	if (set != group_members(group) ||
	    (has_sums(group) && readable != span_usable(group, set, span)) ||
	    (set->tracking && !dirty_mark(group, set, span)) ||
	    (has_sums(group) && wrong & readable &&
	     !sums_withdraw(group, set, wrong & readable, (struct span){ offset, BLOCK_BYTES })) ||
	    !rewrite(group, set, span, readable & ~wrong, (struct unfinished){ offset, wrong },
		     &stuck))
		return -EAGAIN;
	if (wrong)
		note_correction(vol, group, span);
	if (stuck && !group_can_spare(group, stuck) && !damage_is_fatal(&stuck->damage))
		return refuse(-EIO,
			      "poison at member offset %" PRIu64 " of %s cannot be cleared; "
			      "run as root, or replace the member",
			      offset, stuck->path);
	if (stuck)
		damage_kill(&stuck->damage, stuck->caps & MEMBER_TRANSIENT_ERRORS
						    ? "could not be read by its server"
						    : "has poison that cannot be cleared");
	for_each_bit (position, !is_enough(group, readable) ? 0 : set->live & ~readable)
		if (set->holder[position] != stuck)
			note_repair(vol, group, set->holder[position], span);
	/*
	 * A poisoned member's sums still stand, so they show up a source that was corrupt. Whatever
	 * cannot be mended now is met again by the next I/O there.
	 */
	if (has_sums(group))
		(void)mend_span(
			vol, group, span,
			&(struct mending){ .mode = MEND_NOW, .excused = ~(readable & ~wrong) });
	return 0;
}

static int repair_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t wrong)
{
	int rc = admit_repair(vol);

	if (rc)
		return rc;
	PROBE(heal_start, vol, group->first_slot, offset);
	atomic_fetch_add(&group->blocks_in_repair, 1);
	do {
		bool again = rc == -EAGAIN;

		rc = meta_record_failures(vol, group);
		if (!rc)
			rc = write_back_row(vol, group, offset);
		if (!rc && again)
			rc = check_space_for_retry(vol, group);
		if (!rc)
			rc = try_block(vol, group, offset, wrong);
	} while (rc == -EAGAIN);
	atomic_fetch_sub(&group->blocks_in_repair, 1);
	PROBE(heal_done, rc);
	return rc ? rc : meta_record_failures(vol, group);
}

static int finish_repair(struct pmraid *vol, struct group *group, unsigned cell)
{
	const struct unfinished *repair = &group->unfinished[cell];

	return is_unfinished(group, cell) ? repair_block(vol, group, repair->offset, repair->wrong)
					  : 0;
}

int heal_block(struct pmraid *vol, struct group *group, uint64_t offset, uint64_t wrong)
{
	int rc = finish_repair(vol, group, cell_of(offset >> group->row_shift));

	return rc ? rc : repair_block(vol, group, offset, wrong);
}

int heal_unfinished(struct pmraid *vol, struct group *group)
{
	uint64_t cells = atomic_load(&group->unfinished_cells);
	int error = write_back_group(vol, group);
	unsigned cell;

	for_each_bit (cell, cells) {
		int rc;

		lock_take(&group->locks[cell].lock);
		rc = finish_repair(vol, group, cell);
		lock_drop(&group->locks[cell].lock);
		error = rc ? rc : error;
	}
	return error;
}

static uint64_t next_bad_block(const struct group *group, uint64_t offset)
{
	const struct member_set *set = group_members(group);
	uint64_t next = UINT64_MAX;

	for (unsigned i = 0; i < set->count; i++)
		if (atomic_load(&set->all[i]->damage.listed))
			next = min64(next, damage_next(&set->all[i]->damage,
						       group->data_offset + offset));
	return next - group->data_offset;
}

int heal_span(struct pmraid *vol, struct group *group, struct span span)
{
	DEFER_CANCELLATION();
	int rc = member_set_has_dead(group_members(group)) ? meta_record_failures(vol, group) : 0;

	if (!rc)
		rc = write_back_row(vol, group, span.offset);
	if (vol->access != MEMBER_WRITE) {
		forget_transient_errors(group, group_members(group), span.offset);
		return rc;
	}
	if (!rc)
		rc = finish_repair(vol, group, cell_of(span.offset >> group->row_shift));
	for (uint64_t at = next_bad_block(group, span.offset); !rc && at < span.offset + span.len;
	     at = next_bad_block(group, at + BLOCK_BYTES))
		rc = heal_block(vol, group, at, 0);
	return rc;
}

int heal_sums(struct pmraid *vol, struct group *group, struct span span, struct mending *job)
{
	DEFER_CANCELLATION();
	int rc = 0;

	span = sectors_around(group, span);
	do {
		bool again = rc == -EAGAIN;

		rc = again ? meta_record_failures(vol, group) : 0;
		if (!rc)
			rc = heal_span(vol, group, span);
		if (!rc && again)
			rc = check_space_for_retry(vol, group);
		if (!rc)
			rc = mend_span(vol, group, span, job);
	} while (rc == -EAGAIN);
	return rc;
}

int heal_group(struct pmraid *vol, struct group *group)
{
	int rc = member_set_has_dead(group_members(group)) ? meta_record_failures(vol, group) : 0;

	(void)heal_unfinished(vol, group); /* the next I/O on those rows gets the error */
	for (uint64_t at = next_bad_block(group, 0); !rc && at < group->data_bytes;
	     at = next_bad_block(group, at + BLOCK_BYTES)) {
		struct lock *lock = row_lock(group, at >> group->row_shift);

		lock_take(lock);
		rc = heal_span(vol, group, (struct span){ at, BLOCK_BYTES });
		lock_drop(lock);
		/* A block that stays bad, and gives -EIO, does not stop the others being healed. */
		if (rc != -ENOMEM && !group_members(group)->blocked)
			rc = 0;
	}
	return rc;
}

/* Without its log a member may disagree with the others anywhere. */
int fail_unreadable_logs(struct pmraid *vol, struct group *group, uint64_t positions)
{
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, positions & set->live) {
		struct member *member = set->holder[position];

		if (member->caps & MEMBER_RECONNECTS && damage_is_fatal(&member->damage))
			continue;
		if (group_can_spare(group, member))
			meta_kill_and_refill(vol, member, "has a log that cannot be read");
		else if (!(vol->flags & PMRAID_OPEN_ACCEPT_LOSS))
			return refuse(
				-ENOTRECOVERABLE,
				"the log on %s cannot be read, and no other member can stand "
				"in: writes that were in flight may be inconsistent; open with "
				"PMRAID_OPEN_ACCEPT_LOSS and then scrub",
				member->path);
	}
	return meta_record_failures(vol, group);
}
