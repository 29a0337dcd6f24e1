/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/vanished.h"

/*
 * Finds the holders that are deleted but not dead. Return: whether the other working holders are
 * enough.
 */
static bool can_do_without_deleted(const struct group *group, const struct member_set *set,
				   uint64_t *deleted)
{
	uint64_t lasting = 0;
	unsigned position;

	*deleted = 0;
	for_each_bit (position, set->live)
		if (!damage_is_fatal(&set->holder[position]->damage))
			*(member_is_deleted(set->holder[position]) ? deleted : &lasting) |=
				bit(position);
	return is_enough(group, lasting);
}

static void announce_deleted(struct pmraid *vol, const struct member_set *set, uint64_t deleted)
{
	unsigned position;

	for_each_bit (position, deleted) {
		struct member *member = set->holder[position];

		if (!atomic_exchange(&member->deletion_told, true))
			event_raise(
				&vol->events, PMRAID_EVENT_MEMBER_DELETED,
				(struct subject){ .slot = member->slot, .member = member },
				"slot %u was deleted or moved to another file system, and the "
				"volume cannot do without it; what it holds is gone at the close, "
				"unless it is replaced first",
				member->slot);
	}
}

uint64_t find_deleted(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	uint64_t deleted;

	if (!can_do_without_deleted(group, set, &deleted))
		announce_deleted(vol, set, deleted);
	return deleted;
}

void kill_vanished(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	uint64_t deleted;

	for (unsigned i = 0; i < set->count; i++)
		if (member_has_vanished(set->all[i]))
			damage_kill(&set->all[i]->damage, "shrank or went away");

	/* A deleted file that the group cannot do without stays, so that it can still be copied. */
	if (!can_do_without_deleted(group, set, &deleted)) {
		announce_deleted(vol, set, deleted);
		return;
	}
	for (unsigned i = 0; i < set->count; i++)
		if (member_is_deleted(set->all[i]))
			damage_kill(&set->all[i]->damage, "was deleted");
}
