/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/slots.h"

#include "group/dirty.h"
#include "group/log.h"
#include "member/bounce.h"
#include "member/space.h"
#include "meta/health.h"
#include "meta/private.h"

int record_failure(struct meta *meta, struct state *next, void *arg)
{
	struct membership *now = meta->now;
	unsigned index = *(const unsigned *)arg;
	const struct group *group = group_of_slot(meta->vol, index);
	struct slot_state *slot = &next->slots[index];

	if (slot->failed) {
		slot->joining = slot->partial = false;
		slot->checkpoint = 0;
		return 0;
	}
	if (!group_can_spare(group, now->slots[index].holder))
		return refuse(
			-EBUSY,
			"slot %u cannot be failed: its data has no other copy; replace it instead, "
			"or first rebuild the members that are lost",
			index);
	/* The member takes part in this epoch, so that no older copy can later pass for it. */
	if (is_alive(now->slots[index].holder)) {
		slot->failed = true;
		/* The dirty map will not name the rows whose bytes are only in bounce pages. */
		slot->left_id = member_has_bounces(now->slots[index].holder) ? 0 : next->epoch_id;
		slot->left_heartbeat = 1; /* a count of 0, as it gets no beat in this epoch */
		slot->left_branch = next->epoch_id;
	}
	return 0;
}

/*
 * A member normally takes part in the epoch that fails it. One with no space for that is killed, so
 * that the epoch leaves it out.
 */
static void leave_out_if_full(const struct meta *meta, unsigned slot)
{
	struct member *member = meta->now->slots[slot].holder;

	if (is_alive(member) && group_can_spare(group_of_slot(meta->vol, slot), member) &&
	    means_no_space(member_allocate_metadata(member)))
		damage_kill(&member->damage, OUT_OF_SPACE);
}

int meta_fail_slot(struct pmraid *vol, unsigned slot)
{
	struct meta *meta = vol->meta;
	const struct slot_state *recorded = &meta->now->state.slots[slot];
	int rc = 0;

	meta_lock(meta);
	if (!recorded->joining)
		leave_out_if_full(meta, slot);
	if (!recorded->failed || recorded->joining)
		rc = epoch_commit(meta, record_failure, &slot);
	meta_unlock(meta);
	return rc;
}

int meta_check_slot_is_open(struct pmraid *vol, unsigned slot)
{
	struct meta *meta = vol->meta;
	const struct member *joiner;
	int rc;

	meta_lock(meta);
	joiner = meta->now->slots[slot].joiner;
	rc = joiner ? refuse(-EBUSY, "slot %u is being rebuilt on %s; " FINISH_REBUILD_TEXT, slot,
			     joiner->path)
		    : check_slot_is_not_mapped(meta, slot);
	meta_unlock(meta);
	return rc;
}

struct joining {
	struct member *member;
	enum join_kind kind;
};

static int record_joiner(struct meta *meta, struct state *next, void *arg)
{
	const struct joining *joining = arg;
	struct member *member = joining->member;
	struct slot_state *slot = &next->slots[member->slot];

	if (check_slot_is_not_mapped(meta, member->slot))
		return -EBUSY;
	slot->joining = true;
	slot->partial = joining->kind == JOIN_CATCH_UP;
	memcpy(slot->joiner, member->uuid, UUID_BYTES);
	/*
	 * Retire what a re-added member logged before it left, or recovery would replay that once
	 * the member holds the slot.
	 */
	if (joining->kind != JOIN_NEW)
		log_retire_all(group_of_slot(meta->vol, member->slot), member, &meta->pending);
	return 0;
}

int meta_add_joiner(struct pmraid *vol, unsigned slot, struct member *member, enum join_kind kind)
{
	struct meta *meta = vol->meta;
	struct slot_members *present = &meta->now->slots[slot];
	bool is_new_file = member->made && !member->spare;
	int rc;

	meta_lock(meta);
	volume_adopt(vol, member, slot);
	if (meta->token)
		(void)member_advertise(member, meta->token); /* any one member will do */
	drop_bad_blocks_outside_data(vol, member);
	meta->superblocks_durable = false;
	present->joiner = member;
	present->cut = false;
	atomic_store(&present->filled, 0);

	rc = epoch_commit(meta, record_joiner, &(struct joining){ member, kind });
	if (!rc && present->joiner != member)
		rc = refuse(-EIO, "%s %s; use another", member->path, member->damage.cause);
	if (rc && present->joiner && !meta->now->state.slots[slot].joining)
		depart(meta, &present->joiner);
	if (rc && is_new_file)
		member_unmake(member);
	meta_unlock(meta);
	return rc;
}

static int forget_left_id(struct meta *meta, struct state *next, void *arg)
{
	(void)meta;
	next->slots[*(const unsigned *)arg].left_id = 0;
	return 0;
}

int meta_require_full_copy(struct pmraid *vol, unsigned slot, const struct member *member)
{
	struct meta *meta = vol->meta;
	const struct slot_state *recorded = &meta->now->state.slots[slot];
	int rc = 0;

	meta_lock(meta);
	if (recorded->left_id && same_uuid(recorded->holder, member->uuid))
		rc = epoch_commit(meta, forget_left_id, &slot);
	meta_unlock(meta);
	return rc;
}

uint64_t meta_filled(const struct pmraid *vol, unsigned slot)
{
	return atomic_load(&vol->meta->now->slots[slot].filled);
}

void meta_set_filled(struct pmraid *vol, unsigned slot, uint64_t offset)
{
	atomic_store(&vol->meta->now->slots[slot].filled, offset);
}

int meta_checkpoint(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	rc = epoch_commit(meta, NULL, NULL);
	meta_unlock(meta);
	return rc;
}

int check_joiner(const struct group *group, const struct member *joiner)
{
	bool dead = damage_is_fatal(&joiner->damage);

	if (!dead && group_members(group)->joiner[joiner->slot - group->first_slot] == joiner)
		return 0;
	return refuse(-EIO, "%s %s while it was being filled for slot %u; replace it", joiner->path,
		      dead ? joiner->damage.cause : "was failed", joiner->slot);
}

static int make_holder(struct meta *meta, struct state *next, void *arg)
{
	struct member *joiner = arg;
	struct group *group = group_of_slot(meta->vol, joiner->slot);
	struct slot_state *slot = &next->slots[joiner->slot];
	int rc = check_joiner(group, joiner);

	if (rc)
		return rc;
	*slot = (struct slot_state){ .failed = false };
	memcpy(slot->holder, joiner->uuid, UUID_BYTES);
	if (state_tracks(next, group))
		dirty_store(group, joiner, &meta->pending);
	return 0;
}

int meta_promote(struct pmraid *vol, struct member *joiner)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	rc = epoch_commit(meta, make_holder, joiner);
	meta_unlock(meta);
	return rc;
}
