/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/lagging.h"

#include "assemble/freshest.h"
#include "meta/beat.h"

bool is_lagging(const struct assembly *assembly, struct member *member, uint32_t *count)
{
	struct membership *found = assembly->found;

	return heartbeat_count(found) && heartbeat_read(member, found->state.epoch_id, count) &&
	       heartbeat_lags(*count, heartbeat_count(found));
}

void find_highest_heartbeat(struct assembly *assembly)
{
	struct membership *found = assembly->found;

	found->heartbeat_epoch_id = found->state.epoch_id;
	for (size_t i = 0; i < assembly->scan->count; i++) {
		const struct candidate *candidate = &assembly->scan->at[i];
		uint32_t count;

		if (describes_volume(candidate) &&
		    heartbeat_read(candidate->member, found->state.epoch_id, &count))
			found->heartbeat = (uint32_t)max64(found->heartbeat, count);
	}
}

/*
 * The slots whose lagging copies a group cannot do without. One copy is enough for a mirror, which
 * takes the latest. Parity takes all, as it would compute rubbish from members of unlike age.
 */
static uint64_t needed_lagging_slots(const struct assembly *assembly, const struct group *group)
{
	struct membership *found = assembly->found;
	uint64_t lagging_slots = 0;
	unsigned holders = 0;

	for (unsigned slot = group->first_slot; slot < group->first_slot + group->width; slot++) {
		const struct slot_members *present = &found->slots[slot];

		if (present->holder)
			holders++;
		else if (!present->lagging || found->state.slots[slot].failed)
			continue;
		else if (group->parities || !lagging_slots)
			lagging_slots |= bit(slot);
		else if (present->heartbeat > found->slots[lowest_bit(lagging_slots)].heartbeat)
			lagging_slots = bit(slot);
	}
	return holders < group->data_members ? lagging_slots : 0;
}

int check_lagging(struct assembly *assembly)
{
	struct pmraid *vol = assembly->vol;
	uint64_t needed = 0;

	for_each_group (group, vol->geometry)
		needed |= needed_lagging_slots(assembly, group);
	if (!needed || vol->access == MEMBER_INSPECT || vol->flags & PMRAID_OPEN_SALVAGE)
		return 0;
	assembly->lagging_slots = needed;
	return refuse(
		-ENOTRECOVERABLE,
		"%.700s is an old copy, taken while the volume was being written, and too few "
		"other members are here; name the current ones, or open with "
		"PMRAID_OPEN_ACCEPT_LOSS and then scrub; pmraid recover --force shows what is in "
		"doubt",
		assembly->found->slots[lowest_bit(needed)].last_path);
}

void lower_heartbeat(struct assembly *assembly)
{
	struct membership *found = assembly->found;
	unsigned slot;

	for_each_bit (slot, assembly->lagging_slots)
		found->heartbeat = (uint32_t)min64(found->heartbeat, found->slots[slot].heartbeat);
}
