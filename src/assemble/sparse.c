/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the members that were cut short and made long again while the volume was closed. */
#include "assemble/assemble.h"
#include "group/holes.h"
#include "meta/query.h"

/* A member's holes are checked only against members that have none themselves. */
void volume_check_holes(struct pmraid *vol)
{
	struct meta_summary summary = meta_summary(vol);

	/* After a crash, or beside a writer, a hole may be where a write has yet to land. */
	if (summary.in_use || summary.held_elsewhere)
		return;
	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);
		uint64_t sparse = 0;
		unsigned position;

		for_each_bit (position, group->tolerance ? set->live : 0)
			sparse |= member_is_sparse(set->holder[position]) ? bit(position) : 0;
		for_each_bit (position, is_enough(group, set->live & ~sparse) ? sparse : 0)
			if (holes_hide_data(group, set->holder[position], position, ~sparse))
				damage_kill(&set->holder[position]->damage,
					    "has holes where the others have data");
	}
}
