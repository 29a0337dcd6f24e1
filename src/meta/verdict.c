/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/verdict.h"

#include "meta/beat.h"
#include "meta/health.h"
#include "meta/history.h"
#include "meta/private.h"

static struct verdict judge_holder(const struct state *ours, const struct state *theirs,
				   const struct member *member, unsigned index)
{
	const struct slot_state *slot = &ours->slots[index];
	/* A holder that is only absent is about to be recorded as having left at this epoch. */
	uint64_t left_id = slot->failed ? slot->left_id : ours->epoch_id;
	bool diverged = history_diverges(ours, theirs) || history_went_on(ours, theirs, left_id);

	return (struct verdict){ .slot = index,
				 .diverged = diverged,
				 .partial = !diverged &&
					    !shut_down_unsafely(member, slot->holder_baseline) &&
					    history_has(theirs, left_id) };
}

/*
 * A slot goes on naming its joiner after a rebuild is cut short. Such a member holds nothing of its
 * own, unless it says that it became the holder in an epoch that this volume does not know.
 */
static struct verdict judge_joiner(const struct state *ours, const struct state *theirs,
				   const struct member *member, unsigned index)
{
	bool went_on = slot_held_by(theirs, member->uuid) != PMRAID_NO_SLOT &&
		       !history_has(ours, theirs->epoch_id);

	return (struct verdict){ .slot = index,
				 .diverged = went_on || history_diverges(ours, theirs) };
}

static struct verdict judge(const struct meta *meta, const struct state *theirs,
			    const struct member *member)
{
	const struct state *ours = &meta->now->state;
	struct verdict verdict = { .slot = PMRAID_NO_SLOT };

	if (!same_uuid(theirs->uuid, ours->uuid))
		return verdict;
	for (unsigned index = 0; index < meta->vol->geometry->slot_count; index++) {
		const struct slot_members *present = &meta->now->slots[index];

		if (same_uuid(ours->slots[index].holder, member->uuid))
			return present->holder ? (struct verdict){ .slot = PMRAID_NO_SLOT }
					       : judge_holder(ours, theirs, member, index);
		if (!present->holder && same_uuid(ours->slots[index].joiner, member->uuid))
			verdict = judge_joiner(ours, theirs, member, index);
	}
	return verdict;
}

/*
 * A copy that was taken earlier in the epoch lacks writes that the dirty map does not name. Either
 * the offered member is such a copy, or the members in use are.
 */
static void compare_heartbeats(const struct meta *meta, struct member *member,
			       struct verdict *verdict)
{
	struct membership *now = meta->now;
	const struct slot_state *slot = &now->state.slots[verdict->slot];
	uint32_t left = slot->failed ? slot->left_heartbeat : heartbeat_count(now) + 1;
	uint32_t count;

	(void)heartbeat_read(member, slot->failed ? slot->left_id : now->state.epoch_id, &count);
	verdict->ahead = left && heartbeat_lags(left - 1, count);
	verdict->partial = left ? !verdict->ahead && !heartbeat_lags(count, left - 1) : !count;
}

struct verdict meta_judge_readd(struct pmraid *vol, struct member *member,
				const struct state *theirs)
{
	struct meta *meta = vol->meta;
	struct verdict verdict;

	meta_lock(meta);
	verdict = judge(meta, theirs, member);
	if (verdict.partial) {
		compare_heartbeats(meta, member, &verdict);
		verdict.partial &= !meta->now->slots[verdict.slot].cut;
	}
	meta_unlock(meta);
	return verdict;
}

void meta_note_cut(struct pmraid *vol, unsigned slot)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	meta->now->slots[slot].cut = true;
	meta_unlock(meta);
}

static bool has_working_holder(const struct meta *meta, const uint8_t uuid[UUID_BYTES])
{
	unsigned slot = slot_held_by(&meta->now->state, uuid);

	return slot != PMRAID_NO_SLOT && is_alive(meta->now->slots[slot].holder);
}

enum origin meta_judge_origin(struct pmraid *vol, const struct superblock *superblock)
{
	struct meta *meta = vol->meta;
	const struct state *ours = &meta->now->state;
	enum origin origin = ORIGIN_OURS;

	meta_lock(meta);
	if (!same_uuid(superblock->state.uuid, ours->uuid))
		origin = ORIGIN_OTHER_VOLUME;
	else if (!superblock->owner.spare && history_diverges(ours, &superblock->state))
		origin = ORIGIN_DIVERGED;
	else if (!superblock->owner.spare && has_working_holder(meta, superblock->owner.uuid))
		origin = ORIGIN_CLONE;
	meta_unlock(meta);
	return origin;
}

static bool may_be_alias(const struct member *member, const struct member *ours)
{
	return ours && !(member->caps & ours->caps & MEMBER_LOCKED) &&
	       same_uuid(member->uuid, ours->uuid);
}

const struct member *meta_find_alias(struct pmraid *vol, const struct member *member)
{
	struct meta *meta = vol->meta;
	const struct membership *now = meta->now;
	const struct member *same = NULL;

	meta_lock(meta);
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++) {
		const struct slot_members *present = &now->slots[slot];

		same = may_be_alias(member, present->holder) ? present->holder : same;
		same = may_be_alias(member, present->joiner) ? present->joiner : same;
	}
	for (unsigned i = 0; i < now->spares.count; i++)
		same = may_be_alias(member, now->spares.at[i]) ? now->spares.at[i] : same;
	meta_unlock(meta);
	return same;
}
