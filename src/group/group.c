/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/group.h"

#include <errno.h>
#include <stdlib.h>

#include "base/system.h"
#include "member/space.h"

/* Plain and mirror groups have no chunks of their own; a lock covers 64 KiB. */
#define REGION_SHIFT 16

static const struct group_ops *const ops_of_layout[] = {
	[LAYOUT_PLAIN] = &plain_ops,
	[LAYOUT_MIRROR] = &mirror_ops,
	[LAYOUT_PARITY_LAST] = &parity_ops,
	[LAYOUT_PARITY_ROTATING] = &parity_ops,
	[LAYOUT_DOUBLE_ROTATING] = &parity_ops,
};

int group_init(struct group *group, const struct state *state, const struct zone_shape *zone,
	       unsigned first_slot, const struct kernel *kernel)
{
	const struct level_rules *rules = level_rules(state->level);
	unsigned tolerance = level_tolerance(rules, zone->width);

	*group = (struct group){
		.ops = ops_of_layout[zone->layout],
		.key = { kernel, state->log_seed },
		.layout = zone->layout,
		.first_slot = first_slot,
		.width = zone->width,
		.tolerance = tolerance,
		.parities = rules->parities,
		.data_members = zone->width - tolerance,
		.row_shift = rules->parities ? lowest_bit(zone->chunk_bytes) : REGION_SHIFT,
		.by_width = divisor_of(zone->width),
		.by_data_members = divisor_of(zone->width - tolerance),
		.data_offset = zone->data_offset,
		.data_bytes = zone->data_bytes,
		.log_offset = state->areas[AREA_LOG].offset,
		.lanes_offset = state->areas[AREA_LANES].offset,
		.dirty_offset = state->areas[AREA_DIRTY_MAP].offset,
		.dirty_shift = REGION_SHIFT,
	};
	group->page_bytes =
		member_page_bytes() <= bit(group->row_shift) ? member_page_bytes() : BLOCK_BYTES;
	/* From a random start, so that no number repeats one that an earlier handle left in a cell.
	 */
	for (uint64_t cell = 0, start = random_id(); cell < LOG_CELLS; cell++)
		group->locks[cell].redo_number = start;
	while (DIRTY_MAP_BYTES << group->dirty_shift < zone->data_bytes)
		group->dirty_shift++;
	if (tolerance)
		group->dirty =
			calloc((zone->data_bytes >> group->dirty_shift) + 1, sizeof(atomic_bool));
	return tolerance && !group->dirty ? -ENOMEM : 0;
}

static void free_sets(struct member_set *set)
{
	while (set) {
		struct member_set *older = set->older;

		free(set);
		set = older;
	}
}

void group_destroy(struct group *group)
{
	free_sets(atomic_load(&group->set));
	free(group->dirty);
}

void group_free_older(struct group *group, struct member_set *kept)
{
	struct member_set *older = kept->older;

	/* First, so that a child that is forked meanwhile does not free them again. */
	kept->older = NULL;
	/* A later member set may get the same address, and must not find its intent already logged.
	 */
	for (struct row_lock *row = group->locks; older && row < group->locks + LOG_CELLS; row++) {
		lock_take(&row->lock);
		if (row->named_on != group_members(group))
			row->named_on = NULL;
		lock_drop(&row->lock);
	}
	free_sets(older);
}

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
	return a->tracking == b->tracking && a->blocked == b->blocked;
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

void group_drain(struct group *group)
{
	for (unsigned lane = 0; lane < LANES; lane++) {
		lock_take(&group->lanes[lane].lock);
		lock_drop(&group->lanes[lane].lock);
	}
	for (unsigned cell = 0; cell < LOG_CELLS; cell++) {
		lock_take(&group->locks[cell].lock);
		lock_drop(&group->locks[cell].lock);
	}
}

void group_lock_all(struct group *group)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		lock_take(&group->lanes[lane].lock);
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		lock_take(&group->locks[cell].lock);
}

void group_unlock_all(struct group *group)
{
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		lock_drop(&group->locks[cell].lock);
	for (unsigned lane = 0; lane < LANES; lane++)
		lock_drop(&group->lanes[lane].lock);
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
