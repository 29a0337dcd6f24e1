/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking all of a group's locks, in their order: lanes, then rows, each ascending. */
#include "group/locks.h"

void group_drain(struct group *group)
{
	for (unsigned lane = 0; lane < LANES; lane++) {
		lock_take(&group->lanes[lane].lock);
		lock_drop(&group->lanes[lane].lock);
	}
	for (unsigned cell = 0; cell < LOG_CELLS; cell++) {
		lock_take(&group->locks[cell].lock);
		lock_drop(&group->locks[cell].lock);
	}
}

void group_lock_all(struct group *group)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		lock_take(&group->lanes[lane].lock);
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		lock_take(&group->locks[cell].lock);
}

void group_unlock_all(struct group *group)
{
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		lock_drop(&group->locks[cell].lock);
	for (unsigned lane = 0; lane < LANES; lane++)
		lock_drop(&group->lanes[lane].lock);
}
