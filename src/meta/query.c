/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/query.h"

#include "meta/private.h"

struct meta_summary meta_summary(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	const struct membership *now = meta->now;
	struct meta_summary summary;

	meta_lock(meta);
	summary = (struct meta_summary){ .in_use = now->state.in_use,
					 .held_elsewhere = now->held_elsewhere,
					 .split_brain = now->loser_count != 0,
					 .may_reconnect = now->may_reconnect,
					 .epoch = now->state.epoch_number,
					 .unrepaired_bytes = now->state.scrub.unrepaired_bytes,
					 .lost_bytes = ranges_bytes(&now->state.lost) };
	for (unsigned slot = 0; slot < now->state.slot_count; slot++) {
		const struct slot_state *recorded = &now->state.slots[slot];

		summary.failed_slots |= recorded->failed ? bit(slot) : 0;
		summary.refilling_slots |= recorded->joining && !recorded->partial ? bit(slot) : 0;
	}
	meta_unlock(meta);
	return summary;
}

struct slot_summary meta_slot(struct pmraid *vol, unsigned slot)
{
	struct meta *meta = vol->meta;
	const struct membership *now = meta->now;
	const struct slot_members *present = &now->slots[slot];
	struct slot_summary summary;

	meta_lock(meta);
	summary = (struct slot_summary){ .recorded = now->state.slots[slot],
					 .holder = present->holder,
					 .joiner = present->joiner,
					 .loser = present->loser,
					 .refill_path = present->refill_path };
	meta_unlock(meta);
	return summary;
}

unsigned meta_slot_last_at(struct pmraid *vol, const char *path)
{
	struct meta *meta = vol->meta;
	const struct slot_members *slots = meta->now->slots;
	unsigned found = PMRAID_NO_SLOT;

	meta_lock(meta);
	for (unsigned slot = 0; found == PMRAID_NO_SLOT && slot < vol->geometry->slot_count; slot++)
		if (slots[slot].last_path && !strcmp(slots[slot].last_path, path))
			found = slot;
	meta_unlock(meta);
	return found;
}

const struct member_set *meta_current_members(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set;

	meta_lock(vol->meta);
	set = group_members(group);
	meta_unlock(vol->meta);
	return set;
}
