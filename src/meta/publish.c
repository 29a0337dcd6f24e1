/* SPDX-License-Identifier: BSD-3-Clause */
/* Turning the committed state and the open members into what I/O reads without a lock. */

#include <inttypes.h>
#include <stdlib.h>

#include "meta/map_records.h"
#include "meta/private.h"

/* A region of the lost map is no smaller than a mirror's row, which a locked read takes at once. */
#define LEAST_REGION_SHIFT 16

int publish_reserve_for(struct meta *meta, const struct geometry *geometry)
{
	for (unsigned i = 0; i < geometry->group_count; i++) {
		if (!meta->reserves[i])
			meta->reserves[i] = malloc(sizeof(struct member_set));
		if (!meta->reserves[i])
			return no_memory();
	}
	return 0;
}

int publish_reserve(struct meta *meta)
{
	return publish_reserve_for(meta, meta->vol->geometry);
}

void publish_size(struct meta *meta)
{
	unsigned shift = LEAST_REGION_SHIFT;

	while ((meta->vol->geometry->size - 1) >> shift >= LOST_MAP_WORDS * UINT64_C(64))
		shift++;
	meta->vol->published.lost.shift = shift;
}

bool state_tracks(const struct state *state, const struct group *group)
{
	for (unsigned slot = group->first_slot; slot < group->first_slot + group->width; slot++)
		if (state->slots[slot].failed && state->slots[slot].left_id)
			return group->tolerance != 0;
	return false;
}

void depart(struct meta *meta, struct member **member)
{
	(*member)->next_departed = meta->now->departed;
	meta->now->departed = *member;
	*member = NULL;
}

static void update_slot(struct meta *meta, unsigned index)
{
	const struct slot_state *slot = &meta->now->state.slots[index];
	struct slot_members *present = &meta->now->slots[index];

	if (present->holder && (slot->failed || !same_uuid(present->holder->uuid, slot->holder))) {
		free(present->last_path);
		present->last_path = strdup(present->holder->path);
		depart(meta, &present->holder);
	}
	if (present->joiner && !slot->failed && same_uuid(present->joiner->uuid, slot->holder)) {
		present->holder = present->joiner;
		present->joiner = NULL;
	}
	if (present->joiner && !(slot->joining && same_uuid(present->joiner->uuid, slot->joiner)))
		depart(meta, &present->joiner);
}

static struct member *unless_dropped(struct member *member, bool drop_dead)
{
	return member && !(drop_dead && damage_is_fatal(&member->damage)) ? member : NULL;
}

/* A file that is cut within its last page gives zeros after the cut, and nothing faults. */
static void announce_doubt(struct meta *meta, unsigned index, struct member *member)
{
	const struct group *group = group_of_slot(meta->vol, index);
	uint64_t start = member->bytes - member->align - group->data_offset;

	if (start >= group->data_bytes || !member_is_cut_in_last_page(member))
		return;
	event_raise(&meta->vol->events, PMRAID_EVENT_RANGE_IN_DOUBT,
		    (struct subject){ index, member, start, group->data_bytes - start },
		    "slot %u was cut short within its last page, so the %" PRIu64
		    " bytes from member offset %" PRIu64
		    " may have been read as zeros; check them, or write them again",
		    index, group->data_bytes - start, start);
}

static void announce(struct meta *meta, unsigned index, bool drop_dead)
{
	struct slot_members *present = &meta->now->slots[index];
	struct member *member = present->holder;
	bool is_out = meta->now->state.slots[index].failed ||
		      (member && !unless_dropped(present->holder, drop_dead));
	bool is_news =
		is_out && !present->announced && group_members(group_of_slot(meta->vol, index));

	present->announced = is_out;
	if (is_news)
		event_raise(&meta->vol->events, PMRAID_EVENT_MEMBER_FAILED,
			    (struct subject){ .slot = index, .member = member },
			    "slot %u has failed: the member %s", index,
			    !member			       ? "was absent"
			    : damage_is_fatal(&member->damage) ? member->damage.cause
							       : "was failed on request");
	if (is_news && member)
		announce_doubt(meta, index, member);
}

static uint8_t nearest_holder(const struct meta *meta, const struct group *group,
			      const struct member_set *draft, unsigned node)
{
	unsigned least = UINT32_MAX;
	uint8_t nearest = 0;

	for (unsigned position = 0; position < group->width; position++) {
		const struct member *member = draft->holder[position];

		unsigned distance =
			!member ? UINT32_MAX
			: !(member->caps & MEMBER_MAPPED)
				? UINT32_MAX - 1
				: topology_distance(&meta->vol->topology, node, member->node);

		if (distance < least) {
			least = distance;
			nearest = (uint8_t)position;
		}
	}
	return nearest;
}

/* A primary that is missing gives way to the one that the next epoch will record. */
static void list_primaries(const struct meta *meta, const struct group *group,
			   struct member_set *draft)
{
	uint64_t holders = 0, local = 0;

	for (unsigned position = 0; position < group->width; position++) {
		const struct member *member = draft->holder[position];

		holders |= member ? bit(position) : 0;
		local |= member && member->caps & MEMBER_MAPPED ? bit(position) : 0;
	}
	for_each_record (record, &meta->now->state.maps) {
		struct span span = geometry_span(meta->vol->geometry, group, record_range(record));
		uint64_t recorded = record->primaries >> group->first_slot & low_bits(group->width);

		if (span.len)
			draft->primaries[draft->primary_count++] = (struct primary){
				span.offset, span.offset + span.len,
				lowest_bit(choose_primary(recorded, holders, local))
			};
	}
}

static void publish_group(struct meta *meta, unsigned i, struct member_set *draft)
{
	struct pmraid *vol = meta->vol;
	struct group *group = &vol->geometry->groups[i];
	const struct member_set *older = group_members(group);
	unsigned node;

	for_each_bit (node, vol->topology.cpu_nodes | 1)
		draft->nearest[node] = nearest_holder(meta, group, draft, node);
	list_primaries(meta, group, draft);

	if (meta->observer)
		meta->observer->members_changing(&(struct pinned){ vol, meta->now }, group, draft);
	group_publish(group, draft, &meta->reserves[i]);
	if (older && is_enough(group, older->live) && !is_enough(group, group_members(group)->live))
		event_raise(&vol->events, PMRAID_EVENT_VOLUME_FAILED,
			    (struct subject){ .slot = PMRAID_NO_SLOT },
			    "more members are lost than the level tolerates; bring one back and "
			    "open the volume again");
}

/* Updates the lost map, which keeps I/O near the lost ranges on the locked path. */
static void publish_lost(struct meta *meta)
{
	struct pmraid *vol = meta->vol;
	const struct ranges *lost = &meta->now->state.lost;
	unsigned shift = vol->published.lost.shift;
	uint64_t words[LOST_MAP_WORDS];

	if (!lost->count && !atomic_load(&vol->published.has_lost))
		return;
	memset(words, 0, sizeof(words));
	for (const struct range *range = lost->at; range < lost->at + lost->count; range++)
		for (uint64_t region = range->start >> shift;
		     region << shift < min64(range->end, vol->geometry->size); region++)
			words[region / 64] |= bit(region % 64);
	for (unsigned i = 0; i < LOST_MAP_WORDS; i++)
		atomic_store_explicit(&vol->published.lost.words[i], words[i],
				      memory_order_release);
	atomic_store(&vol->published.has_lost, lost->count != 0);
	/* I/O without a lock that looked at the lost map before now starts again. */
	for_each_group (group, vol->geometry)
		fault_seq_bump(&group->fault_seq, 0);
}

void publish(struct meta *meta, bool drop_dead)
{
	struct pmraid *vol = meta->vol;
	struct membership *now = meta->now;
	bool remote = false;

	for (unsigned i = 0; i < vol->geometry->group_count; i++) {
		struct group *group = &vol->geometry->groups[i];
		struct member_set draft = { .tracking = state_tracks(&now->state, group) };

		for (unsigned position = 0; position < group->width; position++) {
			unsigned index = group->first_slot + position;
			const struct slot_state *slot = &now->state.slots[index];

			announce(meta, index, drop_dead);
			update_slot(meta, index);
			draft.holder[position] =
				unless_dropped(now->slots[index].holder, drop_dead);
			draft.joiner[position] =
				unless_dropped(now->slots[index].joiner, drop_dead);
			draft.blocked |= (!slot->failed && !draft.holder[position]) ||
					 (slot->joining && !draft.joiner[position]);
		}
		publish_group(meta, i, &draft);
		remote |= group_members(group)->remote;
	}
	atomic_store_explicit(&vol->published.has_remote, remote, memory_order_relaxed);
	publish_lost(meta);
}

void publish_range(struct meta *meta, struct range range)
{
	if (meta->observer)
		meta->observer->range_changed(&(struct pinned){ meta->vol, meta->now }, range);
}
