/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the members that were cut short and made long again while the volume was closed. */
#include "assemble/assemble.h"
#include "group/holes.h"
#include "meta/query.h"

/* A remote member shows no holes, but its server may have seen the cut. */
static void kill_holders_that_were_lost(const struct group *group)
{
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, set->live) {
		struct member *member = set->holder[position];

		if (!member_was_lost(member) || !group_can_spare(group, member))
			continue;
		atomic_store(&member->needs_full_copy, true);
		damage_kill(&member->damage, "was lost by its target");
	}
}

void volume_check_holes(struct pmraid *vol)
{
	struct meta_summary summary = meta_summary(vol);

	if (summary.held_elsewhere)
		return;
	for_each_group (group, vol->geometry) {
		kill_holders_with_holes(group, summary.in_use);
		kill_holders_that_were_lost(group);
	}
}
