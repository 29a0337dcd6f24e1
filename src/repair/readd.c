/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/readd.h"

#include <stdlib.h>

#include "group/catch_up.h"
#include "group/holes.h"
#include "meta/meta.h"
#include "meta/superblock_io.h"
#include "meta/verdict.h"
#include "repair/endpoint.h"
#include "repair/join.h"
#include "repair/private.h"
#include "repair/replacement.h"

static int check_readd(struct pmraid *vol, struct member *member, bool force,
		       struct verdict *verdict)
{
	struct superblock *theirs;
	int rc;

	member->kernel = vol->kernel;
	rc = superblock_read(member, &theirs);
	if (superblock_is_unknown(rc))
		return rc;
	if (rc == -ENOTSUP)
		return -EINVAL; /* as for any non-member; the message names the feature */
	member_read_health(member, &member->health);
	if (theirs)
		*verdict = meta_judge_readd(vol, member, &theirs->state);
	free(theirs);

	if (verdict->slot == PMRAID_NO_SLOT)
		return refuse(-EINVAL,
			      "%s is not a failed member of this volume; give it a slot with "
			      "pmraid replace",
			      member->path);
	if (verdict->diverged && !force)
		return refuse(-EEXIST,
			      "%s was written apart from this volume; if that can go, overwrite it "
			      "with PMRAID_JOIN_FORCE",
			      member->path);
	if (verdict->ahead && !force)
		return refuse(
			-EEXIST,
			"%s has later writes than the members in use, which were put back from "
			"copies; open it alone to save them, or overwrite it with "
			"PMRAID_JOIN_FORCE",
			member->path);
	rc = meta_check_slot_is_open(vol, verdict->slot);
	if (rc)
		return rc;
	rc = replacement_check_size(group_of_slot(vol, verdict->slot), member);
	if (rc)
		meta_note_cut(vol, verdict->slot);
	return rc;
}

/* Whether something else has written to the member, or cut it, while it was away. */
static bool shows_damage(struct pmraid *vol, unsigned slot, struct member *member)
{
	struct group *group = group_of_slot(vol, slot);

	return superblock_was_erased(member) || member_was_lost(member) ||
	       (member_is_sparse(member) &&
		holes_hide_data(group, member, slot - group->first_slot));
}

/* A mirror's copy may lack more than its superblock shows: see group/catch_up.h. */
static bool needs_only_the_dirty_map(struct repair *repair, unsigned slot, struct member *member)
{
	struct group *group = group_of_slot(repair->vol, slot);
	const struct last_connection *last = endpoint_last_connection(repair, member);

	if (group->layout != LAYOUT_MIRROR)
		return true;
	if (last && !(last->left && catch_up_kept_writes(group, member, last->acked_writes)))
		return false;
	return catch_up_mark_logged(group, member);
}

/*
 * A member that needs a full copy keeps its identity and a superblock, so that it is known again if
 * the rebuild is cut short. That superblock is about to gain the volume's history, and would then
 * look fit to catch up by the dirty map. So the other members first record that it is not.
 */
static int prepare_full_copy(struct pmraid *vol, unsigned slot, const struct member *member)
{
	if (damage_is_fatal(&member->damage))
		return refuse(-EIO, "%s %s; check it, or use another", member->path,
			      member->damage.cause);
	return meta_require_full_copy(vol, slot, member);
}

int readd_member(struct repair *repair, struct member *member, bool force, uint64_t barred)
{
	struct pmraid *vol = repair->vol;
	struct verdict verdict = { .slot = PMRAID_NO_SLOT };
	int rc = check_readd(vol, member, force, &verdict);

	if (!rc && barred & bit(verdict.slot))
		rc = refuse(-EPERM, "%s was failed on request; use pmraid re-add", member->path);
	if (!rc)
		rc = meta_admit(vol, ALLOW_WRITES);
	if (!rc && verdict.partial)
		verdict.partial = !shows_damage(vol, verdict.slot, member);
	if (!rc)
		rc = member_allocate(member);
	if (!rc && verdict.partial)
		verdict.partial = needs_only_the_dirty_map(repair, verdict.slot, member);
	if (!rc && !verdict.partial)
		rc = prepare_full_copy(vol, verdict.slot, member);
	if (!rc)
		return join_begin(repair, verdict.slot, member,
				  verdict.partial ? JOIN_CATCH_UP : JOIN_FULL_COPY);
	endpoint_discard(repair, member);
	return rc;
}

int readd_path(struct repair *repair, const char *path, bool force)
{
	struct member *member = member_at(repair->vol, path);
	int rc;

	/* The member may just have reconnected by itself, and caught up. */
	if (member && member->caps & MEMBER_RECONNECTS &&
	    !group_members(group_of_slot(repair->vol, member->slot))->joining)
		return 0;
	if (member)
		return join_again(repair, member, member->slot);
	rc = replacement_open(repair->vol, path, &member);
	if (!rc)
		rc = readd_member(repair, member, force, 0);
	return rc ? rc : endpoint_remember(repair, path);
}
