/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the members that were cut short and made long again while the volume was closed. */
#include "assemble/assemble.h"
#include "group/holes.h"
#include "meta/query.h"

void volume_check_holes(struct pmraid *vol)
{
	struct meta_summary summary = meta_summary(vol);

	if (summary.held_elsewhere)
		return;
	for_each_group (group, vol->geometry)
		kill_holders_with_holes(group, summary.in_use);
}
