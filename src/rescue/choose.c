/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the least stale members that make each group whole. */
#include "rescue/private.h"

static bool is_better(const struct entry *a, const struct entry *b)
{
	uint64_t epochs[] = { state_of(a->candidate)->epoch_number,
			      state_of(b->candidate)->epoch_number };

	if ((a->standing < STANDING_JOINING || b->standing < STANDING_JOINING) &&
	    a->standing != b->standing)
		return a->standing < b->standing;
	if (a->tracked != b->tracked)
		return a->tracked;
	if (a->filled != b->filled)
		return a->filled > b->filled;
	if (a->candidate->loser != b->candidate->loser)
		return b->candidate->loser;
	return epochs[0] != epochs[1] ? epochs[0] > epochs[1] : a->heartbeat > b->heartbeat;
}

static int fill_slots(struct pmraid_rescue *rescue)
{
	for_each_entry(entry, rescue)
	{
		struct entry **best;

		if (entry->standing == STANDING_NONE)
			continue;
		best = &rescue->slots[entry->slot];
		if (*best && same_uuid((*best)->member->uuid, entry->member->uuid) &&
		    !is_better(entry, *best) && !is_better(*best, entry))
			return refuse(
				-ENOTUNIQ,
				"%s and %s are copies of the same member; leave one of them out",
				(*best)->member->path, entry->member->path);
		if (!*best || is_better(entry, *best))
			*best = entry;
	}
	return 0;
}

static struct entry *best_unused(const struct pmraid_rescue *rescue, const struct group *group)
{
	struct entry *best = NULL;

	for (unsigned position = 0; position < group->width; position++) {
		struct entry *entry = entry_at(rescue, group, position);

		if (entry && entry->use == PMRAID_RESCUE_UNUSED &&
		    (!best || is_better(entry, best)))
			best = entry;
	}
	return best;
}

static int refuse_too_few(struct pmraid_rescue *rescue, const struct group *group)
{
	const struct entry *useless = NULL;

	if (rescue->scan->denied)
		return refuse(rescue->scan->denied, "%s", rescue->scan->denial);
	for_each_entry(entry, rescue) if (entry->standing == STANDING_NONE &&
					  (!useless || useless->member->spare)) useless = entry;
	return refuse(-ENXIO,
		      "slots %u to %u need %u member%s, and even with the stale ones there %s %u "
		      "(%.500s%s%s); name more, or copy out what is left with PMRAID_OPEN_SALVAGE",
		      group->first_slot, group->first_slot + group->width - 1, group->data_members,
		      group->data_members == 1 ? "" : "s",
		      count_bits(all_holders(rescue, group)) == 1 ? "is" : "are",
		      count_bits(all_holders(rescue, group)),
		      useless		       ? useless->member->path
		      : *rescue->scan->absence ? rescue->scan->absence
					       : "no other has a superblock or a rescue copy",
		      useless ? " " : "", useless ? useless->why : "");
}

static void take(struct entry *entry)
{
	entry->use = entry->standing == STANDING_CURRENT ? PMRAID_RESCUE_CURRENT
		     : entry->standing < STANDING_JOINING && entry->candidate->wiped
			     ? PMRAID_RESCUE_WIPED
			     : PMRAID_RESCUE_STALE;
}

/*
 * Members that have missed nothing are all taken. Stale ones only make up the number, so a group
 * with any has no redundancy left, and none of its rows can be inconsistent.
 */
static int make_whole(struct pmraid_rescue *rescue, const struct group *group)
{
	struct entry *entry;

	while ((entry = best_unused(rescue, group)) &&
	       (entry->standing < STANDING_JOINING ||
		!is_enough(group, all_holders(rescue, group))))
		take(entry);
	return is_enough(group, all_holders(rescue, group)) ? 0 : refuse_too_few(rescue, group);
}

/*
 * Whether release 0.1 may have gone on from the head, where only wiped members would know. It
 * cannot have if some group has more members at the head than it could do without.
 */
static bool head_may_be_stale(const struct pmraid_rescue *rescue)
{
	bool unproven = false;

	for_each_group (group, rescue->vol->geometry) {
		if (count_bits(holders_of(rescue, group, STANDING_CURRENT, STANDING_COMPLETE)) >
		    group->tolerance)
			return false;
		unproven |= holders_of(rescue, group, STANDING_UNPROVEN, STANDING_UNPROVEN) != 0;
	}
	return unproven;
}

static void decide_group(struct pmraid_rescue *rescue, const struct group *group)
{
	bool suffices =
		!rescue->all_suspect &&
		is_enough(group, holders_of(rescue, group, STANDING_CURRENT, STANDING_CURRENT));

	for (unsigned position = 0; position < group->width; position++) {
		struct entry *entry = entry_at(rescue, group, position);

		if (entry && entry->standing == STANDING_CURRENT && rescue->all_suspect)
			entry->why = "looks current, but the wiped members may be newer";
		if (!entry || entry->standing == STANDING_CURRENT)
			continue;
		/* Where the current members will do, nothing is lost by rebuilding the wiped. */
		if (will_hold(entry) ? suffices : entry->joins)
			entry->use = PMRAID_RESCUE_REBUILT;
		rescue->needed |= entry->candidate->wiped && entry->use != PMRAID_RESCUE_UNUSED;
	}
	rescue->needed |= !suffices;
	rescue->taken_over |= suffices ? 0 : group_bit(rescue, group);
}

int choose_members(struct pmraid_rescue *rescue)
{
	int rc = fill_slots(rescue);

	for (unsigned i = 0; !rc && i < rescue->vol->geometry->group_count; i++)
		rc = make_whole(rescue, &rescue->vol->geometry->groups[i]);
	if (rc)
		return rc;
	rescue->all_suspect = head_may_be_stale(rescue);
	for_each_group (group, rescue->vol->geometry)
		decide_group(rescue, group);
	return 0;
}

/*
 * Release 0.1 breaks the seals of the members that it writes to. So where it has been, those with a
 * seal, and those that it has left with an old superblock, are the likeliest to be stale.
 */
uint64_t choose_surplus(const struct pmraid_rescue *rescue, const struct group *group)
{
	bool superseded = false;
	uint64_t holders = all_holders(rescue, group);
	uint64_t surplus = 0;
	enum standing order[] = { STANDING_COMPLETE, STANDING_UNPROVEN, STANDING_CURRENT };
	unsigned position;

	for_each_bit (position, holders_of(rescue, group, STANDING_UNPROVEN, STANDING_UNPROVEN))
		superseded |= state_of(entry_at(rescue, group, position)->candidate)->epoch_id ==
			      head_state(rescue)->epoch_id;
	if (superseded && rescue->all_suspect) {
		order[1] = STANDING_CURRENT;
		order[2] = STANDING_UNPROVEN;
	}
	for (size_t i = 0; i < COUNT_OF(order); i++)
		for_each_bit (position, holders_of(rescue, group, order[i], order[i]))
			if (count_bits(holders & ~surplus) > group->data_members)
				surplus |= bit(position);
	return surplus;
}
