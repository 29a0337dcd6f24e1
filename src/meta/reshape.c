/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/reshape.h"

#include <stdlib.h>

#include "meta/health.h"
#include "meta/private.h"

/* All that a change allocates, so that nothing can fail once its epoch is committed. */
struct reshape {
	struct reshaping reshaping;
	struct geometry *geometry;
	struct traffic traffic;
	struct member_set *reserve; /* for the set without a slot that is to be removed */
};

void meta_copy_state(struct pmraid *vol, struct state *copy)
{
	meta_lock(vol->meta);
	*copy = vol->meta->now->state;
	meta_unlock(vol->meta);
}

void meta_begin_shape_change(struct pmraid *vol, struct shape_change *change)
{
	meta_lock(vol->meta);
	shape_change_init(change, &vol->meta->now->state);
	meta_unlock(vol->meta);
}

static int allocate(struct meta *meta, struct reshape *reshape)
{
	struct state *state = &reshape->reshaping.reshaped;
	int rc;

	*state = meta->now->state;
	shape_change_apply(reshape->reshaping.change, state);
	rc = geometry_build(state, meta->vol->kernel, false, &reshape->geometry);
	if (!rc)
		rc = traffic_init(&reshape->traffic, state->slot_count);
	if (!rc)
		rc = publish_reserve_for(meta, reshape->geometry);
	if (rc)
		return rc;
	reshape->reserve = malloc(sizeof(*reshape->reserve));
	return reshape->reserve ? 0 : no_memory();
}

static void adopt(struct meta *meta, const struct reshape *reshape, struct shape_change *change)
{
	for (unsigned i = 0; i < change->renumbering.added; i++) {
		struct member *member = reshape->reshaping.members[i];
		struct slot_state *slot = &change->added[i];

		volume_adopt_into(meta->vol, reshape->geometry, member,
				  change->renumbering.slot + i);
		*(slot->joining ? &slot->joiner_baseline : &slot->holder_baseline) =
			baseline_of(member);
		if (meta->token)
			(void)member_advertise(member, meta->token); /* any one member will do */
	}
}

/* The holder takes part in the epoch, and so learns that it has no slot. */
static int record_removal(struct meta *meta, struct state *next, void *arg)
{
	return check_slot_is_not_mapped(meta, *(const unsigned *)arg)
		       ? refuse(-EBUSY,
				"slot %u is the primary of a writable map; unmap it, or detach "
				"another copy",
				*(const unsigned *)arg)
		       : record_failure(meta, next, arg);
}

/* Has the maps leave a slot, and its holder depart, while the slots have their old numbers. */
static void vacate(struct meta *meta, struct reshape *reshape, unsigned slot)
{
	struct slot_members *present = &meta->now->slots[slot];
	const struct geometry *geometry = meta->vol->geometry;
	struct member_set **reserve =
		&meta->reserves[geometry_group(geometry, slot) - geometry->groups];

	present->announced = true; /* it has not failed */
	publish(meta, false);
	free(present->last_path);
	free(present->refill_path);
	if (!*reserve) {
		*reserve = reshape->reserve;
		reshape->reserve = NULL;
	}
}

static void renumber_members(struct membership *now, const struct reshaping *reshaping)
{
	const struct shape_change *change = reshaping->change;
	struct renumbering renumbering = change->renumbering;

	renumber_array(renumbering, now->slots, sizeof(*now->slots));
	for (unsigned i = 0; i < renumbering.added; i++) {
		struct slot_members *present = &now->slots[renumbering.slot + i];

		*(change->added[i].joining ? &present->joiner : &present->holder) =
			reshaping->members[i];
		present->announced = change->added[i].failed;
	}
	for (struct member *member = now->departed; member; member = member->next_departed)
		if (renumber_slot(renumbering, member->slot) != PMRAID_NO_SLOT)
			member->slot = renumber_slot(renumbering, member->slot);
}

static void update_member(const struct pmraid *vol, struct member *member, unsigned slot)
{
	const struct group *group = group_of_slot(vol, slot);

	if (!member)
		return;
	member->slot = slot;
	member->data_end = group->data_offset + group->data_bytes;
	drop_bad_blocks_outside_data(vol, member);
}

static void take_shape(struct meta *meta, struct reshape *reshape)
{
	const struct shape_change *change = reshape->reshaping.change;
	const struct meta_observer *observer = meta->observer;
	struct pmraid *vol = meta->vol;
	struct membership *now = meta->now;
	struct traffic older = vol->traffic;

	if (change->renumbering.removed)
		vacate(meta, reshape, change->renumbering.slot);
	shape_change_apply(change, &now->state);
	renumber_members(now, &reshape->reshaping);
	traffic_carry(&reshape->traffic, &older, change->renumbering);
	vol->traffic = reshape->traffic;
	reshape->traffic = older;
	geometry_succeed(reshape->geometry, vol->geometry);
	vol->geometry = reshape->geometry;
	reshape->geometry = NULL;
	for (unsigned slot = 0; slot < now->state.slot_count; slot++) {
		update_member(vol, now->slots[slot].holder, slot);
		update_member(vol, now->slots[slot].joiner, slot);
	}
	publish_size(meta);
	/* Every map shows the members that it did, and must not take new positions for new members.
	 */
	meta->observer = NULL;
	publish(meta, false);
	meta->observer = observer;
}

int meta_reshape(struct pmraid *vol, const struct shape_change *change,
		 struct member *const members[])
{
	struct meta *meta = vol->meta;
	struct reshape *reshape = calloc(1, sizeof(*reshape));
	struct shape_change recorded = *change;
	int rc;

	if (!reshape)
		return no_memory();
	reshape->reshaping.change = &recorded;
	reshape->reshaping.members = members;
	meta_lock(meta);
	rc = allocate(meta, reshape);
	if (!rc) {
		adopt(meta, reshape, &recorded);
		rc = epoch_reshape(meta, change->renumbering.removed ? record_removal : NULL,
				   &recorded.renumbering.slot, &reshape->reshaping);
	}
	if (!rc)
		take_shape(meta, reshape);
	meta_unlock(meta);
	geometry_free(reshape->geometry);
	traffic_destroy(&reshape->traffic);
	free(reshape->reserve);
	free(reshape);
	return rc;
}
