/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/join.h"

#include <stdlib.h>

#include "group/catch_up.h"
#include "group/holes.h"
#include "group/log.h"
#include "io/heal.h"
#include "map/remap.h"
#include "member/bounce.h"
#include "member/space.h"
#include "meta/beat.h"
#include "meta/epoch.h"
#include "meta/health.h"
#include "meta/history.h"
#include "meta/publish.h"
#include "meta/superblock_io.h"
#include "repair/last_connection.h"
#include "repair/rebuild.h"
#include "repair/reconnect.h"
#include "repair/replacement.h"
#include "repair/spare.h"

static bool works(const struct member *member)
{
	return member && !damage_is_fatal(&member->damage);
}

static int record_failure(struct pmraid *vol, struct state *next, void *arg)
{
	unsigned index = *(const unsigned *)arg;
	const struct group *group = group_of_slot(vol, index);
	struct slot_state *slot = &next->slots[index];

	if (slot->failed) {
		slot->joining = slot->partial = false;
		slot->checkpoint = 0;
		return 0;
	}
	if (!group_can_spare(group, vol->seats[index].holder))
		return refuse(
			-EBUSY,
			"slot %u cannot be failed: its data has no other copy; replace it instead, "
			"or first rebuild the members that are lost",
			index);
	/* It takes part in this epoch, so that an older copy of it cannot later pass for it. */
	if (works(vol->seats[index].holder)) {
		slot->failed = true;
		/* The dirty map will not have the rows that it is behind in already. */
		slot->left_id = member_has_bounces(vol->seats[index].holder) ? 0 : next->epoch_id;
		slot->left_heartbeat = 1; /* it gets no beat in that epoch */
		slot->left_branch = next->epoch_id;
	}
	return 0;
}

/* A member takes part in the epoch that fails it, but one with no space for that is left out. */
static void leave_out_if_full(const struct pmraid *vol, unsigned slot)
{
	struct member *member = vol->seats[slot].holder;

	if (works(member) && group_can_spare(group_of_slot(vol, slot), member) &&
	    means_no_space(member_allocate_metadata(member)))
		damage_kill(&member->damage, OUT_OF_SPACE);
}

int join_fail(struct repair *repair, unsigned slot)
{
	struct pmraid *vol = repair->vol;
	int rc = volume_check_slot(vol, slot);

	if (rc)
		return rc;
	/* The others' bad blocks may need this member. */
	if (!group_members(group_of_slot(vol, slot))->blocked)
		(void)heal_group(vol, group_of_slot(vol, slot));
	pthread_mutex_lock(&vol->membership);
	if (!vol->state.slots[slot].joining)
		leave_out_if_full(vol, slot);
	if (!vol->state.slots[slot].failed || vol->state.slots[slot].joining)
		rc = epoch_commit(vol, record_failure, &slot);
	pthread_mutex_unlock(&vol->membership);
	meta_release_departed(vol);
	if (rc)
		return rc;
	rebuild_notice_loss(repair);
	repair->dismissed |= bit(slot);
	return 0;
}

static int check_no_writable_view(const struct pmraid *vol)
{
	if (!views_are_writable(vol))
		return 0;
	return refuse(-EBUSY,
		      "stores through a writable map would miss the new member; unmap it first");
}

struct joining {
	struct member *member;
	bool partial;
	bool returns; /* it has been in the slot before, and has not been blanked */
};

static int record_joiner(struct pmraid *vol, struct state *next, void *arg)
{
	const struct joining *joining = arg;
	struct member *member = joining->member;
	struct slot_state *slot = &next->slots[member->slot];

	if (check_no_writable_view(vol))
		return -EBUSY;
	slot->joining = true;
	slot->partial = joining->partial;
	memcpy(slot->joiner, member->uuid, UUID_BYTES);
	/* What it logged before it left would be replayed once it holds the slot. */
	if (joining->returns)
		log_retire_all(group_of_slot(vol, member->slot), member, &vol->pending);
	return 0;
}

static int begin(struct repair *repair, unsigned slot, struct joining joining)
{
	struct member *member = joining.member;
	struct pmraid *vol = repair->vol;
	struct seat *seat = &vol->seats[slot];
	bool is_new = member->made && !member->spare;
	int rc = reconnect_follow(repair, member, slot);

	if (rc) {
		member_close(member);
		return rc;
	}
	repair->joins++;
	repair->dismissed &= ~bit(slot);
	rebuild_notice_loss(repair);
	if (vol->flags & PMRAID_OPEN_PREFAULT)
		member_prefault(member);
	pthread_mutex_lock(&vol->membership);
	volume_adopt(vol, member, slot);
	health_tidy(vol, member);
	vol->superblocks_durable = false;
	seat->joiner = member;
	seat->cut = false;
	atomic_store(&seat->filled, 0);
	rc = epoch_commit(vol, record_joiner, &joining);
	if (!rc && seat->joiner != member)
		rc = refuse(-EIO, "%s %s; use another", member->path, member->damage.cause);
	if (rc && seat->joiner && !vol->state.slots[slot].joining)
		roster_retire(vol, &seat->joiner);
	if (rc && is_new)
		member_unmake(member);
	pthread_mutex_unlock(&vol->membership);
	meta_release_departed(vol);
	if (!rc) {
		/* A write that knows nothing of the joiner must have marked its region before that
		 * is skipped. */
		group_drain(group_of_slot(vol, slot));
		repair->rebuild.halted = false;
		repair_keep_error(repair, 0);
	}
	return rc;
}

int join_begin(struct repair *repair, unsigned slot, struct member *member, bool partial)
{
	return begin(repair, slot, (struct joining){ member, partial, partial });
}

/* Asking again for a rebuild that is under way, as after a crash, just has it go on. */
static int answer_for_seated(struct repair *repair, const struct member *member, unsigned slot)
{
	const struct group *group = group_of_slot(repair->vol, member->slot);

	if (slot != member->slot)
		return refuse(-EINVAL, "%s is the member in slot %u; use another for slot %u",
			      member->path, member->slot, slot);
	if (group_members(group)->joiner[slot - group->first_slot] != member)
		return refuse(-EALREADY, "%s is in use in slot %u already, and has missed nothing",
			      member->path, slot);
	repair->rebuild.halted = false;
	repair_keep_error(repair, 0);
	return meta_admit(repair->vol, ALLOW_WRITES);
}

static int check_slot_is_open(struct pmraid *vol, unsigned slot)
{
	int rc = 0;

	pthread_mutex_lock(&vol->membership);
	if (vol->seats[slot].joiner)
		rc = refuse(-EBUSY, "slot %u is being rebuilt on %s; wait for that to finish", slot,
			    vol->seats[slot].joiner->path);
	else
		rc = check_no_writable_view(vol);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

/* Nobody asked for its return, so it gives way to a member that is asked for. */
static bool is_catching_up(struct pmraid *vol, unsigned slot)
{
	bool found;

	pthread_mutex_lock(&vol->membership);
	found = vol->seats[slot].joiner && vol->seats[slot].joiner->link &&
		vol->state.slots[slot].partial;
	pthread_mutex_unlock(&vol->membership);
	return found;
}

int join_replace(struct repair *repair, unsigned slot, const char *path, bool force)
{
	struct pmraid *vol = repair->vol;
	struct member *member = seated_at(vol, path);
	int rc = volume_check_slot(vol, slot);

	if (rc)
		return rc;
	if (member)
		return answer_for_seated(repair, member, slot);
	rc = is_catching_up(vol, slot) ? 0 : check_slot_is_open(vol, slot);
	if (!rc)
		rc = spare_take(vol, group_of_slot(vol, slot), path, &member);
	if (!rc && !member)
		rc = replacement_acquire(vol, group_of_slot(vol, slot), path, force, &member);
	if (!rc && is_catching_up(vol, slot)) {
		rc = join_fail(repair, slot);
		if (rc && member->made && !member->spare)
			member_unmake(member);
		if (rc)
			member_close(member);
	}
	if (!rc)
		rc = join_begin(repair, slot, member, false);
	return rc ? rc : reconnect_remember(repair, path);
}

/* How a member that is offered back stands to the volume. */
struct verdict {
	unsigned slot; /* PMRAID_NO_SLOT if it has none to go back to */
	bool diverged;
	bool ahead;   /* it was written for longer than the members in use */
	bool partial; /* it needs only what the dirty map names */
};

static struct verdict judge_holder(const struct state *ours, const struct state *theirs,
				   const struct member *member, unsigned index)
{
	const struct slot_state *slot = &ours->slots[index];
	/* One that is only absent is about to be recorded as having left at this epoch. */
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
 * own, unless it says that it became the holder, in an epoch that we do not know.
 */
static struct verdict judge_joiner(const struct state *ours, const struct state *theirs,
				   const struct member *member, unsigned index)
{
	bool went_on = !memcmp(theirs->slots[index].holder, member->uuid, UUID_BYTES) &&
		       !history_has(ours, theirs->epoch_id);

	return (struct verdict){ .slot = index,
				 .diverged = went_on || history_diverges(ours, theirs) };
}

/* Needs `membership`. */
static struct verdict judge(const struct pmraid *vol, const struct state *theirs,
			    const struct member *member)
{
	const struct state *ours = &vol->state;
	struct verdict verdict = { .slot = PMRAID_NO_SLOT };

	if (memcmp(theirs->uuid, ours->uuid, UUID_BYTES) != 0 ||
	    theirs->slot_count != ours->slot_count)
		return verdict;
	for (unsigned index = 0; index < vol->slot_count; index++) {
		const struct seat *seat = &vol->seats[index];

		if (!memcmp(ours->slots[index].holder, member->uuid, UUID_BYTES))
			return seat->holder ? (struct verdict){ .slot = PMRAID_NO_SLOT }
					    : judge_holder(ours, theirs, member, index);
		if (!seat->holder && !memcmp(ours->slots[index].joiner, member->uuid, UUID_BYTES))
			verdict = judge_joiner(ours, theirs, member, index);
	}
	return verdict;
}

/*
 * A copy that was taken earlier in the epoch lacks writes that the dirty map does not name. That
 * copy may be the member that is offered, or the volume may have gone on from such copies.
 */
static void compare_heartbeats(const struct pmraid *vol, struct member *member,
			       struct verdict *verdict)
{
	const struct slot_state *slot = &vol->state.slots[verdict->slot];
	uint32_t left = slot->failed ? slot->left_heartbeat : heartbeat_count(vol) + 1;
	uint32_t count;

	(void)heartbeat_read(member, slot->failed ? slot->left_id : vol->state.epoch_id, &count);
	verdict->ahead = left && heartbeat_lags(left - 1, count);
	verdict->partial = left ? !verdict->ahead && !heartbeat_lags(count, left - 1) : !count;
}

static int judge_readd(struct pmraid *vol, struct member *member, bool force,
		       struct verdict *verdict)
{
	struct superblock *theirs;
	int rc = replacement_read(vol, member, &theirs);

	if (rc)
		return rc;
	member_read_health(member, &member->health);
	pthread_mutex_lock(&vol->membership);
	if (theirs)
		*verdict = judge(vol, &theirs->state, member);
	if (verdict->partial)
		compare_heartbeats(vol, member, verdict);
	pthread_mutex_unlock(&vol->membership);
	free(theirs);
	if (verdict->slot == PMRAID_NO_SLOT)
		return refuse(-EINVAL,
			      "%s is not a failed member of this volume; give it a slot with "
			      "pmraid replace",
			      member->path);
	if (verdict->diverged && !force)
		return refuse(-EEXIST,
			      "%s was written apart from this volume; if that can go, overwrite it "
			      "with PMRAID_JOIN_FORCE",
			      member->path);
	if (verdict->ahead && !force)
		return refuse(
			-EEXIST,
			"%s has later writes than the members in use, which were put back from "
			"copies; open it alone to save them, or overwrite it with "
			"PMRAID_JOIN_FORCE",
			member->path);
	rc = check_slot_is_open(vol, verdict->slot);
	if (rc)
		return rc;
	rc = replacement_check_size(group_of_slot(vol, verdict->slot), member);
	pthread_mutex_lock(&vol->membership);
	vol->seats[verdict->slot].cut |= rc != 0;
	verdict->partial &= !vol->seats[verdict->slot].cut;
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

/* Other hands have been at it while it was away. */
static bool shows_damage(struct pmraid *vol, unsigned slot, struct member *member)
{
	struct group *group = group_of_slot(vol, slot);

	return superblock_was_erased(member) ||
	       (member_is_sparse(member) &&
		holes_hide_data(group, member, slot - group->first_slot, UINT64_MAX));
}

/* What the superblock of a mirror's copy cannot tell. */
static bool needs_only_the_dirty_map(struct repair *repair, unsigned slot, struct member *member)
{
	struct group *group = group_of_slot(repair->vol, slot);
	const struct last_connection *last_connection = reconnect_recall(repair, member);

	if (group->layout != LAYOUT_MIRROR)
		return true;
	if (last_connection &&
	    !(last_connection->left &&
	      catch_up_kept_writes(group, member, last_connection->acked_writes)))
		return false;
	return catch_up_mark_logged(group, member);
}

static int forget_left_id(struct pmraid *vol, struct state *next, void *arg)
{
	(void)vol;
	next->slots[*(const unsigned *)arg].left_id = 0;
	return 0;
}

/*
 * A member that needs everything keeps its identity and a superblock, so that it is known again if
 * the copying is cut short. Its superblock is about to gain our history, so the others first record
 * that no history lets it catch up by the dirty map.
 */
static int prepare_full_copy(struct pmraid *vol, unsigned index, struct member *member)
{
	const struct slot_state *slot = &vol->state.slots[index];
	int rc = 0;

	if (damage_is_fatal(&member->damage))
		rc = refuse(-EIO, "%s %s; check it, or use another", member->path,
			    member->damage.cause);
	pthread_mutex_lock(&vol->membership);
	if (!rc && slot->left_id && !memcmp(slot->holder, member->uuid, UUID_BYTES))
		rc = epoch_commit(vol, forget_left_id, &index);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

int readd_member(struct repair *repair, struct member *member, bool force, uint64_t barred)
{
	struct pmraid *vol = repair->vol;
	struct verdict verdict = { .slot = PMRAID_NO_SLOT };
	int rc = judge_readd(vol, member, force, &verdict);

	if (!rc && barred & bit(verdict.slot))
		rc = refuse(-EPERM, "%s was failed on request; use pmraid re-add", member->path);
	if (!rc)
		rc = meta_admit(vol, ALLOW_WRITES);
	if (!rc && verdict.partial)
		verdict.partial = !shows_damage(vol, verdict.slot, member);
	if (!rc)
		rc = member_allocate(member);
	if (!rc && verdict.partial)
		verdict.partial = needs_only_the_dirty_map(repair, verdict.slot, member);
	if (!rc && !verdict.partial)
		rc = prepare_full_copy(vol, verdict.slot, member);
	if (!rc)
		return begin(repair, verdict.slot,
			     (struct joining){ member, verdict.partial, true });
	reconnect_discard(repair, member);
	return rc;
}

int join_readd(struct repair *repair, const char *path, bool force)
{
	struct member *member = seated_at(repair->vol, path);
	int rc;

	/* A remote one may just have come back by itself. */
	if (member && member->link &&
	    !group_members(group_of_slot(repair->vol, member->slot))->joining)
		return 0;
	if (member)
		return answer_for_seated(repair, member, member->slot);
	rc = replacement_open(repair->vol, path, &member);
	if (!rc)
		rc = readd_member(repair, member, force, 0);
	return rc ? rc : reconnect_remember(repair, path);
}
