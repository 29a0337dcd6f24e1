/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/geometry.h"

#include <stdlib.h>

#include "base/error.h"

static int add_zone(struct geometry *geometry, const struct state *state,
		    const struct kernel *kernel)
{
	const struct zone_shape *shape = &state->zones[geometry->zone_count];
	struct zone *zone = &geometry->zones[geometry->zone_count++];

	*zone = (struct zone){ .offset = geometry->size,
			       .end = geometry->size + zone_bytes(state, shape),
			       .groups = &geometry->groups[geometry->group_count],
			       .group_count = shape->groups,
			       .chunk_shift =
				       shape->chunk_bytes ? lowest_bit(shape->chunk_bytes) : 0,
			       .by_groups = divisor_of(shape->groups) };
	geometry->size = zone->end;
	for (unsigned i = 0; i < shape->groups; i++, geometry->slot_count += shape->width) {
		unsigned number = geometry->group_count++;

		if (group_init(&geometry->groups[number], state, shape, number,
			       geometry->slot_count, kernel))
			return no_memory();
	}
	return 0;
}

int geometry_build(const struct state *state, const struct kernel *kernel, bool may_grow,
		   struct geometry **built)
{
	struct geometry *geometry =
		calloc(1, sizeof(*geometry) + state->zone_count * sizeof(struct zone));
	const struct level_rules *rules = level_rules(state->level);
	size_t groups = state->zones[0].groups;
	int rc;

	if (!geometry)
		return no_memory();
	for (unsigned zone = 1; zone < state->zone_count; zone++)
		groups += state->zones[zone].groups;
	if (may_grow) /* the room that is not used is never touched */
		groups = MAX_SLOTS / (rules->width ? rules->width : rules->least_members);
	geometry->has_redundancy = rules->layout != LAYOUT_PLAIN;
	geometry->page_bytes = state->page_bytes;
	geometry->has_sums = state_has_sums(state);
	geometry->has_strips_or_sums = geometry->page_bytes || geometry->has_sums;
	geometry->level = state->level;
	geometry->placement = state->placement;
	geometry->groups = aligned_alloc(LINE_BYTES, groups * sizeof(struct group));
	rc = geometry->groups ? 0 : no_memory();
	while (!rc && geometry->zone_count < state->zone_count)
		rc = add_zone(geometry, state, kernel);
	if (rc)
		geometry_free(geometry);
	else
		*built = geometry;
	return rc; /* NOLINT(*.Malloc): geometry_free() frees it through a const pointer */
}

void geometry_succeed(struct geometry *geometry, const struct geometry *older)
{
	struct group *models = geometry->groups;

	for (unsigned i = 0; i < geometry->group_count; i++) {
		if (i >= older->group_count) {
			memcpy(&older->groups[i], &models[i], sizeof(*models));
			continue;
		}
		group_reshape(&older->groups[i], &models[i]);
		group_destroy(&models[i]);
	}
	for (unsigned i = 0; i < geometry->zone_count; i++)
		geometry->zones[i].groups = older->groups + (geometry->zones[i].groups - models);
	geometry->groups = older->groups;
	geometry->older = older;
	free(models);
}

void geometry_free(const struct geometry *geometry)
{
	if (!geometry)
		return;
	for (unsigned i = 0; i < geometry->group_count; i++)
		group_destroy(&geometry->groups[i]);
	free(geometry->groups);
	while (geometry) {
		const struct geometry *older = geometry->older;

		free((void *)geometry);
		geometry = older;
	}
}

static const struct zone *zone_of(const struct geometry *geometry, const struct group *group)
{
	const struct zone *zone = geometry->zones;

	while (group >= zone->groups + zone->group_count)
		zone++;
	return zone;
}

uint64_t geometry_offset(const struct geometry *geometry, const struct group *group,
			 uint64_t offset)
{
	const struct zone *zone = zone_of(geometry, group);
	uint64_t chunk;

	if (zone->group_count == 1)
		return zone->offset + offset;
	chunk = (offset >> zone->chunk_shift) * zone->group_count +
		(uint64_t)(group - zone->groups);
	return zone->offset + (chunk << zone->chunk_shift) +
	       (offset & (bit(zone->chunk_shift) - 1));
}

/* How many of a group's bytes come before an offset of the volume. */
static uint64_t bytes_before(const struct zone *zone, const struct group *group, uint64_t offset)
{
	uint64_t in_zone = min64(max64(offset, zone->offset), zone->end) - zone->offset;
	uint64_t chunk = bit(zone->chunk_shift);
	uint64_t stripe = chunk * zone->group_count;
	uint64_t own_start = chunk * (uint64_t)(group - zone->groups);

	return in_zone / stripe * chunk +
	       min64(max64(in_zone % stripe, own_start) - own_start, chunk);
}

struct span geometry_span(const struct geometry *geometry, const struct group *group,
			  struct range range)
{
	const struct zone *zone = zone_of(geometry, group);
	uint64_t start = bytes_before(zone, group, range.start);

	return (struct span){ start, max64(bytes_before(zone, group, range.end), start) - start };
}

bool geometry_next_range(const struct geometry *geometry, const struct group *group,
			 unsigned position, struct span *span, struct range *found)
{
	while (span->len) {
		struct span part = *span;
		struct range data = { span->offset, 0 };
		uint64_t len = span->len;
		bool is_data = true;

		if (group->parities) {
			len = part.len = clip_to_unit(part.offset, len, bit(group->row_shift));
			is_data = group_next_range(group, position, &part, &data);
		}
		if (is_data) {
			found->start = geometry_offset(geometry, group, data.start);
			len = min64(len, geometry_place(geometry, found->start).len);
			found->end = found->start + len;
		}
		*span = (struct span){ span->offset + len, span->len - len };
		if (is_data)
			return true;
	}
	return false;
}

struct group *geometry_group(const struct geometry *geometry, unsigned slot)
{
	struct group *group = geometry->groups;

	while (slot >= group->first_slot + group->width &&
	       group + 1 < geometry->groups + geometry->group_count)
		group++;
	return group;
}
