/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume's geometry: a run of zones, each striped over its groups. It never changes, so it is
 * read without a lock. A change of shape replaces it, but keeps the groups where they are.
 */
#ifndef VOLUME_GEOMETRY_H
#define VOLUME_GEOMETRY_H

#include "group/group.h"

struct zone {
	uint64_t offset, end; /* in the volume */
	struct group *groups;
	unsigned group_count;
	unsigned chunk_shift; /* used only if there are several groups */
	struct divisor by_groups;
};

struct geometry {
	uint64_t size;
	uint64_t page_bytes; /* 0 without page strips */
	bool has_sums;
	bool has_strips_or_sums; /* so that the usual read makes one test */
	bool has_redundancy;
	unsigned zone_count, group_count, slot_count;
	enum pmraid_level level;
	enum pmraid_placement placement;
	struct group *groups;	      /* of all zones, in the order of their slots */
	const struct geometry *older; /* the one that it replaced, kept until the close */
	struct zone zones[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_group(it, geometry)                                                               \
	for (struct group *it = (geometry)->groups;                                                \
	     it < (geometry)->groups + (geometry)->group_count; it++)

#define for_each_zone(it, geometry)                                                                \
	for (const struct zone *it = (geometry)->zones;                                            \
	     it < (geometry)->zones + (geometry)->zone_count; it++)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * The geometry that a valid state describes. Its groups have no members yet. One that `may_grow`
 * has room for as many groups as any volume of its level.
 */
int geometry_build(const struct state *state, const struct kernel *kernel, bool may_grow,
		   struct geometry **built);

/*
 * Has a geometry that was just built take over the groups of an older one that may grow, and gives
 * those its shape. Nothing may be using them.
 */
void geometry_succeed(struct geometry *geometry, const struct geometry *older);

/* Accepts NULL. */
void geometry_free(const struct geometry *geometry);

/*
 * Where a byte of the volume is in a group, and how many bytes from there are contiguous in both.
 */
struct place {
	struct group *group;
	uint64_t offset, len;
};

static inline struct place geometry_place(const struct geometry *geometry, uint64_t offset)
{
	const struct zone *zone = geometry->zones;
	uint64_t chunk;
	uint64_t stripe;
	uint64_t column;

	/* A search without a branch on the offset, which would be mispredicted. */
	for (unsigned left = geometry->zone_count; left > 1; left -= left / 2)
		zone += (size_t)(left / 2) * (offset >= zone[left / 2].offset);
	if (zone->group_count == 1)
		return (struct place){ zone->groups, offset - zone->offset, zone->end - offset };
	chunk = (offset - zone->offset) >> zone->chunk_shift;
	column = (offset - zone->offset) & (bit(zone->chunk_shift) - 1);
	stripe = divide(chunk, zone->by_groups);
	return (struct place){ &zone->groups[chunk - stripe * zone->group_count],
			       (stripe << zone->chunk_shift) + column,
			       bit(zone->chunk_shift) - column };
}

/* The reverse of geometry_place(): the volume's offset of a byte of a group. */
uint64_t geometry_offset(const struct geometry *geometry, const struct group *group,
			 uint64_t offset);

/* The member offsets at which a plain group or a mirror has its part of a range of the volume. */
struct span geometry_span(const struct geometry *geometry, const struct group *group,
			  struct range range);

/*
 * The first range of the volume that a position has in `*span`, which is moved past it. The group
 * has no page strips. Return: false if there is no more.
 */
bool geometry_next_range(const struct geometry *geometry, const struct group *group,
			 unsigned position, struct span *span, struct range *found);

/* A slot that is no longer there, as a signal handler may have, gives the last group. */
struct group *geometry_group(const struct geometry *geometry, unsigned slot);

#endif
