/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <uuid/uuid.h>

#include "meta/locality.h"
#include "meta/map_records.h"
#include "meta/private.h"
#include "meta/vanished.h"

/* Clears a struct and sets its `sz`. Padding is zeroed too, as it may go to another process. */
static void init_answer(void *info, size_t sz)
{
	memset(info, 0, sz);
	memcpy(info, &sz, sizeof(sz));
}

static void describe_redundancy(struct pmraid *vol, struct pmraid_info *info)
{
	info->state =
		vol->meta->now->state.lost.count ? PMRAID_STATE_DEGRADED : PMRAID_STATE_HEALTHY;
	if (vol->meta->superseded)
		info->state = PMRAID_STATE_FAILED;
	info->tolerates = info->tolerates_now = MAX_SLOTS;
	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);
		unsigned lost = group->width - count_bits(set->live);
		unsigned deleted = count_bits(find_deleted(vol, group));
		enum pmraid_state state = lost > group->tolerance ? PMRAID_STATE_FAILED
					  : set->joining	  ? PMRAID_STATE_REBUILDING
					  : lost || deleted	  ? PMRAID_STATE_DEGRADED
								  : PMRAID_STATE_HEALTHY;

		if (state > info->state)
			info->state = state;
		info->tolerates = (unsigned)min64(info->tolerates, group->tolerance);
		info->tolerates_now =
			(unsigned)min64(info->tolerates_now,
					group->tolerance - min64(lost + deleted, group->tolerance));
	}
}

/* Members that had left say "in use" for ever, so alone they are no sign of a crash. */
static bool has_a_holder(const struct membership *now)
{
	for (unsigned slot = 0; slot < now->state.slot_count; slot++)
		if (!now->state.slots[slot].failed &&
		    (now->slots[slot].holder || now->slots[slot].stale))
			return true;
	return false;
}

void describe_volume(struct pmraid *vol, struct pmraid_info *info)
{
	struct meta *meta = vol->meta;
	const struct state *state = &meta->now->state;

	init_answer(info, sizeof(*info));
	meta_lock(meta);
	info->level = state->level;
	info->placement = state->placement;
	info->member_count = state->slot_count;
	info->zone_count = state->zone_count;
	info->in_use = meta->now->held_elsewhere;
	info->needs_recovery = vol->access == MEMBER_INSPECT && state->in_use &&
			       !meta->now->held_elsewhere && has_a_holder(meta->now);
	info->atomic_max_extents = ATOMIC_MAX_EXTENTS;
	info->atomic_max_bytes = ATOMIC_MAX_BYTES;
	info->size_bytes = vol->geometry->size;
	info->chunk_bytes = state->zones[0].chunk_bytes;
	info->page_bytes = state->page_bytes;
	info->checksum_bytes = state_sums_bytes(state);
	info->epoch = state->epoch_number;
	info->opened_epoch = vol->opened_epoch;
	info->created = state->created;
	memcpy(info->kernel, vol->kernel->name, strlen(vol->kernel->name));
	uuid_unparse_lower(state->uuid, info->uuid);
	memcpy(info->name, state->name, strlen(state->name));
	info->recovered = meta->recovery.done;
	info->recovered_records = meta->recovery.records;
	info->recovered_batches = meta->recovery.batches;
	info->recovery_ns = meta->recovery.ns;
	info->dropped_slots = meta->recovery.dropped_slots;
	info->lost_bytes = ranges_bytes(&state->lost);
	info->mapped_bytes = records_bytes(&state->maps);
	info->resync_bytes = stale_bytes(meta);
	info->scrubbed = state->scrub.time;
	info->scrub_mismatched_bytes = state->scrub.mismatched_bytes;
	info->unrepaired_bytes = state->scrub.unrepaired_bytes;
	info->superseded = meta->superseded;
	info->spare_count = meta->now->spares.count;
	describe_redundancy(vol, info);
	locality_estimate(vol, info);
	meta_unlock(meta);
}

static void describe_nodes(const struct zone *zone, struct pmraid_zone_info *info)
{
	bool first = true;

	info->node = -1;
	for (unsigned g = 0; g < zone->group_count; g++) {
		const struct member_set *set = group_members(&zone->groups[g]);

		for (unsigned i = 0; i < set->count; i++, first = false) {
			int node = set->all[i]->node;

			info->node = first || node == info->node ? node : -1;
			info->node_mask |= node_bit(node);
		}
	}
}

int describe_zone(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info)
{
	const struct zone *found;

	if (zone >= vol->geometry->zone_count)
		return refuse(-ERANGE, "there is no zone %u; the last is %u", zone,
			      vol->geometry->zone_count - 1);
	found = &vol->geometry->zones[zone];
	init_answer(info, sizeof(*info));
	info->offset = found->offset;
	info->size_bytes = found->end - found->offset;
	info->row_bytes = found->groups->parities ? found->groups->row_bytes : 0;
	info->fragment_bytes = found->groups->strips.fragment_bytes;
	info->group_count = found->group_count;
	meta_lock(vol->meta);
	info->first_slot = found->groups->first_slot;
	info->member_count = found->group_count * found->groups->width;
	describe_nodes(found, info);
	meta_unlock(vol->meta);
	return 0;
}

static bool share_a_module(const struct member *a, const struct member *b)
{
	for (unsigned i = 0; i < a->module_count; i++)
		for (unsigned j = 0; j < b->module_count; j++)
			if (a->modules[i] == b->modules[j])
				return true;
	return false;
}

static void describe_errors(struct error_counts errors, struct pmraid_member_info *info)
{
	info->checksum_errors = errors.sectors;
	info->unreliable = is_unreliable(errors);
	info->poison_repaired_bytes = errors.repaired_bytes;
	info->wrong_bytes = errors.wrong_bytes;
}

static void describe_member(struct member *member, struct pmraid_member_info *info)
{
	uint64_t bad = damage_bad_bytes(&member->damage);

	info->persistence = member->persistence;
	info->node = member->node;
	info->emulated = member->emulated;
	info->size_bytes = member->bytes;
	describe_errors(damage_errors(&member->damage), info);
	info->bad_bytes = bad || member->health.lists_bad_blocks ? (int64_t)bad : -1;
	info->shutdown_count =
		member->health.device_id ? (int64_t)member->health.shutdown_count : -1;
	uuid_unparse_lower(member->uuid, info->uuid);
	(void)snprintf(info->path, sizeof(info->path), "%s", member->path);
	if (member_is_deleted(member))
		(void)snprintf(info->caveat, sizeof(info->caveat),
			       "its file has been deleted, and is gone once the volume is closed; "
			       "replace it before then");
	else if (info->unreliable)
		(void)snprintf(info->caveat, sizeof(info->caveat),
			       "it keeps failing its checksums; replace it");
	else if (member->caveat)
		(void)snprintf(info->caveat, sizeof(info->caveat), "%s", member->caveat);
}

static void describe_occupied(const struct group *group, const struct slot_members *present,
			      struct pmraid_member_info *info)
{
	const struct member_set *set = group_members(group);
	bool works = present->holder && !damage_is_fatal(&present->holder->damage);
	struct member *member = works || !present->joiner ? present->holder : present->joiner;

	info->state = works		? PMRAID_MEMBER_ACTIVE
		      : present->joiner ? PMRAID_MEMBER_REBUILDING
					: PMRAID_MEMBER_FAILED;
	describe_member(member, info);
	for (unsigned i = 0; i < set->count; i++)
		if (set->all[i]->slot != member->slot && share_a_module(member, set->all[i]))
			info->shares_module |= bit(set->all[i]->slot);
	if (present->joiner) {
		info->rebuilt_bytes = atomic_load(&present->filled);
		(void)snprintf(info->rebuilding_path, sizeof(info->rebuilding_path), "%s",
			       present->joiner->path);
	}
}

static void describe_vacant(const struct slot_state *slot, const struct slot_members *present,
			    struct pmraid_member_info *info)
{
	info->state = slot->failed     ? PMRAID_MEMBER_FAILED
		      : present->stale ? PMRAID_MEMBER_STALE
				       : PMRAID_MEMBER_MISSING;
	info->node = -1;
	info->bad_bytes = info->shutdown_count = -1;
	describe_errors(slot->holder_errors, info);
	uuid_unparse_lower(slot->holder, info->uuid);
	(void)snprintf(info->path, sizeof(info->path), "%s",
		       present->last_path ? present->last_path : "");
}

static uint64_t primary_bytes(const struct member_set *set, unsigned position)
{
	uint64_t bytes = 0;

	for (const struct primary *at = set->primaries; at < set->primaries + set->primary_count;
	     at++)
		bytes += at->position == position ? at->end - at->start : 0;
	return bytes;
}

static void describe_known_slot(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info)
{
	const struct membership *now = vol->meta->now;
	const struct group *group = group_of_slot(vol, slot);
	const struct slot_members *present = &now->slots[slot];

	init_answer(info, sizeof(*info));
	info->slot = slot;
	info->data_offset = group->data_offset;
	info->data_bytes = group->data_bytes;
	info->reads = traffic_sum(&vol->traffic, slot, READS);
	info->writes = traffic_sum(&vol->traffic, slot, WRITES);
	info->zone = zone_of_slot(&now->state, slot);
	info->primary_bytes = primary_bytes(group_members(group), slot - group->first_slot);
	if (present->holder || present->joiner)
		describe_occupied(group, present, info);
	else
		describe_vacant(&now->state.slots[slot], present, info);
}

int describe_slot(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info)
{
	int rc;

	meta_lock(vol->meta);
	rc = volume_check_slot(vol, slot);
	if (!rc)
		describe_known_slot(vol, slot, info);
	meta_unlock(vol->meta);
	return rc;
}

int describe_spare(struct pmraid *vol, unsigned index, struct pmraid_member_info *info)
{
	struct meta *meta = vol->meta;
	int rc = 0;

	init_answer(info, sizeof(*info));
	info->slot = PMRAID_NO_SLOT;
	info->state = PMRAID_MEMBER_SPARE;
	meta_lock(meta);
	if (index < meta->now->spares.count)
		describe_member(meta->now->spares.at[index], info);
	else
		rc = refuse(-ERANGE, "there is no spare %u; the volume has %u", index,
			    meta->now->spares.count);
	meta_unlock(meta);
	return rc;
}

int describe_lost(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent)
{
	struct meta *meta = vol->meta;
	const struct range *range;

	init_answer(extent, sizeof(*extent));
	extent->slot = PMRAID_NO_SLOT;
	extent->node = -1;
	meta_lock(meta);
	range = ranges_next(&meta->now->state.lost, offset);
	if (range) {
		extent->offset = max64(range->start, offset);
		extent->len = range->end - extent->offset;
	}
	meta_unlock(meta);
	return range ? 0 : refuse(-ENOENT, "nothing is lost from offset %" PRIu64 " on", offset);
}
