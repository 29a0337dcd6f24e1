/* SPDX-License-Identifier: BSD-3-Clause */
#include "sectors.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/bytes.h"
#include "members.h"
#include "volume/volume.h"

static struct span span_at(const struct life *life, size_t at, struct group **group)
{
	struct place place = volume_place(life->vol, window_offset(&life->world->windows, at));

	*group = place.group;
	return group_spot(*group, group_members(*group), 0, place.offset).span;
}

struct sector window_sector(const struct life *life, size_t at, struct group **group)
{
	uint64_t offset = span_at(life, at, group).offset;

	return sector_at(*group, offset);
}

char *sector_bytes(const struct group *group, const struct member *member, struct sector sector)
{
	return device_base(device_of(member->path)) + group->data_offset + sector.span.offset;
}

char *sector_sum(const struct group *group, const struct member *member, struct sector sector)
{
	return device_base(device_of(member->path)) + sum_offset(group, sector.number);
}

static uint64_t right_sum(const struct group *group, const struct member *member,
			  struct sector sector)
{
	return sum_of(group, index_at(group, member->slot - group->first_slot, sector.span.offset),
		      sector,
		      group->key.kernel->hash(sector_bytes(group, member, sector), sector.span.len,
					      group->key.seed));
}

bool sector_fits(const struct group *group, const struct member *member, struct sector sector)
{
	return get64(sector_sum(group, member, sector)) == right_sum(group, member, sector);
}

typedef void visit_fn(struct life *life, const struct group *group, struct member *member,
		      struct sector sector);

static void visit_span(struct life *life, const struct group *group, uint64_t positions,
		       struct span span, visit_fn *visit)
{
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, positions & set->live)
		for_each_sector (sector, group, span)
			visit(life, group, set->holder[position], sector);
}

/* A parity row is visited whole, with the padding that page strips leave. */
static void visit_windows(struct life *life, visit_fn *visit)
{
	const struct world *world = life->world;
	bool parity = life->vol->geometry->groups->parities;

	for (size_t at = 0; at < world->windows.total; at += parity ? world->row : BLOCK_BYTES) {
		struct group *group;
		struct span span = span_at(life, at, &group);

		span.len = parity ? world->layout.chunk_bytes : BLOCK_BYTES;
		visit_span(life, group, UINT64_MAX, span, visit);
	}
}

void sector_reseal(const struct group *group, const struct member *member, struct sector sector)
{
	device_scribble(sector_sum(group, member, sector), SUM_BYTES,
			right_sum(group, member, sector));
}

static void reseal(struct life *life, const struct group *group, struct member *member,
		   struct sector sector)
{
	(void)life;
	sector_reseal(group, member, sector);
}

void reseal_windows(struct life *life)
{
	visit_windows(life, reseal);
}

static bool is_in_harm(const struct world *world, const struct group *group, uint64_t offset)
{
	return group->first_slot == world->harm.first_slot &&
	       offset - world->harm.offset < world->harm.len;
}

int read_around_harm(struct life *life, uint8_t *out)
{
	const struct windows *windows = &life->world->windows;

	for (size_t at = 0, len; at < windows->total; at += len) {
		struct group *group;
		struct span span = span_at(life, at, &group);
		int rc;

		len = span_overlap(span, sector_at(group, span.offset).span).len;
		rc = pmraid_read(life->vol, out + at, len, window_offset(windows, at));
		if (rc == -EIO && is_in_harm(life->world, group, span.offset))
			memcpy(out + at, life->oracle.old + at, len);
		else if (rc)
			return rc;
	}
	return 0;
}

static bool is_poisoned(struct member *member, const char *media, size_t len)
{
	uint64_t offset = (uint64_t)(media - device_base(device_at(media)));
	const char *trap = recorder_run()->trap;

	return (trap && trap < media + len && media < trap + BLOCK_BYTES) ||
	       damage_touches(&member->damage, offset, len);
}

static void check_sector(struct life *life, const struct group *group, struct member *member,
			 struct sector sector)
{
	if (is_in_harm(life->world, group, sector.span.offset) &&
	    (life->doomed || life->corrupt & bit(member->slot)))
		return;
	if (is_poisoned(member, sector_bytes(group, member, sector), sector.span.len) ||
	    is_poisoned(member, sector_sum(group, member, sector), SUM_BYTES))
		return;
	if (!sector_fits(group, member, sector))
		world_fail(life->world,
			   "after %u crashes, without devices %#" PRIx64
			   ", slot %u does not fit its checksum at member offset %" PRIu64,
			   life->depth, life->absent, member->slot, sector.span.offset);
}

static void check_events(struct life *life)
{
	struct world *world = life->world;
	struct pmraid_event event;

	for (uint64_t cursor = 0; events_read(&life->vol->events, &cursor, &event);)
		if (event.type == PMRAID_EVENT_CHECKSUM_ERROR &&
		    !(world->harm.slots & bit(event.slot) &&
		      event.offset - world->harm.offset < world->harm.len))
			world_fail(world, "after %u crashes, a false alarm: %s", life->depth,
				   event.message);
}

static void check_counts(struct life *life, const struct group *group)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++)
		if (damage_errors(&set->all[i]->damage).sectors &&
		    !(life->world->harm.slots & bit(set->all[i]->slot)))
			world_fail(life->world, "after %u crashes, slot %u counts a false alarm",
				   life->depth, set->all[i]->slot);
}

void check_sums(struct life *life)
{
	const struct geometry *geometry = life->vol->geometry;

	check_events(life);
	for (unsigned group = 0; group < geometry->group_count; group++)
		check_counts(life, &geometry->groups[group]);
	visit_windows(life, check_sector);
}

void check_all_sums(struct life *life, uint64_t slots)
{
	const struct geometry *geometry = life->vol->geometry;

	for (const struct group *group = geometry->groups;
	     group < geometry->groups + geometry->group_count; group++)
		visit_span(life, group, slots >> group->first_slot,
			   (struct span){ 0, group->data_bytes }, check_sector);
}
