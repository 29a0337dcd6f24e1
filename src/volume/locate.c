/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a byte of the volume lives. */
#include <inttypes.h>

#include "base/sized.h"
#include "volume/volume.h"

/* The run from `offset` to the end of its chunk or zone. */
static struct pmraid_extent run_at(const struct pmraid *vol, uint64_t offset)
{
	struct place place = volume_place(vol, offset);
	const struct group *group = place.group;
	const struct roster *roster = group_roster(group);
	struct spot spot = group_spot(group, roster, place.offset);
	const struct member *member = roster->holder[spot.position];
	struct pmraid_extent run = { .offset = offset,
				     .len = min64(place.len, spot.span.len),
				     .slot = group->first_slot + spot.position,
				     .node = member ? member->node : -1 };
	unsigned position;

	for_each_bit (position, roster->live & (group->parities ? bit(spot.position) : UINT64_MAX))
		run.node_mask |= node_bit(roster->holder[position]->node);
	return run;
}

int pmraid_locate(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent)
{
	struct pmraid_extent run;
	int rc = volume_check_handle(vol);

	if (!rc)
		rc = volume_check_range(vol, offset, 1);
	if (rc)
		return rc;
	run = run_at(vol, offset);
	return sized_write(extent, &run, sizeof(run), "pmraid_extent");
}
