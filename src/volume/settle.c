/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/settle.h"

#include "group/column.h"
#include "volume/epoch.h"
#include "volume/roster.h"

static bool has_dead_member(const struct group *group)
{
	const struct roster *roster = group_roster(group);

	for (unsigned i = 0; i < roster->count; i++)
		if (damage_is_fatal(&roster->all[i]->damage))
			return true;
	return false;
}

int settle_members(struct pmraid *vol, struct group *group)
{
	int rc = 0;

	if (!has_dead_member(group))
		return 0;
	pthread_mutex_lock(&vol->membership);
	if (!has_dead_member(group)) {
		/* Another thread saw to it. */
	} else if (vol->access == MEMBER_WRITE) {
		rc = epoch_commit(vol, NULL, NULL);
	} else {
		rc = rosters_reserve(vol);
		if (!rc)
			rosters_publish(vol, true);
	}
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

int settle_span(struct pmraid *vol, struct group *group, struct span span)
{
	const struct roster *roster = group_roster(group);

	for (unsigned i = 0; i < roster->count; i++)
		if (!is_usable(group, roster->all[i], span))
			damage_kill(&roster->all[i]->damage, "has bad blocks");
	return settle_members(vol, group);
}

int refuse_frozen(struct pmraid *vol)
{
	int rc;

	pthread_mutex_lock(&vol->membership);
	rc = epoch_commit(vol, NULL, NULL);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}
