/* SPDX-License-Identifier: BSD-3-Clause */
/* Publishing a group's member sets, and freeing the old ones. */
#include "group/member_set.h"

#include <stdlib.h>

void member_set_free(struct member_set *set)
{
	while (set) {
		struct member_set *older = set->older;

		free(set);
		set = older;
	}
}

void group_free_older(struct group *group, struct member_set *kept)
{
	struct member_set *older = kept->older;

	/* Unlink the sets first, so that a child forked meanwhile cannot free them twice. */
	kept->older = NULL;
	/* A later set may get a freed set's address, and must not inherit its intents. */
	for (struct row_lock *row = group->locks; older && row < group->locks + LOG_CELLS; row++) {
		lock_take(&row->lock);
		if (row->intent_set != group_members(group))
			row->intent_set = NULL;
		lock_drop(&row->lock);
	}
	member_set_free(older);
}

/* Appends members to `all`. Return: their positions. */
static uint64_t add_members(struct member_set *set, struct member *const members[], unsigned width)
{
	uint64_t positions = 0;

	for (unsigned position = 0; position < width; position++) {
		struct member *member = members[position];

		if (!member)
			continue;
		positions |= bit(position);
		set->all[set->count++] = member;
		set->flush |= member->flush;
		set->sync |= member->sync;
		set->remote |= !(member->caps & MEMBER_MAPPED);
		set->slow |= member->caps & MEMBER_SLOW;
	}
	return positions;
}

static bool same_set(const struct member_set *a, const struct member_set *b)
{
	for (unsigned position = 0; position < MAX_SLOTS; position++)
		if (a->holder[position] != b->holder[position] ||
		    a->joiner[position] != b->joiner[position])
			return false;
	for (unsigned i = 0; i < a->primary_count; i++)
		if (a->primaries[i].start != b->primaries[i].start ||
		    a->primaries[i].end != b->primaries[i].end ||
		    a->primaries[i].position != b->primaries[i].position)
			return false;
	return a->primary_count == b->primary_count && a->tracking == b->tracking &&
	       a->blocked == b->blocked;
}

static bool is_in_set(const struct member_set *set, const struct member *member)
{
	for (unsigned i = 0; i < set->count; i++)
		if (set->all[i] == member)
			return true;
	return false;
}

void group_publish(struct group *group, const struct member_set *draft, struct member_set **reserve)
{
	struct member_set *older = atomic_load(&group->set);
	struct member_set *set = *reserve;
	unsigned position;

	if (older && same_set(older, draft))
		return;
	*reserve = NULL;
	*set = *draft;
	set->older = older;
	set->live = add_members(set, set->holder, group->width);
	set->joining = add_members(set, set->joiner, group->width);
	for_each_bit (position, set->live)
		set->local |= set->holder[position]->caps & MEMBER_MAPPED ? bit(position) : 0;
	for (unsigned i = 0; i < set->count; i++)
		damage_report_to(&set->all[i]->damage, &group->fault_seq);

	atomic_store(&group->set, set);
	fault_seq_bump(&group->fault_seq, 0);
	for (unsigned i = 0; older && i < older->count; i++)
		if (!is_in_set(set, older->all[i]))
			damage_report_to(&older->all[i]->damage, NULL);
}

bool group_can_spare(const struct group *group, const struct member *member)
{
	const struct member_set *set = group_members(group);
	unsigned others = 0;

	for (unsigned i = 0; i < count_bits(set->live); i++) {
		const struct damage *damage = &set->all[i]->damage;

		others += set->all[i] != member && !damage_is_fatal(damage) &&
			  !atomic_load(&damage->listed);
	}
	return others >= group->data_members;
}
