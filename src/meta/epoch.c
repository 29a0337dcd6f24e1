/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Changing what the superblocks say. An epoch is proposed, and then committed, on every survivor:
 * each holder and joiner that is not dead.
 */
#include "group/dirty.h"
#include "meta/health.h"
#include "meta/history.h"
#include "meta/private.h"
#include "meta/superblock_io.h"
#include "meta/superseded.h"

/* An epoch vouches for its members and overwrites the evidence, so they are verified first. */
static void find_survivors(const struct meta *meta, struct member_list *survivors)
{
	membership_list_alive(meta->now, survivors);
	for (unsigned i = 0; i < survivors->count; i++)
		fingerprints_verify(survivors->at[i]);
	membership_list_alive(meta->now, survivors);
}

static bool survives(const struct member_list *survivors, const uint8_t uuid[UUID_BYTES])
{
	for (unsigned i = 0; i < survivors->count; i++)
		if (same_uuid(survivors->at[i]->uuid, uuid))
			return true;
	return false;
}

/*
 * The epoch from which a member that is leaving can later catch up by the dirty map; 0 if it will
 * need a full copy. An absent member can catch up, unless it is a lagging copy. A member that died
 * can do so only if it lost its connection: a thread that was writing to it still holds the row's
 * lock, and marks the row in the dirty map.
 */
static uint64_t left_id_of(const struct meta *meta, unsigned slot, const struct member *member)
{
	bool can =
		member ? member->caps & MEMBER_RECONNECTS && !atomic_load(&member->needs_full_copy)
		       : !meta->now->slots[slot].lagging;

	return can ? meta->now->state.epoch_id : 0;
}

static void record_left(const struct meta *meta, struct slot_state *slot, uint64_t left_id)
{
	slot->left_id = left_id;
	slot->left_heartbeat = left_id ? heartbeat_count(meta->now) + 1 : 0;
}

static void record_departures(struct meta *meta, const struct member_list *survivors)
{
	struct membership *now = meta->now;

	for (unsigned index = 0; index < meta->next.slot_count; index++) {
		struct slot_state *slot = &meta->next.slots[index];

		if (slot->joining && !survives(survivors, slot->joiner)) {
			uint64_t left_id = left_id_of(meta, index, now->slots[index].joiner);

			/*
			 * A re-added member that dies while this very epoch takes it in has not
			 * seen it, so the record of when it first left still holds.
			 */
			if (slot->partial && (now->state.slots[index].joining || !left_id))
				record_left(meta, slot, left_id);
			slot->joining = slot->partial = false;
			slot->checkpoint = 0;
		}
		if (!slot->failed && !survives(survivors, slot->holder)) {
			slot->failed = true;
			slot->left_branch = now->state.branch_id;
			record_left(meta, slot, left_id_of(meta, index, now->slots[index].holder));
		}
		if (now->slots[index].cut && slot->failed && !slot->joining)
			record_left(meta, slot, 0);
	}
}

static void record_progress_and_health(struct meta *meta, const struct member_list *survivors)
{
	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];
		struct slot_state *slot = &meta->next.slots[member->slot];

		if (slot->joining && same_uuid(slot->joiner, member->uuid)) {
			slot->joiner_baseline = baseline_of(member);
			slot->checkpoint = atomic_load(&meta->now->slots[member->slot].filled);
		} else if (same_uuid(slot->holder, member->uuid)) {
			slot->holder_baseline = baseline_of(member);
			slot->holder_errors = damage_errors(&member->damage);
			if (slot->holder_errors.repaired_bytes || slot->holder_errors.wrong_bytes)
				meta->next.features.compatible |= bit(FEATURE_FINDINGS);
		}
	}
}

static bool lets_go_of_a_member(const struct state *state, const struct state *next)
{
	for (unsigned index = 0; index < state->slot_count; index++) {
		const struct slot_state *was = &state->slots[index];
		const struct slot_state *is = &next->slots[index];
		bool same_holder = same_uuid(was->holder, is->holder);
		bool joiner_holds = !is->failed && same_uuid(was->joiner, is->holder);

		if (!was->failed && (is->failed || !same_holder))
			return true;
		if (was->joining && !is->joining && !joiner_holds)
			return true;
	}
	return false;
}

/*
 * The dirty maps are not used until the epoch is committed, so the proposal's fence is enough to
 * make them durable.
 */
static void start_dirty_maps(struct meta *meta, const struct member_list *survivors)
{
	struct pmraid *vol = meta->vol;
	struct membership *now = meta->now;

	for_each_group (group, vol->geometry) {
		bool running = atomic_load(&vol->published.allows) & ALLOW_WRITES;
		bool was_tracking = state_tracks(&now->state, group);

		if (!state_tracks(&meta->next, group) || (was_tracking && running))
			continue;
		dirty_reset(group);
		for (unsigned i = 0; was_tracking && i < group->width; i++)
			if (is_alive(now->slots[group->first_slot + i].holder))
				dirty_load(group, now->slots[group->first_slot + i].holder);
		for (unsigned i = 0; i < survivors->count; i++)
			if (group_of_slot(vol, survivors->at[i]->slot) == group)
				dirty_store(group, survivors->at[i], &meta->pending);
	}
}

/*
 * Kills a member whose superblocks something else has just overwritten. The one that this epoch
 * wrote may have landed in the middle of that, and would hide it.
 */
static void verify_written(struct member *member)
{
	unsigned destroyed = fingerprints_destroyed(member);

	fingerprints_verify(member);
	if (fingerprints_destroyed(member) != destroyed)
		damage_kill(&member->damage, "was overwritten while its superblocks were written");
}

/* Writes a state to every survivor, durably. Return: false if a member died. */
static bool write_everywhere(struct meta *meta, const struct member_list *survivors,
			     const struct state *state, enum fence_site site)
{
	bool all = true;

	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];

		/* A spare stays a spare until the epoch that gives it a slot is committed. */
		member->spare &= site == FENCE_EPOCH_PROPOSED;
		superblock_write(member, state, meta->encoded, &meta->pending);
	}
	pending_fence(&meta->pending, site);
	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];

		if (!(member->caps & MEMBER_SLOW))
			verify_written(member);
		if (is_alive(member))
			member_deep_flush(member, superblock_offset(member->sequence), LINE_BYTES);
		all &= is_alive(member);
	}
	return all;
}

static void flush_superblocks(struct meta *meta, const struct member_list *survivors)
{
	for (unsigned i = 0; i < survivors->count; i++)
		superblock_flush_found(survivors->at[i], &meta->pending);
	/*
	 * The last superblock that a killed process wrote is durable before the older copy is
	 * overwritten.
	 */
	pending_fence(&meta->pending, FENCE_EPOCH_FOUND);
	meta->superblocks_durable = true;
}

enum attempt {
	ATTEMPT_DONE,
	ATTEMPT_NOT_COMMITTED, /* a member died during the proposal */
	ATTEMPT_COMMITTED      /* but a member died, which is still to be recorded */
};

/* `reshaping` may be NULL. Its new members join the survivors. */
static enum attempt propose_and_commit(struct meta *meta, struct member_list *survivors,
				       struct reshaping *reshaping)
{
	struct membership *now = meta->now;
	struct state *state = &now->state;
	struct state *next = &meta->next;
	struct epoch epoch = { next->epoch_number, next->epoch_id,
			       lets_go_of_a_member(state, next) };
	unsigned added = reshaping ? reshaping->change->renumbering.added : 0;
	bool everywhere;

	for (unsigned i = 0; i < added; i++) {
		if (!reshaping->members[i]->spare)
			continue;
		superblock_flush_found(reshaping->members[i], &meta->pending);
		meta->superblocks_durable = false;
	}
	if (!meta->superblocks_durable)
		flush_superblocks(meta, survivors);
	start_dirty_maps(meta, survivors);
	history_add(state, epoch);
	for (unsigned i = 0; i < added; i++)
		survivors->at[survivors->count++] = reshaping->members[i];
	/* Every survivor has the proposal before any has the epoch, so none is taken for stale. */
	if (!write_everywhere(meta, survivors, state, FENCE_EPOCH_PROPOSED))
		return ATTEMPT_NOT_COMMITTED;

	next->horizon = state->horizon;
	next->history_count = state->history_count;
	memcpy(next->history, state->history, sizeof(next->history));
	if (epoch.branch)
		next->branch_id = epoch.id;
	for (; now->loser_count; now->loser_count--)
		history_add(next, now->losers[now->loser_count - 1]);
	if (reshaping) {
		reshaping->reshaped = *next;
		shape_change_apply(reshaping->change, &reshaping->reshaped);
	}
	/* Every survivor has the epoch before any write relies on it. */
	everywhere = write_everywhere(meta, survivors, reshaping ? &reshaping->reshaped : next,
				      FENCE_EPOCH_COMMITTED);
	*state = *next;
	return everywhere ? ATTEMPT_DONE : ATTEMPT_COMMITTED;
}

/*
 * What the losing side of a split brain holds is not known, so none of its members can catch up by
 * the dirty map.
 */
static void supersede_losers(struct meta *meta)
{
	struct state *next = &meta->next;

	for (unsigned i = 0; i < meta->now->loser_count; i++)
		next->epoch_number = max64(next->epoch_number, meta->now->losers[i].number + 1);
	for (unsigned slot = 0; slot < next->slot_count; slot++)
		if (!next->slots[slot].partial)
			record_left(meta, &next->slots[slot], 0);
}

static int prepare(struct meta *meta, epoch_edit_fn *edit, void *arg, struct member_list *survivors)
{
	struct membership *now = meta->now;
	int rc;

	pending_init(&meta->pending);
	meta->next = now->state;
	meta->next.in_use = true;
	meta->next.epoch_number = history_next_number(&now->state);
	meta->next.epoch_id = random_id();
	find_survivors(meta, survivors);
	rc = check_not_superseded(meta);
	if (!rc && edit)
		rc = edit(meta, &meta->next, arg);
	if (rc)
		return rc;
	record_departures(meta, survivors);
	record_primaries(meta, survivors);
	record_progress_and_health(meta, survivors);
	if (now->loser_count)
		supersede_losers(meta);
	return 0;
}

int epoch_commit(struct meta *meta, epoch_edit_fn *edit, void *arg)
{
	struct pmraid *vol = meta->vol;
	enum attempt attempt = ATTEMPT_NOT_COMMITTED;
	struct member_list survivors;
	int rc = publish_reserve(meta);

	if (!rc)
		rc = reserve_metadata(meta);
	while (!rc && attempt != ATTEMPT_DONE) {
		rc = prepare(meta, edit, arg, &survivors);
		if (rc)
			break;
		rc = membership_check_tolerance(meta->now, &meta->next, vol->geometry);
		if (rc) {
			publish(meta, true);
			break;
		}
		attempt = propose_and_commit(meta, &survivors, NULL);
		if (attempt != ATTEMPT_NOT_COMMITTED)
			edit = NULL;
	}
	if (rc)
		return rc;
	publish(meta, false);
	if (!atomic_load(&vol->published.suspended))
		atomic_store(&vol->published.allows,
			     ALLOW_READS | (meta->now->state.in_use ? ALLOW_WRITES : 0));
	return 0;
}

/* A change of shape was planned for the members as they were. */
static int check_all_survive(const struct meta *meta, const struct reshaping *reshaping)
{
	for (unsigned slot = 0; slot < meta->now->state.slot_count; slot++) {
		const struct member *holder = meta->now->slots[slot].holder;

		if (holder && !is_alive(holder))
			return refuse(-EIO, "%s %s; replace it, and try again", holder->path,
				      holder->damage.cause);
	}
	for (unsigned i = 0; i < reshaping->change->renumbering.added; i++)
		if (!is_alive(reshaping->members[i]))
			return refuse(-EIO, "%s %s; use another", reshaping->members[i]->path,
				      reshaping->members[i]->damage.cause);
	return 0;
}

int epoch_reshape(struct meta *meta, epoch_edit_fn *edit, void *arg, struct reshaping *reshaping)
{
	struct member_list survivors;
	int rc = reserve_metadata(meta);

	if (!rc)
		rc = prepare(meta, edit, arg, &survivors);
	if (!rc)
		rc = check_all_survive(meta, reshaping);
	if (!rc)
		rc = membership_check_tolerance(meta->now, &meta->next, meta->vol->geometry);
	if (rc || propose_and_commit(meta, &survivors, reshaping) != ATTEMPT_NOT_COMMITTED)
		return rc;
	rc = check_all_survive(meta, reshaping);
	return rc ? rc : refuse(-EIO, "a member that was being rebuilt has failed; try again");
}

int epoch_first(struct meta *meta)
{
	struct membership *now = meta->now;
	struct state *state = &now->state;
	struct member_list survivors;

	state->epoch_number = 1;
	state->epoch_id = state->branch_id = random_id();
	history_add(state, (struct epoch){ 1, state->epoch_id, true });
	membership_list_alive(now, &survivors);
	pending_init(&meta->pending);
	for (unsigned i = 0; i < survivors.count; i++)
		superblock_write(survivors.at[i], state, meta->encoded, &meta->pending);
	meta->superblocks_durable = true;
	/* Both superblock copies are durable before pmraid_create() returns. */
	write_everywhere(meta, &survivors, state, FENCE_CREATED);
	for (unsigned slot = 0; slot < state->slot_count; slot++) {
		const struct member *member = now->slots[slot].holder;

		if (member && !is_alive(member))
			return refuse(-EIO, "%s %s; check it and create the volume again",
				      member->path, member->damage.cause);
	}
	return 0;
}
