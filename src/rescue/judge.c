/* SPDX-License-Identifier: BSD-3-Clause */
/* Judging each member against the head: which slot it is for, and what it may have missed. */
#include "meta/beat.h"
#include "meta/health.h"
#include "meta/history.h"
#include "meta/superblock_io.h"
#include "rescue/private.h"

static void rate(struct entry *entry, enum standing standing, const char *why)
{
	entry->standing = standing;
	entry->why = why;
}

static bool is_joiner(const struct slot_state *slot, const uint8_t uuid[UUID_BYTES])
{
	return slot->joining && same_uuid(slot->joiner, uuid);
}

static unsigned find_slot(const struct state *state, const uint8_t uuid[UUID_BYTES])
{
	for (unsigned slot = 0; slot < state->slot_count; slot++)
		if (same_uuid(state->slots[slot].holder, uuid) ||
		    is_joiner(&state->slots[slot], uuid))
			return slot;
	return PMRAID_NO_SLOT;
}

/*
 * Only a writer leaves records, and its close retires them. Those that a replace leaves on a plain
 * group stay, and so say nothing.
 */
static bool has_records(const struct group *group, struct member *member)
{
	for (unsigned cell = 0; group->tolerance && cell < LOG_CELLS; cell++) {
		char header[RECORD_HEADER_BYTES];
		struct record record;

		if (member_load(member, cell_offset(group, cell), header, sizeof(header)) &&
		    record_decode(header, &record))
			return true;
	}
	return false;
}

/* Whether a wiped member's rescue copy says what its superblocks did. */
static bool is_up_to_date(const struct group *group, const struct entry *entry)
{
	const struct state *own = state_of(entry->candidate);

	return superblock_is_sealed(entry->member, own) &&
	       (own->in_use || own->features.incompatible || !has_records(group, entry->member));
}

static void judge_wiped_holder(const struct state *head, const struct group *group,
			       struct entry *entry)
{
	const struct state *own = state_of(entry->candidate);
	bool same_epoch = own->epoch_id == head->epoch_id;
	bool up_to_date = is_up_to_date(group, entry);

	if (!same_epoch && (up_to_date || own->in_use))
		rate(entry, STANDING_STALE, "is an old copy, and was wiped");
	else if (up_to_date)
		rate(entry, STANDING_COMPLETE, "has lost its superblocks");
	else
		rate(entry, STANDING_UNPROVEN,
		     "has lost its superblocks, and its rescue copy may be out of date");
}

/* Whether the dirty map, where there is one, names all that a failed holder has missed. */
static bool is_tracked(const struct state *head, const struct entry *entry)
{
	const struct slot_state *slot = &head->slots[entry->slot];
	const struct state *own = state_of(entry->candidate);
	uint32_t count;

	if (entry->candidate->wiped || !slot->left_id || !history_has(own, slot->left_id) ||
	    history_went_on(head, own, slot->left_id) ||
	    shut_down_unsafely(entry->member, slot->holder_baseline) ||
	    !heartbeat_read(entry->member, slot->left_id, &count))
		return false;
	if (!slot->left_heartbeat)
		return !count;
	return !heartbeat_lags(count, slot->left_heartbeat - 1) &&
	       !heartbeat_lags(slot->left_heartbeat - 1, count);
}

/*
 * The first epoch of a rescue records each member that it takes as a joiner that is filled, with
 * the member's own epoch for a `left_id`. No rebuild leaves a slot like that.
 */
static bool is_being_taken(const struct slot_state *slot, const struct group *group)
{
	return slot->joining && !slot->partial && slot->left_id &&
	       same_uuid(slot->holder, slot->joiner) && slot->checkpoint == group->data_bytes;
}

static void judge_joiner(const struct state *head, const struct group *group, struct entry *entry,
			 bool current)
{
	const struct slot_state *slot = &head->slots[entry->slot];

	entry->joins = true;
	if (is_being_taken(slot, group) &&
	    (current || state_of(entry->candidate)->epoch_id == slot->left_id)) {
		rate(entry, STANDING_COMPLETE, "was taken by a rescue that was cut short");
		entry->resumed = true;
	} else if (!current || (entry->candidate->wiped && !is_up_to_date(group, entry))) {
		rate(entry, STANDING_STALE, "was being rebuilt, and is out of date");
	} else {
		rate(entry, STANDING_JOINING, "was being rebuilt");
		/* A write to a plain group may have been in flight as the rebuild passed it. */
		entry->filled = head->in_use && !group->tolerance ? 0 : slot->checkpoint;
		entry->tracked = slot->partial;
	}
}

static void judge_in_slot(const struct pmraid_rescue *rescue, struct entry *entry,
			  uint32_t highest_heartbeat)
{
	const struct state *head = head_state(rescue);
	const struct slot_state *slot = &head->slots[entry->slot];
	const struct group *group = group_of_slot(rescue->vol, entry->slot);
	const struct candidate *candidate = entry->candidate;
	bool lagging = !candidate->wiped && heartbeat_lags(entry->heartbeat, highest_heartbeat);
	bool current = history_has(state_of(candidate), head->epoch_id) && !lagging;
	bool joins = is_joiner(slot, entry->member->uuid);

	if (candidate->loser) {
		rate(entry, STANDING_STALE, "was written apart from the winner");
	} else if (joins) {
		judge_joiner(head, group, entry, current);
	} else if (slot->failed) {
		rate(entry, STANDING_STALE, "has failed");
		entry->tracked = is_tracked(head, entry);
	} else if (candidate->wiped) {
		judge_wiped_holder(head, group, entry);
	} else if (current) {
		rate(entry, STANDING_CURRENT, "is current");
	} else {
		rate(entry, STANDING_STALE, "is an old copy");
	}
	if (entry->standing <= STANDING_UNPROVEN)
		entry->filled = group->data_bytes;
	/* The recovery that follows a rescue has to see an unsafe shutdown of the others. */
	entry->baseline = entry->standing == STANDING_STALE ? baseline_of(entry->member)
			  : joins			    ? slot->joiner_baseline
							    : slot->holder_baseline;
	if (entry->standing != STANDING_STALE || candidate->wiped)
		return;
	if (superblock_was_erased(entry->member))
		rate(entry, STANDING_NONE, "is stale, and something else has written to it");
}

static void judge_member(const struct pmraid_rescue *rescue, struct entry *entry,
			 uint32_t highest_heartbeat)
{
	const struct state *head = head_state(rescue);
	struct member *member = entry->member;
	const struct zone_shape *zone;

	if (!entry->candidate->superblock) {
		rate(entry, STANDING_NONE,
		     superblocks_are_vacant(member)
			     ? "has no superblock, and no rescue copy of one"
			     : "starts with something that is neither a superblock nor zeros");
		return;
	}
	entry->slot = find_slot(head, member->uuid);
	if (entry->slot == PMRAID_NO_SLOT) {
		rate(entry, STANDING_NONE,
		     member->spare ? "is a spare" : "was replaced or detached, and has no slot");
		return;
	}
	zone = &head->zones[zone_of_slot(head, entry->slot)];
	volume_adopt(rescue->vol, member, entry->slot);
	if (member->bytes < zone_member_bytes(head, zone))
		rate(entry, STANDING_NONE, "is too short");
	else if (check_remote_level(member->path, head->level))
		rate(entry, STANDING_NONE, "is remote, which only a mirror's member can be");
	else
		judge_in_slot(rescue, entry, highest_heartbeat);
}

void judge_members(struct pmraid_rescue *rescue)
{
	const struct state *head = head_state(rescue);
	uint32_t highest = 0;

	for_each_entry(entry, rescue)
	{
		struct candidate *candidate = &rescue->scan->at[entry - rescue->entries];

		*entry = (struct entry){ .candidate = candidate,
					 .member = candidate->member,
					 .slot = PMRAID_NO_SLOT,
					 .use = PMRAID_RESCUE_UNUSED };
		if (!describes_volume(candidate))
			continue;
		candidate->loser = have_diverged(rescue->head, candidate);
		if (head->in_use)
			(void)heartbeat_read(entry->member, head->epoch_id, &entry->heartbeat);
		highest = (uint32_t)max64(highest, entry->heartbeat);
	}
	for_each_entry(entry, rescue) judge_member(rescue, entry, highest);
}
