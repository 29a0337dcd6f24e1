/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/health.h"

#include <stdlib.h>

#include "group/holes.h"
#include "member/space.h"

struct baseline baseline_of(const struct member *member)
{
	return (struct baseline){ member->health.device_id, member->health.shutdown_count };
}

void distrust(struct pmraid *vol, struct member *member, const char *cause)
{
	struct seat *seat = &vol->seats[member->slot];

	/* A remote one is reconnected, and its log read then. */
	if (!seat->rejoin_path && !member->link)
		seat->rejoin_path = strdup(member->path);
	damage_kill(&member->damage, cause);
}

/* Under another id the modules have moved, and the counts cannot be compared. */
bool shut_down_unsafely(const struct member *member, struct baseline was)
{
	return member && was.device_id && member->health.device_id == was.device_id &&
	       member->health.shutdown_count != was.shutdown_count;
}

static int check_group(struct pmraid *vol, const struct group *group)
{
	static const char cause[] = "may have lost writes in an unsafe shutdown";
	const struct member_set *set = group_members(group);
	uint64_t suspects = 0;
	unsigned position;

	for (position = 0; position < group->width; position++) {
		const struct slot_state *slot = &vol->state.slots[group->first_slot + position];

		if (shut_down_unsafely(set->holder[position], slot->holder_baseline))
			suspects |= bit(position);
		if (shut_down_unsafely(set->joiner[position], slot->joiner_baseline))
			distrust(vol, set->joiner[position], cause);
	}
	if (is_enough(group, set->live & ~suspects)) {
		for_each_bit (position, suspects)
			distrust(vol, set->holder[position], cause);
	} else if (suspects && !(vol->flags & PMRAID_OPEN_ACCEPT_LOSS)) {
		return refuse(
			-ENOTRECOVERABLE,
			"an unsafe shutdown hit %u of the members, %s among them, which is more "
			"than "
			"the level tolerates: recent writes may be lost; restore a backup, or open "
			"with PMRAID_OPEN_ACCEPT_LOSS and then scrub",
			count_bits(suspects), set->holder[lowest_bit(suspects)]->path);
	}
	return 0;
}

int health_check_shutdowns(struct pmraid *vol)
{
	int rc = 0;

	for (unsigned i = 0; !rc && i < vol->group_count; i++)
		rc = check_group(vol, &vol->groups[i]);
	return rc;
}

/* Only members that have all their space can bear witness against a sparse one. */
void health_check_holes(struct pmraid *vol)
{
	for (struct group *group = vol->groups; group < vol->groups + vol->group_count; group++) {
		const struct member_set *set = group_members(group);
		uint64_t sparse = 0;
		unsigned position;

		for_each_bit (position, group->tolerance ? set->live : 0)
			sparse |= member_is_sparse(set->holder[position]) ? bit(position) : 0;
		for_each_bit (position, is_enough(group, set->live & ~sparse) ? sparse : 0)
			if (holes_hide_data(group, set->holder[position], position, ~sparse))
				damage_kill(&set->holder[position]->damage,
					    "has holes where the others have data");
	}
}

uint64_t health_find_deleted(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	uint64_t lasting = 0;
	uint64_t deleted = 0;
	unsigned position;

	for_each_bit (position, set->live)
		if (!damage_is_fatal(&set->holder[position]->damage))
			*(member_is_deleted(set->holder[position]) ? &deleted : &lasting) |=
				bit(position);
	for_each_bit (position, is_enough(group, lasting) ? 0 : deleted) {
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
	return deleted;
}

void health_find_vanished(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	unsigned lasting = 0;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (member_has_vanished(member))
			damage_kill(&member->damage, "shrank or went away");
		lasting += i < count_bits(set->live) && !damage_is_fatal(&member->damage) &&
			   !member_is_deleted(member);
	}
	/* A deleted file that the group cannot do without stays, so that it can still be copied. */
	for (unsigned i = 0; lasting >= group->data_members && i < set->count; i++)
		if (member_is_deleted(set->all[i]))
			damage_kill(&set->all[i]->damage, "was deleted");
	if (lasting < group->data_members)
		(void)health_find_deleted(vol, group);
}

void clear_listed(struct member *member, uint64_t start, uint64_t end)
{
	uint64_t page = member->link ? BLOCK_BYTES : member_page_bytes();

	for (uint64_t at = damage_next(&member->damage, start); at < end;
	     at = damage_next(&member->damage, at + page)) {
		at = round_down(at, page);
		if (!member_clear(member, at, page))
			damage_remove(&member->damage, at, page);
	}
}

void health_tidy(const struct pmraid *vol, struct member *member)
{
	const struct group *group = group_of_slot(vol, member->slot);
	uint64_t data_end = group->data_offset + group->data_bytes;

	if (!atomic_load(&member->damage.listed))
		return;
	/* A superblock with poison in it was not the one in use, and a cleared map is all dirty. */
	if (vol->access == MEMBER_WRITE)
		clear_listed(member, 0, group->data_offset);
	damage_remove(&member->damage, 0, group->data_offset);
	damage_remove(&member->damage, data_end, MAX_MEMBER_BYTES);
}
