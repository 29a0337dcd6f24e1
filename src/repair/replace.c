/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/replace.h"

#include "meta/query.h"
#include "repair/endpoint.h"
#include "repair/join.h"
#include "repair/private.h"
#include "repair/replacement.h"
#include "repair/spare.h"

/*
 * Whether the slot's joiner is a reconnected member that is catching up. Nobody asked for that, so
 * it gives way to a replacement.
 */
static bool is_catching_up(struct pmraid *vol, unsigned slot)
{
	struct slot_summary now = meta_slot(vol, slot);

	return now.joiner && now.joiner->caps & MEMBER_RECONNECTS && now.recorded.partial;
}

int replace_slot(struct repair *repair, unsigned slot, const char *path, bool force)
{
	struct pmraid *vol = repair->vol;
	struct member *member = member_at(vol, path);
	int rc = volume_check_slot(vol, slot);

	if (rc)
		return rc;
	if (member)
		return join_again(repair, member, slot);
	rc = is_catching_up(vol, slot) ? 0 : meta_check_slot_is_open(vol, slot);
	if (!rc)
		rc = spare_take(vol, group_of_slot(vol, slot), path, &member);
	if (!rc && !member)
		rc = replacement_acquire(vol, group_of_slot(vol, slot), path, force, &member);
	if (!rc && is_catching_up(vol, slot)) {
		rc = repair_fail_slot(repair, slot);
		if (rc && member->made && !member->spare)
			member_unmake(member);
		if (rc)
			member_close(member);
	}
	if (!rc)
		rc = join_begin(repair, slot, member, JOIN_NEW);
	return rc ? rc : endpoint_remember(repair, path);
}
