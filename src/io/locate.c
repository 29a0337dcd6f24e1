/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that say where a byte of the volume lives, and bind a thread near it. */
#include "base/sized.h"
#include "volume/volume.h"

/* The run from `offset` to the end of its chunk, fragment or zone. */
static struct pmraid_extent run_at(const struct pmraid *vol, uint64_t offset)
{
	struct place place = volume_place(vol, offset);
	const struct group *group = place.group;
	const struct member_set *set = group_members(group);
	struct spot spot = group_spot(group, set, topology_here(&vol->topology), place.offset);
	const struct member *member = set->holder[spot.position];
	struct pmraid_extent run = { .offset = offset,
				     .len = min64(place.len, spot.span.len),
				     .slot = group->first_slot + spot.position,
				     .node = member ? member->node : -1 };
	unsigned position;

	for_each_bit (position, set->live & (group->parities ? bit(spot.position) : UINT64_MAX))
		run.node_mask |= node_bit(set->holder[position]->node);
	return run;
}

static int check_offset(const struct pmraid *vol, uint64_t offset)
{
	int rc = volume_check_handle(vol);

	return rc ? rc : volume_check_range(vol, offset, 1);
}

int pmraid_locate(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent)
{
	struct pmraid_extent run;
	unsigned ticket;
	int rc = check_offset(vol, offset);

	if (rc)
		return rc;
	ticket = grace_enter(&vol->grace);
	run = run_at(vol, offset);
	grace_leave(&vol->grace, ticket);
	return sized_write(extent, &run, sizeof(run), "pmraid_extent");
}

/* Points a run at its copy on `node`. Return: false if it has none there. */
static bool take_copy_on(const struct pmraid *vol, int node, struct pmraid_extent *run)
{
	const struct group *group = group_of_slot(vol, run->slot);
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, set->live & (group->parities ? bit(run->slot - group->first_slot)
							     : UINT64_MAX)) {
		if (set->holder[position]->node == node) {
			run->slot = group->first_slot + position;
			run->node = node;
			return true;
		}
	}
	return false;
}

/*
 * Within two rows, or one stripe, every member that ever holds data has had a chunk. With page
 * strips, two pages have a fragment on every member that has any in their row. But a member may
 * have only padding, or parity, in all but one row of a rotation.
 */
static bool find_local(const struct pmraid *vol, int node, uint64_t offset,
		       struct pmraid_extent *run)
{
	for_each_zone (zone, vol->geometry) {
		const struct group *group = zone->groups;

		for (unsigned rows = has_strips(group) ? group->width + 1 : 1;
		     rows && offset < zone->end; rows--) {
			uint64_t next_row = zone->offset + (row_of(group, offset - zone->offset) +
							    1) * group->row_bytes;

			for (unsigned runs = 2 * zone->group_count * group->width;
			     runs && offset < zone->end; runs--) {
				*run = run_at(vol, offset);
				if (take_copy_on(vol, node, run))
					return true;
				offset += run->len;
			}
			offset = max64(offset, next_row);
		}
		offset = max64(offset, zone->end);
	}
	return false;
}

int pmraid_next_local(struct pmraid *vol, int node, uint64_t offset, struct pmraid_extent *extent)
{
	struct pmraid_extent run;
	unsigned ticket;
	bool found;
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	ticket = grace_enter(&vol->grace);
	found = find_local(vol, node, offset, &run);
	grace_leave(&vol->grace, ticket);
	if (!found)
		return refuse(-ENOENT, "no more of the volume has a copy on node %d", node);
	return sized_write(extent, &run, sizeof(run), "pmraid_extent");
}

static int nearest_node(const struct pmraid *vol, uint64_t offset)
{
	struct pmraid_extent run = run_at(vol, offset);
	const struct group *group = group_of_slot(vol, run.slot);
	const struct member_set *set = group_members(group);

	/* Bytes that a degraded group computes are nearest to its other members. */
	if (!set->holder[run.slot - group->first_slot] && set->live)
		return set->all[0]->node;
	return run.node;
}

int pmraid_bind_thread(struct pmraid *vol, uint64_t offset)
{
	unsigned ticket;
	int node;
	int rc = check_offset(vol, offset);

	if (rc)
		return rc;
	ticket = grace_enter(&vol->grace);
	node = nearest_node(vol, offset);
	grace_leave(&vol->grace, ticket);
	return topology_bind(&vol->topology, node);
}
