/* SPDX-License-Identifier: BSD-3-Clause */
/* The holds of writable maps: recording them, and choosing their primaries. */
#include "meta/maps.h"

#include "meta/map_records.h"
#include "meta/private.h"

static bool has_mirrors(const struct pmraid *vol)
{
	return vol->geometry->groups->layout == LAYOUT_MIRROR;
}

/* Whether a slot is the primary for some part of a range. */
static bool is_primary_in(const struct pmraid *vol, const struct map_records *records,
			  unsigned slot, struct range range)
{
	for_each_record (record, records)
		if (record->primaries & bit(slot) &&
		    geometry_span(vol->geometry, group_of_slot(vol, slot),
				  range_overlap(record_range(record), range))
			    .len)
			return true;
	return false;
}

/* Whether the stores to a range would reach that slot's holder, but not its successor. */
static bool is_shown_in(const struct pmraid *vol, const struct map_records *records, unsigned slot,
			struct range range)
{
	return !has_mirrors(vol) || is_primary_in(vol, records, slot, range);
}

int check_slot_is_not_mapped(const struct meta *meta, unsigned slot)
{
	for (const struct map_hold *hold = meta->holds; hold; hold = hold->next)
		if (!atomic_load(&hold->revoked) &&
		    is_shown_in(meta->vol, &meta->now->state.maps, slot, hold->range))
			return has_mirrors(meta->vol)
				       ? refuse(-EBUSY,
						"slot %u is the primary of a writable map, whose "
						"stores would miss the new member; unmap it first",
						slot)
				       : refuse(-EBUSY,
						"stores through a writable map would miss the "
						"new member; unmap it first");
	return 0;
}

/* The local holder that is nearest a node, and if possible not one that is being replaced. */
static unsigned best_primary(const struct meta *meta, const struct group *group, unsigned node)
{
	const struct member_set *set = group_members(group);
	uint64_t least = UINT64_MAX;
	unsigned best = 0;
	unsigned position;

	for_each_bit (position, set->local) {
		uint64_t cost =
			(set->joiner[position] ? bit(32) : 0) +
			topology_distance(&meta->vol->topology, node, set->holder[position]->node);

		if (cost < least) {
			least = cost;
			best = position;
		}
	}
	return group->first_slot + best;
}

struct holding {
	struct range range;
	uint64_t align;
	unsigned node;
};

/*
 * A map shows one member in each aligned unit, and a record may end inside one. That record gets
 * the rest of the huge page. Return: false if some unit has two primaries even so.
 */
static bool cover_in_units(struct map_records *records, const struct holding *holding,
			   uint64_t primaries)
{
	const struct map_records before = *records;
	uint64_t unit = max64(holding->align, HUGE_PAGE_BYTES);

	for_each_record (record, &before)
		records_cover(records,
			      range_overlap(holding->range,
					    (struct range){ round_down(record->start, unit),
							    round_up(record->end, unit) }),
			      record->primaries);
	records_cover(records, holding->range, primaries);
	for_each_record (record, records)
		if (record->end > holding->range.start && record->end < holding->range.end &&
		    record->end % holding->align)
			return false;
	return true;
}

static int record_hold(struct meta *meta, struct state *next, void *arg)
{
	const struct holding *holding = arg;
	const struct pmraid *vol = meta->vol;
	uint64_t primaries = 0;

	for_each_group (group, vol->geometry)
		primaries |= bit(best_primary(meta, group, holding->node));
	if (has_mirrors(vol) && !cover_in_units(&next->maps, holding, primaries))
		return refuse(-EBUSY, "earlier maps have left two primaries in one of the members' "
				      "pages; wait for the resync with pmraid_wait()");
	for (unsigned slot = 0; slot < next->slot_count; slot++)
		if (meta->now->slots[slot].joiner &&
		    is_shown_in(vol, &next->maps, slot, holding->range))
			return refuse(
				-EBUSY,
				"a member is being replaced, and stores through a map would miss "
				"its successor; wait for that with pmraid_wait()");
	return 0;
}

int meta_add_hold(struct pmraid *vol, struct map *map)
{
	struct holding holding = { map->hold.range, map->align, map->node };
	struct map_hold *hold = &map->hold;
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	meta->next = meta->now->state;
	if (atomic_load(&vol->changes.claimed))
		rc = refuse(-EBUSY, "a backup is running, and would miss stores through a map; map "
				    "the volume when it has ended, or use pmraid_write()");
	else
		rc = record_hold(meta, &meta->next, &holding);
	if (!rc && !records_equal(&meta->next.maps, &meta->now->state.maps)) {
		rc = epoch_commit(meta, record_hold, &holding);
		meta->trim_due |= rc != 0; /* the record may stand all the same */
	}
	if (!rc) {
		hold->next = meta->holds;
		meta->holds = hold;
	}
	meta_unlock(meta);
	return rc;
}

bool meta_has_holds(struct pmraid *vol)
{
	bool any;

	meta_lock(vol->meta);
	any = vol->meta->holds != NULL;
	meta_unlock(vol->meta);
	return any;
}

void meta_drop_hold(const struct pinned *pin, struct map_hold *hold, bool was_used)
{
	struct meta *meta = pin->vol->meta;
	struct map_hold **link = &meta->holds;

	while (*link != hold)
		link = &(*link)->next;
	*link = hold->next;
	meta->heartbeat.mapped |= was_used;
	if (!has_mirrors(pin->vol))
		return;
	if (was_used)
		stale_add(meta, hold->range);
	meta->trim_due = true;
	events_wake(&pin->vol->events);
}

void meta_revoke_hold(const struct pinned *pin, struct map_hold *hold)
{
	atomic_store(&hold->revoked, true);
	if (has_mirrors(pin->vol))
		stale_add(pin->vol->meta, hold->range);
	events_wake(&pin->vol->events);
}
