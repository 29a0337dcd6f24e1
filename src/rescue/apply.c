/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Carrying out a plan, in two epochs. The logs are the evidence for some ranges in doubt, so they
 * cannot be retired before those are recorded, and the volume must not open until they are.
 *
 *   1. The ranges are lost, and each member that is taken is a joiner, so its group stays shut.
 *   2. The logs are retired, and those members hold their slots.
 *
 * No data changes, only checksums that were destroyed. After a crash between the two, judge.c
 * knows the joiners again.
 */
#include <stdlib.h>

#include "base/system.h"
#include "group/log.h"
#include "member/space.h"
#include "meta/history.h"
#include "meta/superblock_io.h"
#include "rescue/private.h"

#define FLUSH_BYTES (16 * MIB)

struct application {
	struct pmraid_rescue *rescue;
	struct pending pending;
	struct state now, next;
	char encoded[SUPERBLOCK_BYTES];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_used(it, rescue) for_each_entry(it, rescue) if (it->use != PMRAID_RESCUE_UNUSED)
/* NOLINTEND(bugprone-macro-parentheses) */

static void describe_slot(const struct pmraid_rescue *rescue, unsigned index,
			  struct slot_state *slot)
{
	const struct entry *entry = rescue->slots[index];
	const struct slot_state was = *slot;

	if (will_hold(entry)) {
		*slot = (struct slot_state){ .holder_baseline = entry->baseline };
		memcpy(slot->holder, entry->member->uuid, UUID_BYTES);
		if (same_uuid(was.holder, slot->holder))
			slot->holder_errors = was.holder_errors;
		return;
	}
	slot->failed = true;
	slot->joining = entry && entry->use == PMRAID_RESCUE_REBUILT;
	slot->partial = false;
	slot->checkpoint = 0;
	if (!was.failed)
		slot->left_branch = head_state(rescue)->branch_id;
	if (slot->joining) {
		memcpy(slot->joiner, entry->member->uuid, UUID_BYTES);
		slot->joiner_baseline = entry->baseline;
	}
	/* The dirty map goes on only for a member that had left a group which stays as it is. */
	if (!was.failed || was.joining || slot->joining ||
	    rescue->taken_over & group_bit(rescue, group_of_slot(rescue->vol, index))) {
		slot->left_id = 0;
		slot->left_heartbeat = 0;
	}
}

void describe_outcome(const struct pmraid_rescue *rescue, struct state *state)
{
	*state = *head_state(rescue);
	for (unsigned index = 0; index < state->slot_count; index++)
		describe_slot(rescue, index, &state->slots[index]);
}

/* Has the first epoch take a member in as judge.c's is_being_taken() expects. */
static void describe_taking(const struct pmraid_rescue *rescue, const struct entry *entry,
			    struct slot_state *slot)
{
	slot->failed = slot->joining = true;
	memcpy(slot->joiner, slot->holder, UUID_BYTES);
	slot->joiner_baseline = entry->baseline;
	slot->checkpoint = group_of_slot(rescue->vol, entry->slot)->data_bytes;
	slot->left_id = state_of(entry->candidate)->epoch_id;
}

static int check_members(struct pmraid_rescue *rescue)
{
	for_each_used(entry, rescue)
	{
		struct member *member = entry->member;

		fingerprints_verify(member);
		if (damage_is_fatal(&member->damage))
			return refuse(-EIO, "%s %s; %s, and run the rescue again", member->path,
				      member->damage.cause, member_remedy(member));
	}
	return 0;
}

/* A wiped member has no fingerprints, so it is looked at again. */
static int check_still_wiped(const struct entry *entry)
{
	struct superblock *copy = NULL;
	int rc = superblock_read(entry->member, &copy);
	bool same;

	if (superblock_is_unknown(rc))
		return rc;
	free(copy);
	same = rc < 0 && superblocks_are_vacant(entry->member);
	rc = superblock_read_rescue_copy(entry->member, &copy);
	same = same && !rc &&
	       same_uuid(copy->owner.uuid, entry->candidate->superblock->owner.uuid) &&
	       copy->state.epoch_id == state_of(entry->candidate)->epoch_id;
	free(copy);
	if (rc == -ENOMEM)
		return no_memory();
	return same ? 0
		    : refuse(-EIO, "%s has changed since the plan was made; run the rescue again",
			     entry->member->path);
}

static int prepare(struct pmraid_rescue *rescue)
{
	int rc = check_members(rescue);

	for_each_used(entry, rescue)
	{
		if (!rc && entry->candidate->wiped)
			rc = check_still_wiped(entry);
		if (!rc && means_no_space(member_allocate_metadata(entry->member)))
			rc = refuse(-ENOSPC, "%s has no space for its metadata; free some",
				    entry->member->path);
	}
	return rc;
}

/* Recovery would have flushed the rows that a killed process left in the caches. */
static void flush_data(struct application *app, const struct group *group)
{
	struct pmraid_rescue *rescue = app->rescue;
	unsigned position;

	for (uint64_t at = 0, len; at < group->data_bytes; at += len) {
		len = min64(group->data_bytes - at, FLUSH_BYTES);
		for_each_bit (position, all_holders(rescue, group))
			member_flush(entry_at(rescue, group, position)->member,
				     group->data_offset + at, len, &app->pending);
		show_progress(rescue, at + len);
	}
	for_each_bit (position, has_sums(group) ? all_holders(rescue, group) : 0)
		member_flush(entry_at(rescue, group, position)->member, group->sums.offset,
			     zone_sums_bytes(
				     &app->now,
				     &app->now.zones[zone_of_slot(&app->now, group->first_slot)]),
			     &app->pending);
	rescue->done_bytes += group->data_bytes;
}

static int flush_findings(struct application *app)
{
	struct pmraid_rescue *rescue = app->rescue;

	for_each_group (group, rescue->vol->geometry) {
		int rc = restore_sums(rescue, group, &app->pending);

		if (rc)
			return rc;
	}
	rescue->done_bytes = 0;
	for_each_group (group, rescue->vol->geometry)
		if (rescue->taken_over & group_bit(rescue, group) &&
		    (app->now.in_use ||
		     holders_of(rescue, group, STANDING_UNPROVEN, STANDING_STALE)))
			flush_data(app, group);
	for_each_used(entry, rescue)
	{
		struct member *member = entry->member;

		if (entry->candidate->wiped)
			superblocks_begin_anew(member, &app->pending);
		else
			superblock_flush_found(member, &app->pending);
	}
	/* What the plan has read is durable before a superblock is overwritten, or relies on it. */
	pending_fence(&app->pending, FENCE_EPOCH_FOUND);
	return check_members(rescue);
}

/* An epoch that descends from all that the members know, so that the others are merely stale. */
static struct epoch add_epoch(struct application *app)
{
	struct epoch epoch = { history_next_number(&app->now), random_id(), true };

	for_each_entry(entry, app->rescue) if (describes_volume(entry->candidate)) epoch.number =
		max64(epoch.number, history_next_number(state_of(entry->candidate)));
	history_add(&app->now, epoch);
	return epoch;
}

static void add_losers(const struct pmraid_rescue *rescue, struct state *next)
{
	for (size_t i = 0; i < rescue->scan->count; i++) {
		const struct candidate *candidate = &rescue->scan->at[i];

		for (unsigned n = 0; candidate->loser && n < state_of(candidate)->history_count;
		     n++) {
			const struct state *lost = state_of(candidate);
			struct epoch epoch = { lost->history[n].number, lost->history[n].id, true };

			if (epoch.id == lost->epoch_id || epoch.id == lost->branch_id)
				history_add(next, epoch);
		}
	}
}

/*
 * In the first epoch a member that is being taken gets no proposal: that comes with the head's
 * state, with which it would pass for current. And its rescue copy, which may be all that it has,
 * is not overwritten before it has a superblock again.
 */
static int commit(struct application *app, bool first)
{
	struct pmraid_rescue *rescue = app->rescue;
	struct epoch epoch = add_epoch(app);
	struct state *next = &app->next;
	int rc;

	for_each_used(entry, rescue) if (!first || entry->standing == STANDING_CURRENT)(void)
		superblock_write_one(entry->member, &app->now, app->encoded, &app->pending);
	/* Each holder has the proposal, and retired logs, before any has the epoch. */
	pending_fence(&app->pending, FENCE_EPOCH_PROPOSED);
	rc = check_members(rescue);
	if (rc)
		return rc;

	next->epoch_number = epoch.number;
	next->epoch_id = next->branch_id = epoch.id;
	next->horizon = app->now.horizon;
	next->history_count = app->now.history_count;
	memcpy(next->history, app->now.history, sizeof(next->history));
	add_losers(rescue, next);
	for_each_used(entry, rescue)
	{
		entry->member->spare = false;
		if (first)
			(void)superblock_write_one(entry->member, next, app->encoded,
						   &app->pending);
		else
			superblock_write(entry->member, next, app->encoded, &app->pending);
	}
	/* Every member has the epoch before a log is retired, or the rescue is said to be done. */
	pending_fence(&app->pending, FENCE_EPOCH_COMMITTED);
	for_each_used(entry, rescue) member_deep_flush(
		entry->member, superblock_offset(entry->member->sequence), LINE_BYTES);
	app->now = *next;
	return check_members(rescue);
}

static void retire_logs(struct application *app)
{
	struct pmraid_rescue *rescue = app->rescue;

	for_each_used(entry, rescue)
	{
		const struct group *group = group_of_slot(rescue->vol, entry->slot);

		if (!keeps_lanes(rescue, entry))
			log_retire_all(group, entry->member, &app->pending);
		else if (rescue->taken_over & group_bit(rescue, group))
			for (unsigned cell = 0; cell < LOG_CELLS; cell++)
				member_store(entry->member, cell_offset(group, cell), NULL,
					     RECORD_HEADER_BYTES, &app->pending);
	}
}

static int run_epochs(struct application *app)
{
	struct pmraid_rescue *rescue = app->rescue;
	int rc;

	app->now = *head_state(rescue);
	for_each_used(entry, rescue) if (entry->standing == STANDING_CURRENT)
		history_carry_proposals(&app->now, state_of(entry->candidate));
	rc = flush_findings(app);
	if (rc)
		return rc;
	describe_outcome(rescue, &app->next);
	app->next.lost = rescue->lost;
	for_each_used(entry, rescue) if (will_hold(entry) && !keeps_lanes(rescue, entry))
		describe_taking(rescue, entry, &app->next.slots[entry->slot]);
	rc = commit(app, true);
	if (rc)
		return rc;
	retire_logs(app);
	describe_outcome(rescue, &app->next);
	app->next.lost = rescue->lost;
	return commit(app, false);
}

int apply_plan(struct pmraid_rescue *rescue)
{
	struct application *app;
	int rc = prepare(rescue);

	if (rc)
		return rc;
	app = malloc(sizeof(*app));
	if (!app)
		return no_memory();
	app->rescue = rescue;
	pending_init(&app->pending);
	rc = run_epochs(app);
	free(app);
	return rc;
}
