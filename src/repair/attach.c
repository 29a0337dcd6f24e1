/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/attach.h"

#include <errno.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "io/heal.h"
#include "meta/query.h"
#include "meta/reshape.h"
#include "meta/slots.h"
#include "repair/join.h"
#include "repair/pause.h"
#include "repair/private.h"
#include "repair/replacement.h"
#include "repair/spare.h"

static int check_is_mirror(const struct repair *repair, const char *remedy)
{
	enum pmraid_level level = repair->vol->geometry->level;

	if (level == PMRAID_LEVEL_10)
		return refuse(-ENOTSUP, "level 10 always has two copies, in pairs; %s", remedy);
	if (level != PMRAID_LEVEL_1)
		return refuse(-ENOTSUP,
			      "only level 1 has copies that come and go, not level %s; %s",
			      level_rules(level)->name, remedy);
	if (repair->growth)
		return refuse(-EBUSY, "the volume is growing; wait for that to finish");
	if (repair->scrub.running)
		return refuse(-EBUSY, "a scrub is running; wait for it, or cancel it");
	return 0;
}

/* Without checksums the copies vote. A new one would second its source, and one less may tie. */
static int check_copies_agree(struct pmraid *vol)
{
	if (vol->geometry->has_sums || !meta_summary(vol).unrepaired_bytes)
		return 0;
	return refuse(-EUCLEAN,
		      "a scrub has found the copies to differ, and this would change which "
		      "one counts; first settle that with PMRAID_SCRUB_REPAIR");
}

static int check_detach(const struct group *group, unsigned slot)
{
	const struct member_set *set = group_members(group);
	uint64_t position = bit(slot - group->first_slot);

	if (group->width <= 2)
		return refuse(-EINVAL,
			      "a mirror keeps at least two slots; to move slot %u elsewhere, use "
			      "pmraid replace",
			      slot);
	if (set->live & set->joining & position)
		return refuse(-EBUSY, "slot %u is being replaced; " FINISH_REBUILD_TEXT, slot);
	if (set->live & position && count_bits(set->live) <= 2)
		return refuse(-EBUSY,
			      "without slot %u, fewer than two working copies would be left; first "
			      "rebuild the others, or detach one that has failed",
			      slot);
	return 0;
}

/* Makes one zone of level 1 wider or narrower by a slot. */
static int change_width(struct repair *repair, struct shape_change *change, unsigned zone,
			struct renumbering renumbering, struct member *member)
{
	int rc;

	meta_begin_shape_change(repair->vol, change);
	change->renumbering = renumbering;
	change->zones[zone].width += renumbering.added;
	change->zones[zone].width -= renumbering.removed;
	rc = pause_begin(repair);
	if (rc)
		return rc;
	/* Another copy may have failed while the gate was being closed. */
	if (renumbering.removed)
		rc = check_detach(&repair->vol->geometry->groups[zone], renumbering.slot);
	if (!rc)
		rc = pause_reshape(repair, change, &member);
	pause_end(repair);
	return rc;
}

/* The first of the zones with the fewest copies, so that one call for each zone widens them all. */
static const struct group *narrowest_group(const struct geometry *geometry)
{
	const struct group *narrowest = geometry->groups;

	for_each_group (group, geometry)
		if (group->width < narrowest->width)
			narrowest = group;
	return narrowest;
}

static int check_attach(const struct repair *repair, const struct group *group)
{
	const struct member_set *set = group_members(group);
	uint64_t empty = low_bits(group->width) & ~set->live & ~set->joining;

	if (repair->vol->geometry->slot_count == MAX_SLOTS)
		return refuse(-EINVAL, "a volume has at most %d members; detach one first",
			      MAX_SLOTS);
	if (empty)
		return refuse(-EINVAL,
			      "slot %u has no working member; name it too if it is elsewhere, or "
			      "fill it with pmraid replace%s",
			      group->first_slot + lowest_bit(empty),
			      group->width > 2 ? ", or detach it first" : "");
	return 0;
}

static int take_in(struct repair *repair, const struct group *group, struct member *member)
{
	struct pmraid *vol = repair->vol;
	unsigned zone = (unsigned)(group - vol->geometry->groups);
	unsigned slot = group->first_slot + group->width;
	struct shape_change change;
	int rc;

	/* The slot starts as one whose holder, which never was, has failed. */
	change.added[0] = (struct slot_state){ .failed = true, .joining = true };
	uuid_generate_random(change.added[0].holder);
	memcpy(change.added[0].joiner, member->uuid, UUID_BYTES);
	if (vol->flags & PMRAID_OPEN_PREFAULT)
		member_prefault(member);
	rc = change_width(repair, &change, zone, (struct renumbering){ slot, 1, false }, member);
	if (rc)
		return rc;
	repair->joins++;
	repair->rebuild.halted = false;
	job_keep_error(repair, 0);
	event_raise(&vol->events, PMRAID_EVENT_SLOT_ATTACHED,
		    (struct subject){ .slot = slot, .member = member },
		    "slot %u is new, for a further copy%s", slot,
		    slot + 1 < vol->geometry->slot_count ? "; the later slots have moved up by one"
							 : "");
	return 0;
}

/* The member may be joining to replace another, and would then leave no further copy. */
static int attach_again(struct repair *repair, const struct member *member)
{
	const struct group *group = group_of_slot(repair->vol, member->slot);
	const struct member_set *set = group_members(group);
	unsigned position = member->slot - group->first_slot;

	if (set->joiner[position] == member && set->live & bit(position))
		return refuse(-EBUSY,
			      "%s is replacing the member in slot %u; attach another for a further "
			      "copy",
			      member->path, member->slot);
	return join_again(repair, member, member->slot);
}

int attach_copy(struct repair *repair, const char *path, bool force)
{
	struct pmraid *vol = repair->vol;
	const struct group *group = narrowest_group(vol->geometry);
	struct member *member = member_at(vol, path);
	bool is_new_file;
	int rc = check_is_mirror(repair, "for more space, use pmraid grow --add");

	if (rc)
		return rc;
	if (member)
		return attach_again(repair, member);
	rc = check_attach(repair, group);
	if (!rc)
		rc = check_copies_agree(vol);
	if (!rc)
		rc = spare_take(vol, group, path, &member);
	if (!rc && !member)
		rc = replacement_acquire(vol, group, path, force, &member);
	if (rc)
		return rc;
	is_new_file = member->made && !member->spare;
	rc = take_in(repair, group, member);
	if (rc && is_new_file)
		member_unmake(member);
	if (rc)
		member_close(member);
	return rc;
}

int detach_copy(struct repair *repair, unsigned slot)
{
	struct pmraid *vol = repair->vol;
	struct group *group = group_of_slot(vol, slot);
	struct shape_change change;
	struct member *holder;
	int rc = check_is_mirror(repair, "to take a member out, use pmraid replace");

	if (!rc)
		rc = volume_check_slot(vol, slot);
	if (!rc)
		rc = check_detach(group, slot);
	if (!rc && meta_slot(vol, slot).holder)
		rc = check_copies_agree(vol);
	/* Heal the other members' bad blocks first, as that may need this member. */
	if (!rc && !group_members(group)->blocked)
		(void)heal_group(vol, group);
	if (!rc && meta_slot(vol, slot).joiner)
		rc = repair_fail_slot(repair, slot); /* which calls the rebuild off */
	if (rc)
		return rc;
	holder = meta_slot(vol, slot).holder;
	rc = change_width(repair, &change, (unsigned)(group - vol->geometry->groups),
			  (struct renumbering){ slot, 0, true }, NULL);
	if (rc)
		return rc;
	job_keep_error(repair, 0);
	event_raise(
		&vol->events, PMRAID_EVENT_SLOT_DETACHED,
		(struct subject){ .slot = slot, .member = holder }, "slot %u is detached%s", slot,
		slot < vol->geometry->slot_count ? "; the later slots have moved down by one" : "");
	return 0;
}
