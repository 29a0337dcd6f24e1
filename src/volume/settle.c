/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/settle.h"

#include "group/column.h"
#include "volume/epoch.h"
#include "volume/roster.h"

static bool has_unrecorded_loss(const struct group *group)
{
	const struct roster *roster = group_roster(group);

	for (unsigned i = 0; i < roster->count; i++)
		if (damage_is_fatal(&roster->all[i]->damage))
			return true;
	return roster->frozen;
}

int settle_members(struct pmraid *vol, struct group *group)
{
	int rc = 0;

	if (!has_unrecorded_loss(group))
		return 0;
	pthread_mutex_lock(&vol->membership);
	if (!has_unrecorded_loss(group)) {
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

static uint64_t next_bad_block(const struct group *group, uint64_t offset)
{
	const struct roster *roster = group_roster(group);
	uint64_t next = UINT64_MAX;

	for (unsigned i = 0; i < roster->count; i++)
		next = min64(next,
			     damage_next(&roster->all[i]->damage, group->data_offset + offset));
	return next - group->data_offset;
}

int settle_group(struct pmraid *vol, struct group *group)
{
	int rc = settle_members(vol, group);

	for (uint64_t at = next_bad_block(group, 0); !rc && at < group->data_bytes;
	     at = next_bad_block(group, at + BLOCK_BYTES)) {
		struct lock *lock = row_lock(group, at >> group->row_shift);

		lock_take(lock);
		rc = settle_span(vol, group, (struct span){ at, BLOCK_BYTES });
		lock_drop(lock);
	}
	return rc;
}

/* Without its log a member may disagree with the others anywhere. */
int settle_unreadable(struct pmraid *vol, struct group *group, uint64_t positions)
{
	const struct roster *roster = group_roster(group);
	unsigned position;

	for_each_bit (position, positions & roster->live)
		damage_kill(&roster->holder[position]->damage, "has a log that cannot be read");
	return settle_members(vol, group);
}
