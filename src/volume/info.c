/* SPDX-License-Identifier: BSD-3-Clause */
/* Describing a volume, its zones and its members. */
#include <stdio.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/sized.h"
#include "volume/volume.h"

static void describe_redundancy(const struct pmraid *vol, struct pmraid_info *info)
{
	info->state = PMRAID_STATE_HEALTHY;
	info->tolerates = info->tolerates_now = MAX_SLOTS;
	for (const struct group *group = vol->groups; group < vol->groups + vol->group_count;
	     group++) {
		const struct roster *roster = group_roster(group);
		unsigned lost = group->width - count_bits(roster->live);
		enum pmraid_state state = lost > group->tolerance ? PMRAID_STATE_FAILED
					  : roster->joining	  ? PMRAID_STATE_REBUILDING
					  : lost		  ? PMRAID_STATE_DEGRADED
								  : PMRAID_STATE_HEALTHY;

		if (state > info->state)
			info->state = state;
		info->tolerates = (unsigned)min64(info->tolerates, group->tolerance);
		info->tolerates_now = (unsigned)min64(
			info->tolerates_now, group->tolerance - min64(lost, group->tolerance));
	}
}

int pmraid_get_info(struct pmraid *vol, struct pmraid_info *info)
{
	const struct state *state;
	struct pmraid_info ours;
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	state = &vol->state;
	memset(&ours, 0, sizeof(ours));
	pthread_mutex_lock(&vol->membership);
	ours.level = state->level;
	ours.placement = state->placement;
	ours.member_count = state->slot_count;
	ours.zone_count = state->zone_count;
	ours.in_use = vol->held_elsewhere;
	ours.needs_recovery =
		vol->access == MEMBER_INSPECT && state->in_use && !vol->held_elsewhere;
	ours.atomic_max_extents = ATOMIC_MAX_EXTENTS;
	ours.atomic_max_bytes = ATOMIC_MAX_BYTES;
	ours.size_bytes = vol->size;
	ours.chunk_bytes = state->zones[0].chunk_bytes;
	ours.epoch = state->epoch_number;
	ours.created = state->created;
	memcpy(ours.kernel, vol->kernel->name, strlen(vol->kernel->name));
	uuid_unparse_lower(state->uuid, ours.uuid);
	memcpy(ours.name, state->name, strlen(state->name));
	ours.recovered = vol->recovery.done;
	ours.recovered_records = vol->recovery.records;
	ours.recovered_batches = vol->recovery.batches;
	ours.recovery_ns = vol->recovery.ns;
	ours.dropped_slots = vol->recovery.dropped_slots;
	describe_redundancy(vol, &ours);
	pthread_mutex_unlock(&vol->membership);
	return sized_write(info, &ours, sizeof(ours), "pmraid_info");
}

static void describe_nodes(const struct zone *zone, struct pmraid_zone_info *info)
{
	bool first = true;

	info->node = -1;
	for (unsigned g = 0; g < zone->group_count; g++) {
		const struct roster *roster = group_roster(&zone->groups[g]);

		for (unsigned i = 0; i < roster->count; i++, first = false) {
			int node = roster->all[i]->node;

			info->node = first || node == info->node ? node : -1;
			info->node_mask |= node_bit(node);
		}
	}
}

int pmraid_zone_get_info(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info)
{
	struct pmraid_zone_info ours;
	const struct zone *found;
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	if (zone >= vol->zone_count)
		return refuse(-ERANGE, "there is no zone %u; the last is %u", zone,
			      vol->zone_count - 1);
	found = &vol->zones[zone];
	memset(&ours, 0, sizeof(ours));
	ours.offset = found->offset;
	ours.size_bytes = found->end - found->offset;
	ours.row_bytes = found->groups->parities ? row_bytes(found->groups) : 0;
	ours.first_slot = found->groups->first_slot;
	ours.member_count = found->group_count * found->groups->width;
	ours.group_count = found->group_count;
	describe_nodes(found, &ours);
	return sized_write(info, &ours, sizeof(ours), "pmraid_zone_info");
}

static bool share_a_module(const struct member *a, const struct member *b)
{
	for (unsigned i = 0; i < a->module_count; i++)
		for (unsigned j = 0; j < b->module_count; j++)
			if (a->modules[i] == b->modules[j])
				return true;
	return false;
}

static void describe_member(const struct pmraid *vol, const struct member *member,
			    struct pmraid_member_info *info)
{
	const struct group *group = group_of_slot(vol, member->slot);
	const struct roster *roster = group_roster(group);

	info->persistence = member->persistence;
	info->node = member->node;
	info->emulated = member->emulated;
	info->size_bytes = member->bytes;
	uuid_unparse_lower(member->uuid, info->uuid);
	(void)snprintf(info->path, sizeof(info->path), "%s", member->path);
	for (unsigned i = 0; i < roster->count; i++)
		if (roster->all[i]->slot != member->slot && share_a_module(member, roster->all[i]))
			info->shares_module |= bit(roster->all[i]->slot);
}

static void describe_slot(const struct pmraid *vol, unsigned slot, struct pmraid_member_info *info)
{
	const struct seat *seat = &vol->seats[slot];
	const struct group *group = group_of_slot(vol, slot);

	info->slot = slot;
	info->zone = zone_of_slot(&vol->state, slot);
	info->data_offset = group->data_offset;
	info->data_bytes = group->data_bytes;
	if (seat->holder) {
		info->state = damage_is_fatal(&seat->holder->damage) ? PMRAID_MEMBER_FAILED
								     : PMRAID_MEMBER_ACTIVE;
		describe_member(vol, seat->holder, info);
	} else if (seat->joiner) {
		info->state = PMRAID_MEMBER_REBUILDING;
		describe_member(vol, seat->joiner, info);
	} else {
		info->state = vol->state.slots[slot].failed ? PMRAID_MEMBER_FAILED
			      : seat->stale		    ? PMRAID_MEMBER_STALE
							    : PMRAID_MEMBER_MISSING;
		info->node = -1;
		uuid_unparse_lower(vol->state.slots[slot].holder, info->uuid);
		(void)snprintf(info->path, sizeof(info->path), "%s",
			       seat->last_path ? seat->last_path : "");
	}
}

int pmraid_member_get_info(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info)
{
	struct pmraid_member_info ours;
	int rc = volume_check_handle(vol);

	if (!rc)
		rc = volume_check_slot(vol, slot);
	if (rc)
		return rc;
	memset(&ours, 0, sizeof(ours));
	pthread_mutex_lock(&vol->membership);
	describe_slot(vol, slot, &ours);
	pthread_mutex_unlock(&vol->membership);
	return sized_write(info, &ours, sizeof(ours), "pmraid_member_info");
}
