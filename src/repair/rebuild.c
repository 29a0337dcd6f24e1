/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/rebuild.h"

#include <inttypes.h>

#include "group/block.h"
#include "group/dirty.h"
#include "group/refill.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "map/stand_ins.h"
#include "meta/departed.h"
#include "meta/query.h"
#include "meta/reserve.h"
#include "meta/slots.h"
#include "repair/findings.h"
#include "repair/private.h"

/* A crash costs at most this share of the rebuild, and at most a GiB of it. */
#define CHECKPOINTS 16

unsigned rebuild_next_slot(const struct pmraid *vol)
{
	unsigned found = PMRAID_NO_SLOT;

	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);

		if (set->joining & ~set->live)
			return group->first_slot + lowest_bit(set->joining & ~set->live);
		if (set->joining && found == PMRAID_NO_SLOT)
			found = group->first_slot + lowest_bit(set->joining);
	}
	return found;
}

/* One redundant holder shows that a block is wrong, and a second shows on which member. */
static bool can_prove(const struct group *group, const struct member_set *set)
{
	return count_bits(set->live) >= group->data_members + 2;
}

/* Rewrites the blocks that the other holders prove wrong, so that the joiner does not get them. */
static int correct_span(struct repair *repair, struct group *group, struct span span)
{
	const struct member_set *set = group_members(group);
	int rc = 0;

	if (!can_prove(group, set) || (set->slow && span_agrees(group, set, span)))
		return 0;
	for (uint64_t at = span.offset; !rc && at < span.offset + span.len; at += BLOCK_BYTES) {
		bool proved;
		uint64_t wrong = block_check(group, group_members(group), at, &proved);

		if (!wrong || !proved)
			continue;
		count_wrong(group, wrong, BLOCK_BYTES);
		rc = heal_block(repair->vol, group, at, wrong);
		repair->rebuild.corrected_bytes += BLOCK_BYTES;
		if (repair->rebuild.corrected_bytes <= MOST_MISMATCH_EVENTS * BLOCK_BYTES)
			event_raise(&repair->vol->events, PMRAID_EVENT_MISMATCH,
				    (struct subject){ group->first_slot + lowest_bit(wrong),
						      set->holder[lowest_bit(wrong)], at,
						      BLOCK_BYTES },
				    "slot %u disagrees with the others at member offset %" PRIu64
				    ": it is wrong, and the rebuild uses theirs",
				    group->first_slot + lowest_bit(wrong), at);
	}
	return rc;
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int try_copy(struct repair *repair, struct group *group, struct span span, bool again)
{
	const struct member *joiner = repair->rebuild.joiner;
	struct pmraid *vol = repair->vol;
	const struct member_set *set;
	struct pending pending;
	bool whole;
	int rc = meta_record_failures(vol, group);

	if (!rc)
		rc = heal_span(vol, group, span);
	if (!rc && again && has_sums(group))
		rc = check_space_for_retry(vol, group);
	/* The copy verifies its sources, and fails if one needs this. Sums also go before votes. */
	if (!rc && has_sums(group) && (again || can_prove(group, group_members(group))))
		rc = heal_sums(vol, group, span, &(struct mending){ .mode = MEND_NOW });
	if (!rc)
		rc = correct_span(repair, group, span);
	if (!rc)
		rc = check_joiner(group, joiner);
	if (rc)
		return rc;
	set = group_members(group);
	pending_init(&pending);
	whole = span_refill_joiners(group, set, bit(joiner->slot - group->first_slot), span, true,
				    &pending);
	/*
	 * The copy is durable before a checkpoint says so, and before a write to the row follows
	 * it.
	 */
	whole &= pending_fence(&pending, FENCE_REBUILT);
	return whole && set == group_members(group) ? 0 : -EAGAIN;
}

static int copy_span(struct repair *repair, struct group *group, struct span span)
{
	struct lock *lock = row_lock(group, span.offset >> group->row_shift);
	int rc = 0;

	lock_take(lock);
	do
		rc = try_copy(repair, group, span, rc == -EAGAIN);
	while (rc == -EAGAIN);
	lock_drop(lock);
	return rc;
}

/*
 * Makes the joiner the holder. No write may be in flight, as its records would be on too few
 * members of the new set.
 */
static int promote(struct pmraid *vol, struct group *group, const struct member *joiner)
{
	int rc = heal_group(vol, group);

	if (rc)
		return rc;
	group_lock_all(group);
	/* A write that a second loss cut short may have reached the parity and not the joiner. */
	rc = meta_record_failures(vol, group);
	/* A row that some member is behind in still needs its record, which the joiner may lack. */
	for (uint64_t row = 0, cells = 0; !rc && cells != UINT64_MAX; cells |= bit(cell_of(row++)))
		rc = write_back_row(vol, group, row_offset(group, row));
	if (!rc)
		rc = meta_promote(vol, (struct member *)joiner);
	group_unlock_all(group);
	meta_release_departed(vol);
	stand_ins_trim(vol);
	if (!rc && group_members(group)->holder[joiner->slot - group->first_slot] != joiner)
		rc = check_joiner(group, joiner);
	return rc;
}

static int begin(struct repair *repair, unsigned slot)
{
	struct pmraid *vol = repair->vol;
	const struct group *group = group_of_slot(vol, slot);
	const struct member *joiner = group_members(group)->joiner[slot - group->first_slot];
	int rc = meta_admit(vol, ALLOW_WRITES);

	repair->rebuild.joiner = joiner;
	if (rc || !joiner)
		return rc;
	repair->rebuild.partial = meta_slot(vol, slot).recorded.partial;
	repair->rebuild.checkpoint = meta_filled(vol, slot);
	repair->report.slot = slot;
	repair->report.copied_bytes = repair->rebuild.corrected_bytes = 0;
	job_begin(repair, repair->rebuild.checkpoint);
	event_raise(&vol->events, PMRAID_EVENT_REBUILD_STARTED,
		    (struct subject){ slot, joiner, repair->rebuild.checkpoint,
				      group->data_bytes - repair->rebuild.checkpoint },
		    "slot %u is being rebuilt%s", slot,
		    repair->rebuild.partial ? ", where its member missed writes" : "");
	return 0;
}

static void announce_finish(struct pmraid *vol, struct subject subject)
{
	uint64_t lost = meta_summary(vol).lost_bytes;

	if (lost)
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FINISHED, subject,
			    "slot %u is rebuilt, but %" PRIu64
			    " bytes of the volume are lost; see pmraid detail",
			    subject.slot, lost);
	else
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FINISHED, subject,
			    "slot %u is rebuilt", subject.slot);
}

static void end(struct repair *repair, int rc)
{
	const struct member *joiner = repair->rebuild.joiner;
	struct subject subject = { .slot = joiner->slot, .member = joiner };
	const struct group *group = group_of_slot(repair->vol, joiner->slot);

	job_keep_error(repair, rc);
	if (rc)
		event_raise(&repair->vol->events, PMRAID_EVENT_REBUILD_FAILED, subject,
			    "the rebuild of slot %u stopped: %s", joiner->slot, pmraid_errormsg());
	else
		announce_finish(repair->vol, subject);
	/* If the joiner is what broke, fail it now, so that another can take its place. */
	(void)meta_record_failures(repair->vol, group_of_slot(repair->vol, joiner->slot));
	repair->rebuild.halted =
		rc && group_members(group)->joiner[joiner->slot - group->first_slot] == joiner;
	repair->rebuild.lacked_space =
		rc == -ENOSPC && ran_out_of_space_since(&repair->vol->no_space, repair->began_ns);
	repair->rebuild.joiner = NULL;
	job_begin(repair, repair->scrub.done_bytes);
}

static int fill(struct repair *repair, struct group *group, uint64_t budget, uint64_t *copied)
{
	const struct member *joiner = repair->rebuild.joiner;
	uint64_t at = meta_filled(repair->vol, joiner->slot);
	int rc = check_joiner(group, joiner);

	while (!rc && at < group->data_bytes && *copied < budget) {
		uint64_t len = group->data_bytes - at;

		/* A region that is written from now on is written on the joiner too. */
		if (repair->rebuild.partial && !is_dirty(group, at)) {
			len = clip_to_unit(at, len, bit(group->dirty_shift));
		} else {
			len = clip_to_unit(at, min64(len, budget - *copied),
					   most_locked_bytes(group));
			rc = copy_span(repair, group, (struct span){ at, len });
			*copied += len;
		}
		if (!rc)
			meta_set_filled(repair->vol, joiner->slot, at += len);
	}
	return rc;
}

void rebuild_notice_space(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	unsigned slot = rebuild_next_slot(vol);
	struct group *group;
	int rc;

	if (!repair->rebuild.halted || !repair->rebuild.lacked_space || slot == PMRAID_NO_SLOT)
		return;
	group = group_of_slot(vol, slot);
	rc = write_back_group(vol, group);
	if (!rc)
		rc = meta_reserve_metadata(vol);
	if (rc || check_space_for_retry(vol, group))
		return;
	repair->rebuild.halted = false;
	job_keep_error(repair, 0);
}

void rebuild_notice_loss(struct repair *repair)
{
	const struct member *joiner = repair->rebuild.joiner;
	int rc = joiner ? check_joiner(group_of_slot(repair->vol, joiner->slot), joiner) : 0;

	if (rc)
		end(repair, rc);
}

uint64_t rebuild_slice(struct repair *repair, uint64_t budget)
{
	struct pmraid *vol = repair->vol;
	unsigned slot =
		repair->rebuild.joiner ? repair->rebuild.joiner->slot : rebuild_next_slot(vol);
	struct group *group;
	uint64_t copied = 0;
	uint64_t at;
	int rc;

	if (slot == PMRAID_NO_SLOT)
		return 0;
	group = group_of_slot(vol, slot);
	rc = repair->rebuild.joiner ? 0 : begin(repair, slot);
	if (!repair->rebuild.joiner)
		return 0;
	if (!rc) {
		job_bind_near(repair, repair->rebuild.joiner->node);
		rc = fill(repair, group, budget, &copied);
	}
	repair->report.copied_bytes += copied;
	at = meta_filled(vol, slot);
	if (!rc && at == group->data_bytes) {
		end(repair, promote(vol, group, repair->rebuild.joiner));
		return copied;
	}
	if (!rc && at - repair->rebuild.checkpoint >= min64(group->data_bytes / CHECKPOINTS, GIB)) {
		repair->rebuild.checkpoint = at;
		rc = meta_checkpoint(vol);
	}
	if (rc)
		end(repair, rc);
	return copied;
}
