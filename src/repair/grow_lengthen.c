/* SPDX-License-Identifier: BSD-3-Clause */
/* Planning a longer last zone, and getting its members ready for that. */
#include <errno.h>
#include <inttypes.h>

#include "member/bounce.h"
#include "member/resize.h"
#include "meta/health.h"
#include "meta/meta.h"
#include "meta/observer.h"
#include "meta/spares.h"
#include "repair/growth.h"
#include "repair/pause.h"
#include "repair/private.h"

static const struct zone *last_zone(const struct pmraid *vol)
{
	return &vol->geometry->zones[vol->geometry->zone_count - 1];
}

int check_last_zone_is_whole(const struct pmraid *vol)
{
	const struct zone *zone = last_zone(vol);

	for (const struct group *group = zone->groups; group < zone->groups + zone->group_count;
	     group++) {
		const struct member_set *set = group_members(group);
		uint64_t absent = low_bits(group->width) & ~set->live;

		if (set->joining)
			return refuse(-EBUSY,
				      "slot %u is being rebuilt; grow when that has finished, "
				      "which takes an application or pmraid recover",
				      group->first_slot + lowest_bit(set->joining));
		if (absent)
			return refuse(-ENXIO,
				      "slot %u has no working member, and all must get the new "
				      "space; re-add or replace it, and then grow",
				      group->first_slot + lowest_bit(absent));
	}
	return 0;
}

int check_spares_still_fit(struct pmraid *vol, uint64_t needed)
{
	struct spare_list spares = meta_spares(vol);

	for (unsigned i = 0; i < spares.count; i++) {
		const struct member *spare = spares.at[i];

		if (spare->bytes >= last_zone(vol)->groups->member_bytes && spare->bytes < needed)
			return refuse(
				-EBUSY,
				"the spare %.768s would be too small for the longer members; "
				"remove it with pmraid spare, and add a larger one afterwards",
				spare->path);
	}
	return 0;
}

static void list_members(const struct pmraid *vol, struct growth *growth)
{
	const struct zone *zone = last_zone(vol);

	for (const struct group *group = zone->groups; group < zone->groups + zone->group_count;
	     group++) {
		for (unsigned position = 0; position < group->width; position++) {
			struct member *member = group_members(group)->holder[position];

			growth->zeros_from[growth->count] = member_measure(member);
			growth->members[growth->count++] = member;
		}
	}
}

/* A connection keeps the size that its export had at first. */
static const char *how_to_enlarge(const struct member *member)
{
	if (member->caps & MEMBER_RESERVED)
		return "enlarge its file or device, and then restart its pmraid-target";
	return member->caps & MEMBER_RECONNECTS
		       ? "enlarge its export, and then fail and re-add it or open the volume again"
		       : "replace it with a larger one";
}

/* Finds how much of each member there is to use, and a member that has no more. */
static int find_room(const struct growth *growth, uint64_t wanted, uint64_t *room,
		     const struct member **smallest)
{
	*room = wanted ? wanted : MAX_MEMBER_BYTES;
	*smallest = NULL;
	for (unsigned i = 0; i < growth->count; i++) {
		const struct member *member = growth->members[i];
		uint64_t bytes = growth->zeros_from[i];

		if (wanted && member_can_enlarge(member))
			bytes = round_down(wanted, member->align);
		else if (bytes < wanted)
			return refuse(-EINVAL,
				      "%.700s has %" PRIu64 " bytes, and only a local file can be "
				      "enlarged here; ask for less, or %s",
				      member->path, bytes, how_to_enlarge(member));
		if (!wanted && bytes <= *room)
			*smallest = member;
		*room = min64(*room, bytes);
	}
	return 0;
}

/* The end of the metadata is kept for a superblock. */
static bool table_fits(const struct state *state, const struct zone_shape *zone, uint64_t room)
{
	return zone_sums_fit(state, zone) && zone_member_bytes(state, zone) <= room &&
	       (zone->sums_offset > zone->data_offset ||
		zone->sums_offset + zone_sums_bytes(state, zone) + SUPERBLOCK_BYTES <=
			zone->data_offset);
}

/* The table stays where it is while it fits there. Otherwise it goes after the data. */
static bool fits_in(const struct state *state, struct zone_shape *zone, uint64_t sums_offset,
		    uint64_t room)
{
	zone->sums_offset = sums_offset;
	if (state_has_sums(state) && !table_fits(state, zone, room))
		zone->sums_offset = zone->data_offset + zone->data_bytes;
	return zone_member_bytes(state, zone) <= room;
}

static struct zone_shape longest_zone(const struct growth *growth, uint64_t room)
{
	const struct state *state = &growth->state;
	const struct zone_shape *was = &state->zones[state->zone_count - 1];
	uint64_t unit = max64(HUGE_PAGE_BYTES, was->chunk_bytes);
	struct zone_shape best = *was, zone = *was;

	for (unsigned i = 0; i < growth->count; i++)
		unit = max64(unit, growth->members[i]->align);
	for (uint64_t step = MAX_MEMBER_BYTES, fitting = 0; step >= unit; step /= 2) {
		zone.data_bytes = fitting + step;
		if (zone.data_bytes <= was->data_bytes) {
			fitting = zone.data_bytes;
		} else if (fits_in(state, &zone, was->sums_offset, room)) {
			fitting = zone.data_bytes;
			best = zone;
		}
	}
	return best;
}

static int refuse_no_room(const struct state *state, const struct member *smallest, uint64_t room)
{
	const struct zone_shape *zone = &state->zones[state->zone_count - 1];
	const char *which = state->zone_count > 1 ? " (only the last zone can lengthen)" : "";

	if (!smallest)
		return refuse(-EINVAL,
			      "the volume already uses %" PRIu64
			      " bytes of each member%s, so %" PRIu64
			      " gives it no more space, and it cannot shrink; ask for more",
			      zone_member_bytes(state, zone), which, room);
	return refuse(-EALREADY, "%.600s has no room to spare%s; %s, or add a zone of new members",
		      smallest->path, which,
		      member_can_enlarge(smallest) ? "give a larger size for the members"
						   : how_to_enlarge(smallest));
}

/* The old table must stay whole until an epoch names the new one. */
static int plan_table(struct growth *growth, const struct zone_shape *was,
		      const struct zone_shape *zone)
{
	uint64_t bytes = round_up(zone_sums_bytes(&growth->state, was), BLOCK_BYTES);

	if (zone->sums_offset == was->sums_offset)
		return 0;
	if (zone->sums_offset < was->sums_offset + bytes &&
	    was->sums_offset < zone->sums_offset + bytes)
		return refuse(-EINVAL,
			      "the checksum table must move clear of where it is; give each member "
			      "at least %" PRIu64 " MiB more",
			      round_up(2 * bytes, HUGE_PAGE_BYTES) / MIB);
	growth->table_bytes = bytes;
	return 0;
}

struct remapping {
	const struct growth *growth;
	struct whole_mapping mappings[MAX_SLOTS];
	int rc;
};

static void swap_mappings(const struct pinned *pin, void *arg)
{
	struct remapping *remapping = arg;
	const struct growth *growth = remapping->growth;

	for (unsigned i = 0; !remapping->rc && i < growth->count; i++)
		if (member_has_bounces(growth->members[i]))
			remapping->rc = no_space_report(pin->vol, growth->members[i]);
	for (unsigned i = 0; !remapping->rc && i < growth->count; i++)
		member_swap_mapping(growth->members[i], &remapping->mappings[i]);
}

/* The larger mappings are made before the pause, and the old ones freed after it. */
static int map_larger(struct repair *repair, const struct growth *growth)
{
	struct pmraid *vol = repair->vol;
	struct remapping remapping = { .growth = growth };
	bool any = false;
	int rc = 0;

	for (unsigned i = 0; !rc && i < growth->count; i++) {
		rc = member_map_larger(growth->members[i], vol->flags & PMRAID_OPEN_PREFAULT,
				       &remapping.mappings[i]);
		any |= remapping.mappings[i].base != NULL;
	}
	if (!rc && any)
		rc = pause_begin(repair);
	if (!rc && any) {
		remapping.rc = check_last_zone_is_whole(vol);
		meta_pin(vol, swap_mappings, &remapping);
		pause_end(repair);
	}
	for (unsigned i = 0; i < growth->count; i++)
		whole_mapping_free(&remapping.mappings[i]);
	return rc ? rc : remapping.rc;
}

/* The bad blocks that a device lists beyond the data were passed over when it was opened. */
static void clear_new_space(struct growth *growth, unsigned index, uint64_t needed)
{
	struct member *member = growth->members[index];
	struct member_health health;

	growth->zeros_from[index] += member->align; /* the file may have ended within a page */
	member_read_health(member, &health);
	if (damage_next(&member->damage, member->data_end) < needed)
		growth->zeros_from[index] = UINT64_MAX;
	clear_bad_blocks(member, member->data_end, needed);
}

static int prepare_members(struct repair *repair, struct growth *growth, uint64_t wanted,
			   uint64_t needed)
{
	int rc = members_enlarge(growth->members, growth->count, wanted);

	if (!rc)
		rc = meta_admit(repair->vol, ALLOW_WRITES);
	if (!rc)
		rc = map_larger(repair, growth);
	if (!rc)
		rc = member_check_space(growth->members, growth->count);
	for (unsigned i = 0; !rc && i < growth->count; i++)
		rc = growth->members[i]->bytes < needed
			     ? refuse(-EIO, "%s has shrunk; check it", growth->members[i]->path)
			     : member_allocate(growth->members[i]);
	for (unsigned i = 0; !rc && i < growth->count; i++) {
		clear_new_space(growth, i, needed);
		drop_bad_blocks_outside_data(repair->vol, growth->members[i]);
	}
	return rc;
}

int plan_lengthening(struct repair *repair, struct growth *growth, uint64_t member_bytes)
{
	const struct state *state = &growth->state;
	const struct zone_shape *was = &state->zones[state->zone_count - 1];
	struct zone_shape *zone = &growth->change.zones[state->zone_count - 1];
	const struct member *smallest;
	uint64_t room;
	int rc = check_last_zone_is_whole(repair->vol);

	if (rc)
		return rc;
	list_members(repair->vol, growth);
	rc = find_room(growth, member_bytes, &room, &smallest);
	if (rc)
		return rc;
	*zone = longest_zone(growth, room);
	if (zone->data_bytes == was->data_bytes)
		return refuse_no_room(state, smallest, room);
	growth->start = was->data_bytes;
	rc = plan_table(growth, was, zone);
	if (!rc)
		rc = check_spares_still_fit(repair->vol, zone_member_bytes(state, zone));
	return rc ? rc
		  : prepare_members(repair, growth, member_bytes, zone_member_bytes(state, zone));
}
