/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/health.h"

#include "meta/private.h"

struct baseline baseline_of(const struct member *member)
{
	return (struct baseline){ member->health.device_id, member->health.shutdown_count };
}

static void kill_and_refill(struct meta *meta, struct member *member, const char *cause)
{
	struct slot_members *present = &meta->now->slots[member->slot];

	/* A member that reconnects is re-added instead, and its log is read then. */
	if (!present->refill_path && !(member->caps & MEMBER_RECONNECTS))
		present->refill_path = strdup(member->path);
	damage_kill(&member->damage, cause);
}

void meta_kill_and_refill(struct pmraid *vol, struct member *member, const char *cause)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	kill_and_refill(meta, member, cause);
	meta_unlock(meta);
}

/* Under another device id the modules have moved, and the counts cannot be compared. */
bool shut_down_unsafely(const struct member *member, struct baseline was)
{
	return member && was.device_id && member->health.device_id == was.device_id &&
	       member->health.shutdown_count != was.shutdown_count;
}

static int check_group(struct meta *meta, const struct group *group)
{
	static const char cause[] = "may have lost writes in an unsafe shutdown";
	const struct member_set *set = group_members(group);
	uint64_t suspects = 0;
	unsigned position;

	for (position = 0; position < group->width; position++) {
		const struct slot_state *slot =
			&meta->now->state.slots[group->first_slot + position];

		if (shut_down_unsafely(set->holder[position], slot->holder_baseline))
			suspects |= bit(position);
		if (shut_down_unsafely(set->joiner[position], slot->joiner_baseline))
			kill_and_refill(meta, set->joiner[position], cause);
	}
	if (is_enough(group, set->live & ~suspects)) {
		for_each_bit (position, suspects)
			kill_and_refill(meta, set->holder[position], cause);
	} else if (suspects && !(meta->vol->flags & PMRAID_OPEN_ACCEPT_LOSS)) {
		return refuse(
			-ENOTRECOVERABLE,
			"an unsafe shutdown hit %u of the members, %s among them, which is more "
			"than the level tolerates: recent writes may be lost; restore a backup, or "
			"open "
			"with PMRAID_OPEN_ACCEPT_LOSS and then scrub",
			count_bits(suspects), set->holder[lowest_bit(suspects)]->path);
	}
	return 0;
}

int meta_check_shutdowns(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc = 0;

	meta_lock(meta);
	for (unsigned i = 0; !rc && i < vol->geometry->group_count; i++)
		rc = check_group(meta, &vol->geometry->groups[i]);
	meta_unlock(meta);
	return rc;
}

void clear_bad_blocks(struct member *member, uint64_t start, uint64_t end)
{
	uint64_t page = member_clear_unit(member);

	for (uint64_t at = damage_next(&member->damage, start); at < end;
	     at = damage_next(&member->damage, at + page)) {
		at = round_down(at, page);
		if (!member_clear(member, at, page))
			damage_remove(&member->damage, at, page);
	}
}

void drop_bad_blocks_outside_data(const struct pmraid *vol, struct member *member)
{
	const struct group *group = group_of_slot(vol, member->slot);
	uint64_t data_end = group->data_offset + group->data_bytes;

	if (!atomic_load(&member->damage.listed))
		return;
	/*
	 * Clearing is safe: a superblock with poison in it was not the one in use, and a cleared
	 * dirty map reads as all dirty.
	 */
	if (vol->access == MEMBER_WRITE) {
		clear_bad_blocks(member, 0, group->data_offset);
		clear_bad_blocks(member, data_end, group->member_bytes);
	}
	damage_remove(&member->damage, 0, group->data_offset);
	damage_remove(&member->damage, data_end, MAX_MEMBER_BYTES);
}
