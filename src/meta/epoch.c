/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/epoch.h"

#include "group/dirty.h"
#include "group/log.h"
#include "group/mirror_round.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "io/write.h"
#include "meta/beat.h"
#include "meta/health.h"
#include "meta/history.h"
#include "meta/publish.h"
#include "meta/superblock_io.h"

/* The members that take part in an epoch; among them may be one that it lets go of. */
struct survivors {
	unsigned count;
	struct member *at[2 * MAX_SLOTS];
};

static bool is_alive(const struct member *member)
{
	return member && !damage_is_fatal(&member->damage);
}

/* Before an epoch vouches for them, and overwrites the evidence. */
static void verify_members(const struct pmraid *vol)
{
	for (const struct seat *seat = vol->seats; seat < vol->seats + vol->slot_count; seat++) {
		if (seat->holder)
			fingerprints_verify(seat->holder);
		if (seat->joiner)
			fingerprints_verify(seat->joiner);
	}
}

static void find_survivors(const struct pmraid *vol, struct survivors *survivors)
{
	survivors->count = 0;
	for (unsigned slot = 0; slot < vol->state.slot_count; slot++) {
		if (is_alive(vol->seats[slot].holder))
			survivors->at[survivors->count++] = vol->seats[slot].holder;
		if (is_alive(vol->seats[slot].joiner))
			survivors->at[survivors->count++] = vol->seats[slot].joiner;
	}
}

static bool survives(const struct survivors *survivors, const uint8_t uuid[UUID_BYTES])
{
	for (unsigned i = 0; i < survivors->count; i++)
		if (!memcmp(survivors->at[i]->uuid, uuid, UUID_BYTES))
			return true;
	return false;
}

/*
 * A member that is only absent can catch up later. So can a remote one: whoever was writing to it
 * still holds the row, and will mark it. One that broke, or is an old copy, cannot be believed.
 */
static uint64_t left_id_of(const struct pmraid *vol, unsigned slot, const struct member *member)
{
	bool can = member ? member->link && !atomic_load(&member->needs_full_copy)
			  : !vol->seats[slot].lagging;

	return can ? vol->state.epoch_id : 0;
}

static void record_left(const struct pmraid *vol, struct slot_state *slot, uint64_t left_id)
{
	slot->left_id = left_id;
	slot->left_heartbeat = left_id ? heartbeat_count(vol) + 1 : 0;
}

static void record_departures(struct pmraid *vol, const struct survivors *survivors)
{
	for (unsigned index = 0; index < vol->next.slot_count; index++) {
		struct slot_state *slot = &vol->next.slots[index];

		if (slot->joining && !survives(survivors, slot->joiner)) {
			uint64_t left_id = left_id_of(vol, index, vol->seats[index].joiner);

			/* One that died as it joined knows no later epoch than before. */
			if (slot->partial && (vol->state.slots[index].joining || !left_id))
				record_left(vol, slot, left_id);
			slot->joining = slot->partial = false;
			slot->checkpoint = 0;
		}
		if (!slot->failed && !survives(survivors, slot->holder)) {
			slot->failed = true;
			slot->left_branch = vol->state.branch_id;
			record_left(vol, slot, left_id_of(vol, index, vol->seats[index].holder));
		}
		if (vol->seats[index].cut && slot->failed && !slot->joining)
			record_left(vol, slot, 0);
	}
}

static void record_progress_and_health(struct pmraid *vol, const struct survivors *survivors)
{
	for (unsigned i = 0; i < survivors->count; i++) {
		const struct member *member = survivors->at[i];
		struct slot_state *slot = &vol->next.slots[member->slot];

		if (slot->joining && !memcmp(slot->joiner, member->uuid, UUID_BYTES)) {
			slot->joiner_baseline = baseline_of(member);
			slot->checkpoint = atomic_load(&vol->seats[member->slot].filled);
		} else if (!memcmp(slot->holder, member->uuid, UUID_BYTES)) {
			slot->holder_baseline = baseline_of(member);
		}
	}
}

static bool lets_go_of_a_member(const struct state *state, const struct state *next)
{
	for (unsigned index = 0; index < state->slot_count; index++) {
		const struct slot_state *was = &state->slots[index];
		const struct slot_state *is = &next->slots[index];
		bool same_holder = !memcmp(was->holder, is->holder, UUID_BYTES);
		bool joiner_holds = !is->failed && !memcmp(was->joiner, is->holder, UUID_BYTES);

		if (!was->failed && (is->failed || !same_holder))
			return true;
		if (was->joining && !is->joining && !joiner_holds)
			return true;
	}
	return false;
}

/* The maps are not in use until the epoch is committed, so its proposal's fence serves them too. */
static void start_dirty_maps(struct pmraid *vol, const struct survivors *survivors)
{
	for (struct group *group = vol->groups; group < vol->groups + vol->group_count; group++) {
		bool running = atomic_load(&vol->allows) & ALLOW_WRITES;
		bool was_tracking = state_tracks(&vol->state, group);

		if (!state_tracks(&vol->next, group) || (was_tracking && running))
			continue;
		dirty_reset(group);
		for (unsigned i = 0; was_tracking && i < group->width; i++)
			if (is_alive(vol->seats[group->first_slot + i].holder))
				dirty_load(group, vol->seats[group->first_slot + i].holder);
		for (unsigned i = 0; i < survivors->count; i++)
			if (group_of_slot(vol, survivors->at[i]->slot) == group)
				dirty_store(group, survivors->at[i], &vol->pending);
	}
}

/* Our superblock may have landed between the two that other hands have just destroyed. */
static void verify_written(struct member *member)
{
	unsigned destroyed = fingerprints_destroyed(member);

	fingerprints_verify(member);
	if (fingerprints_destroyed(member) != destroyed)
		damage_kill(&member->damage, "was overwritten while its superblocks were written");
}

/* Return: false if a member died. */
static bool write_everywhere(struct pmraid *vol, const struct survivors *survivors,
			     const struct state *state, enum fence_site site)
{
	bool all = true;

	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];

		/* A spare stays one until the epoch that gives it a slot is committed. */
		member->spare &= site == FENCE_EPOCH_PROPOSED;
		superblock_write(member, state, vol->encoded, &vol->pending);
	}
	pending_fence(&vol->pending, site);
	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];

		if (!member->link)
			verify_written(member);
		if (is_alive(member))
			member_deep_flush(member, superblock_offset(member->sequence), LINE_BYTES);
		all &= is_alive(member);
	}
	return all;
}

static void flush_superblocks(struct pmraid *vol, const struct survivors *survivors)
{
	for (unsigned i = 0; i < survivors->count; i++) {
		struct member *member = survivors->at[i];

		member_rewrite_unflushed(member, superblock_offset(member->sequence),
					 SUPERBLOCK_BYTES, &vol->pending);
		superblock_flush(member, &vol->pending);
	}
	/* A killed process's last copy is durable before the one before it is overwritten. */
	pending_fence(&vol->pending, FENCE_EPOCH_FOUND);
	vol->superblocks_durable = true;
}

enum attempt {
	ATTEMPT_DONE,
	ATTEMPT_NOT_COMMITTED, /* a member died first */
	ATTEMPT_COMMITTED      /* but a member died, and that is still to be recorded */
};

static enum attempt propose_and_commit(struct pmraid *vol, const struct survivors *survivors)
{
	struct state *state = &vol->state;
	struct state *next = &vol->next;
	struct epoch epoch = { next->epoch_number, next->epoch_id,
			       lets_go_of_a_member(state, next) };
	bool everywhere;

	if (!vol->superblocks_durable)
		flush_superblocks(vol, survivors);
	start_dirty_maps(vol, survivors);
	history_add(state, epoch);
	/* Every survivor has the proposal before any has the epoch, so none is taken for stale. */
	if (!write_everywhere(vol, survivors, state, FENCE_EPOCH_PROPOSED))
		return ATTEMPT_NOT_COMMITTED;

	next->horizon = state->horizon;
	next->history_count = state->history_count;
	memcpy(next->history, state->history, sizeof(next->history));
	if (epoch.branch)
		next->branch_id = epoch.id;
	for (; vol->loser_count; vol->loser_count--)
		history_add(next, vol->losers[vol->loser_count - 1]);
	/* Every survivor has the epoch before any write relies on it. */
	everywhere = write_everywhere(vol, survivors, next, FENCE_EPOCH_COMMITTED);
	*state = *next;
	return everywhere ? ATTEMPT_DONE : ATTEMPT_COMMITTED;
}

/* What the losers hold is no longer known, so none of them can catch up by the dirty map. */
static void supersede_losers(struct pmraid *vol)
{
	struct state *next = &vol->next;

	for (unsigned i = 0; i < vol->loser_count; i++)
		next->epoch_number = max64(next->epoch_number, vol->losers[i].number + 1);
	for (unsigned slot = 0; slot < next->slot_count; slot++)
		if (!next->slots[slot].partial)
			record_left(vol, &next->slots[slot], 0);
}

static int prepare(struct pmraid *vol, epoch_edit_fn *edit, void *arg, struct survivors *survivors)
{
	int rc;

	pending_init(&vol->pending);
	vol->next = vol->state;
	vol->next.in_use = true;
	vol->next.epoch_number = history_next_number(&vol->state);
	vol->next.epoch_id = random_id();
	verify_members(vol);
	find_survivors(vol, survivors);
	rc = edit ? edit(vol, &vol->next, arg) : 0;
	if (rc)
		return rc;
	record_departures(vol, survivors);
	record_progress_and_health(vol, survivors);
	if (vol->loser_count)
		supersede_losers(vol);
	return 0;
}

int epoch_commit(struct pmraid *vol, epoch_edit_fn *edit, void *arg)
{
	enum attempt attempt = ATTEMPT_NOT_COMMITTED;
	struct survivors survivors;
	int rc = rosters_reserve(vol);

	if (!rc)
		rc = reserve_metadata_space(vol);
	while (!rc && attempt != ATTEMPT_DONE) {
		rc = prepare(vol, edit, arg, &survivors);
		if (rc)
			break;
		rc = rosters_check_tolerance(vol, &vol->next);
		if (rc) {
			rosters_publish(vol, true);
			break;
		}
		attempt = propose_and_commit(vol, &survivors);
		if (attempt != ATTEMPT_NOT_COMMITTED)
			edit = NULL;
	}
	if (rc)
		return rc;
	rosters_publish(vol, false);
	if (!atomic_load(&vol->interrupted))
		atomic_store(&vol->allows, ALLOW_READS | (vol->state.in_use ? ALLOW_WRITES : 0));
	return 0;
}

int epoch_first(struct pmraid *vol)
{
	struct state *state = &vol->state;
	struct survivors survivors;

	state->epoch_number = 1;
	state->epoch_id = state->branch_id = random_id();
	history_add(state, (struct epoch){ 1, state->epoch_id, true });
	find_survivors(vol, &survivors);
	for (unsigned i = 0; i < survivors.count; i++)
		superblock_write(survivors.at[i], state, vol->encoded, &vol->pending);
	vol->superblocks_durable = true;
	/* Both copies are durable before create returns. */
	write_everywhere(vol, &survivors, state, FENCE_CREATED);
	for (unsigned slot = 0; slot < state->slot_count; slot++) {
		const struct member *member = vol->seats[slot].holder;

		if (!is_alive(member))
			return refuse(-EIO, "%s %s; check it and create the volume again",
				      member->path, member->damage.cause);
	}
	return 0;
}

static int mark_clean(struct pmraid *vol, struct state *next, void *arg)
{
	(void)arg;
	next->in_use = false;
	/* Old records are harmless to us, but other hands may change a closed volume. */
	for (const struct group *group = vol->groups; group < vol->groups + vol->group_count;
	     group++) {
		const struct member_set *set = group_members(group);

		for (unsigned i = 0; group->tolerance && !set->blocked && i < set->count; i++)
			log_retire_all(group, set->all[i], &vol->pending);
	}
	return 0;
}

int volume_finish(struct pmraid *vol)
{
	int rc = 0;

	(void)resume_batches(vol);
	if (!(atomic_load(&vol->allows) & ALLOW_WRITES))
		return atomic_load(&vol->interrupted) ? meta_admit_slowly(vol, ALLOW_READS) : 0;
	/* A row that a member is behind in, or that is half repaired, is left to recovery. */
	for (unsigned i = 0; !rc && i < vol->group_count; i++)
		rc = heal_unfinished(vol, &vol->groups[i]);
	if (rc)
		return rc;
	pthread_mutex_lock(&vol->membership);
	/* A member that died in the course of it leaves the volume in use, so go round again. */
	do
		rc = epoch_commit(vol, mark_clean, NULL);
	while (!rc && vol->state.in_use);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}
