/* SPDX-License-Identifier: BSD-3-Clause */
/* Setting up a group from its zone's shape. */
#include "group/group.h"

#include <errno.h>
#include <stdlib.h>

#include "base/system.h"
#include "member/space.h"

/* Plain and mirror groups have no chunks of their own; their rows are 64 KiB. */
#define REGION_SHIFT 16

static const struct group_ops *const ops_of_layout[] = {
	[LAYOUT_PLAIN] = &plain_ops,
	[LAYOUT_MIRROR] = &mirror_ops,
	[LAYOUT_PARITY_LAST] = &parity_ops,
	[LAYOUT_PARITY_ROTATING] = &parity_ops,
	[LAYOUT_DOUBLE_ROTATING] = &parity_ops,
};

static const struct group_ops *ops_of(const struct state *state, const struct zone_shape *zone)
{
	if (state_has_sums(state))
		return zone->layout == LAYOUT_MIRROR ? &checked_mirror_ops : &checked_parity_ops;
	return state->page_bytes ? &strip_ops : ops_of_layout[zone->layout];
}

/* The smallest regions of which the dirty map has enough to cover a member. */
static unsigned dirty_shift_for(uint64_t data_bytes)
{
	unsigned shift = REGION_SHIFT;

	while (DIRTY_MAP_BYTES << shift < data_bytes)
		shift++;
	return shift;
}

static struct strips strips_of(const struct state *state, const struct zone_shape *zone)
{
	struct strips strips = { .page_bytes = state->page_bytes };

	if (!state->page_bytes)
		return strips;
	strips.fragment_bytes = zone_fragment_bytes(state, zone);
	strips.page_shift = lowest_bit(state->page_bytes);
	strips.per_row = (unsigned)zone_pages_per_row(state, zone);
	strips.by_per_row = divisor_of(strips.per_row);
	strips.by_fragment = divisor_of((unsigned)strips.fragment_bytes);
	return strips;
}

static struct sums sums_of(const struct state *state, const struct zone_shape *zone,
			   unsigned number)
{
	struct sums sums = { .offset = zone->sums_offset };

	if (sums.offset)
		sums.group_number = number;
	if (sums.offset && state->page_bytes) {
		sums.per_fragment = (unsigned)zone_sums_per_fragment(state, zone);
		sums.per_chunk = (unsigned)zone_sums_per_chunk(state, zone);
	}
	return sums;
}

int group_init(struct group *group, const struct state *state, const struct zone_shape *zone,
	       unsigned number, unsigned first_slot, const struct kernel *kernel)
{
	const struct level_rules *rules = level_rules(state->level);
	unsigned tolerance = level_tolerance(rules, zone->width);
	unsigned row_shift = rules->parities ? lowest_bit(zone->chunk_bytes) : REGION_SHIFT;
	uint64_t page_bytes = member_page_bytes();
	struct strips strips = strips_of(state, zone);
	const struct group initial = {
		.ops = ops_of(state, zone),
		.key = { kernel, state->log_seed },
		.layout = zone->layout,
		.first_slot = first_slot,
		.width = zone->width,
		.tolerance = tolerance,
		.parities = rules->parities,
		.data_members = zone->width - tolerance,
		.row_shift = row_shift,
		.by_width = divisor_of(zone->width),
		.by_data_members = divisor_of(zone->width - tolerance),
		.row_bytes = state->page_bytes ? strips.per_row * state->page_bytes
					       : (uint64_t)(zone->width - tolerance) << row_shift,
		.strips = strips,
		.sums = sums_of(state, zone, number),
		.data_offset = zone->data_offset,
		.data_bytes = zone->data_bytes,
		.member_bytes = zone_member_bytes(state, zone),
		.poison_bytes = page_bytes <= bit(row_shift) ? page_bytes : BLOCK_BYTES,
		.log_offset = state->areas[AREA_LOG].offset,
		.lanes_offset = state->areas[AREA_LANES].offset,
		.dirty_offset = state->areas[AREA_DIRTY_MAP].offset,
		.dirty_shift = dirty_shift_for(zone->data_bytes),
	};

	memcpy(group, &initial,
	       sizeof(initial)); /* a struct with const fields cannot be assigned */
	kernel->hash_secret(group->hash_secret, state->log_seed);
	/* Redo numbers start at random, so that none repeats one that an earlier handle logged. */
	for (uint64_t cell = 0, start = random_id(); cell < LOG_CELLS; cell++)
		group->locks[cell].redo_number = start;
	if (tolerance)
		group->dirty =
			calloc((zone->data_bytes >> group->dirty_shift) + 1, sizeof(atomic_bool));
	return tolerance && !group->dirty ? -ENOMEM : 0;
}

void group_reshape(struct group *group, struct group *model)
{
	if (group->data_bytes != model->data_bytes) {
		atomic_bool *dirty = group->dirty;

		group->dirty = model->dirty;
		model->dirty = dirty;
		group->dirty_shift = model->dirty_shift;
		group->data_bytes = model->data_bytes;
	}
	group->member_bytes = model->member_bytes;
	group->sums.offset = model->sums.offset;
	group->first_slot = model->first_slot;
	group->width = model->width;
	group->by_width = model->by_width;
	group->tolerance = model->tolerance;
}

void group_destroy(struct group *group)
{
	member_set_free(atomic_load(&group->set));
	free(group->dirty);
}
