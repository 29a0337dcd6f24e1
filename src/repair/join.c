/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/join.h"

#include "io/heal.h"
#include "meta/departed.h"
#include "meta/meta.h"
#include "repair/endpoint.h"
#include "repair/private.h"
#include "repair/rebuild.h"

int repair_fail_slot(struct repair *repair, unsigned slot)
{
	struct pmraid *vol = repair->vol;
	int rc = volume_check_slot(vol, slot);

	if (rc)
		return rc;
	/* Heal the other members' bad blocks first, as that may need this member. */
	if (!group_members(group_of_slot(vol, slot))->blocked)
		(void)heal_group(vol, group_of_slot(vol, slot));
	rc = meta_fail_slot(vol, slot);
	meta_release_departed(vol);
	if (rc)
		return rc;
	rebuild_notice_loss(repair);
	repair->dismissed |= bit(slot);
	return 0;
}

int join_begin(struct repair *repair, unsigned slot, struct member *member, enum join_kind kind)
{
	struct pmraid *vol = repair->vol;
	int rc = endpoint_note_join(repair, member, slot);

	if (rc) {
		member_close(member);
		return rc;
	}
	repair->joins++;
	repair->dismissed &= ~bit(slot);
	rebuild_notice_loss(repair);
	if (vol->flags & PMRAID_OPEN_PREFAULT)
		member_prefault(member);
	rc = meta_add_joiner(vol, slot, member, kind);
	meta_release_departed(vol);
	if (rc)
		return rc;

	/*
	 * A write that began before there was a joiner misses the joiner. Each such write must have
	 * marked the dirty map before the rebuild skips its region as clean.
	 */
	group_drain(group_of_slot(vol, slot));
	repair->rebuild.halted = false;
	job_keep_error(repair, 0);
	return 0;
}

int join_again(struct repair *repair, const struct member *member, unsigned slot)
{
	const struct group *group = group_of_slot(repair->vol, member->slot);

	if (slot != member->slot)
		return refuse(-EINVAL, "%s is the member in slot %u; use another for slot %u",
			      member->path, member->slot, slot);
	if (group_members(group)->joiner[slot - group->first_slot] != member)
		return refuse(-EALREADY, "%s is in use in slot %u already, and has missed nothing",
			      member->path, slot);
	repair->rebuild.halted = false;
	job_keep_error(repair, 0);
	return meta_admit(repair->vol, ALLOW_WRITES);
}
