/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/publish.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "map/remap.h"
#include "meta/lost.h"

int rosters_reserve(struct pmraid *vol)
{
	for (unsigned i = 0; i < vol->group_count; i++) {
		if (!vol->reserves[i])
			vol->reserves[i] = malloc(sizeof(struct member_set));
		if (!vol->reserves[i])
			return no_memory();
	}
	return 0;
}

bool state_tracks(const struct state *state, const struct group *group)
{
	for (unsigned slot = group->first_slot; slot < group->first_slot + group->width; slot++)
		if (state->slots[slot].failed && state->slots[slot].left_id)
			return group->tolerance != 0;
	return false;
}

void roster_retire(struct pmraid *vol, struct member **member)
{
	(*member)->next_departed = vol->departed;
	vol->departed = *member;
	*member = NULL;
}

static bool is_member(const struct member *member, const uint8_t uuid[UUID_BYTES])
{
	return !memcmp(member->uuid, uuid, UUID_BYTES);
}

static void reseat(struct pmraid *vol, unsigned index)
{
	const struct slot_state *slot = &vol->state.slots[index];
	struct seat *seat = &vol->seats[index];

	if (seat->holder && (slot->failed || !is_member(seat->holder, slot->holder))) {
		free(seat->last_path);
		seat->last_path = strdup(seat->holder->path);
		roster_retire(vol, &seat->holder);
	}
	if (seat->joiner && !slot->failed && is_member(seat->joiner, slot->holder)) {
		seat->holder = seat->joiner;
		seat->joiner = NULL;
	}
	if (seat->joiner && !(slot->joining && is_member(seat->joiner, slot->joiner)))
		roster_retire(vol, &seat->joiner);
}

static struct member *enrolled(struct member *member, bool drop_dead)
{
	return member && !(drop_dead && damage_is_fatal(&member->damage)) ? member : NULL;
}

/* A file that is cut within its last page gives zeros after the cut, and nothing faults. */
static void announce_doubt(struct pmraid *vol, unsigned index, struct member *member)
{
	const struct group *group = group_of_slot(vol, index);
	uint64_t start = member->bytes - member->align - group->data_offset;

	if (start >= group->data_bytes || !member_is_cut_in_last_page(member))
		return;
	event_raise(&vol->events, PMRAID_EVENT_RANGE_IN_DOUBT,
		    (struct subject){ index, member, start, group->data_bytes - start },
		    "slot %u was cut short within its last page, so the %" PRIu64
		    " bytes from member offset %" PRIu64
		    " may have been read as zeros; check them, or write them again",
		    index, group->data_bytes - start, start);
}

static void announce(struct pmraid *vol, unsigned index, bool drop_dead)
{
	struct seat *seat = &vol->seats[index];
	struct member *member = seat->holder;
	bool is_out =
		vol->state.slots[index].failed || (member && !enrolled(seat->holder, drop_dead));
	bool is_news = is_out && !seat->announced && group_members(group_of_slot(vol, index));

	seat->announced = is_out;
	if (is_news)
		event_raise(&vol->events, PMRAID_EVENT_MEMBER_FAILED,
			    (struct subject){ .slot = index, .member = member },
			    "slot %u has failed: the member %s", index,
			    !member			       ? "was absent"
			    : damage_is_fatal(&member->damage) ? member->damage.cause
							       : "was failed on request");
	if (is_news && member)
		announce_doubt(vol, index, member);
}

static uint8_t nearest_holder(const struct pmraid *vol, const struct group *group,
			      const struct member_set *draft, unsigned node)
{
	unsigned least = UINT32_MAX;
	uint8_t nearest = 0;

	for (unsigned position = 0; position < group->width; position++) {
		const struct member *member = draft->holder[position];

		unsigned distance = !member ? UINT32_MAX
				    : member->link
					    ? UINT32_MAX - 1
					    : topology_distance(&vol->topology, node, member->node);

		if (distance < least) {
			least = distance;
			nearest = (uint8_t)position;
		}
	}
	return nearest;
}

static void publish_group(struct pmraid *vol, unsigned i, struct member_set *draft)
{
	struct group *group = &vol->groups[i];
	const struct member_set *older = group_members(group);
	unsigned node;

	for_each_bit (node, vol->topology.cpu_nodes | 1)
		draft->nearest[node] = nearest_holder(vol, group, draft, node);

	remap_group(vol, group, draft);
	group_publish(group, draft, &vol->reserves[i]);
	if (older && is_enough(group, older->live) && !is_enough(group, group_members(group)->live))
		event_raise(&vol->events, PMRAID_EVENT_VOLUME_FAILED,
			    (struct subject){ .slot = PMRAID_NO_SLOT },
			    "more members are lost than the level tolerates; bring one back and "
			    "open the "
			    "volume again");
}

void rosters_publish(struct pmraid *vol, bool drop_dead)
{
	bool remote = false;
	for (unsigned i = 0; i < vol->group_count; i++) {
		struct group *group = &vol->groups[i];
		struct member_set draft = { .tracking = state_tracks(&vol->state, group) };

		for (unsigned position = 0; position < group->width; position++) {
			unsigned index = group->first_slot + position;
			const struct slot_state *slot = &vol->state.slots[index];

			announce(vol, index, drop_dead);
			reseat(vol, index);
			draft.holder[position] = enrolled(vol->seats[index].holder, drop_dead);
			draft.joiner[position] = enrolled(vol->seats[index].joiner, drop_dead);
			draft.blocked |= (!slot->failed && !draft.holder[position]) ||
					 (slot->joining && !draft.joiner[position]);
		}
		publish_group(vol, i, &draft);
		remote |= group_members(group)->remote;
	}
	atomic_store_explicit(&vol->remote, remote, memory_order_relaxed);
	lost_publish(vol);
}

static bool is_lost(const struct pmraid *vol, const struct state *state, unsigned slot)
{
	return state->slots[slot].failed ||
	       (!vol->seats[slot].holder && !vol->seats[slot].joiner) ||
	       (!vol->seats[slot].holder && state->slots[slot].joining);
}

static void describe_loss(const struct pmraid *vol, unsigned slot, char *text, size_t room)
{
	const struct seat *seat = &vol->seats[slot];
	size_t used = strlen(text);
	const char *comma = used ? ", " : "";

	if (seat->holder && damage_is_fatal(&seat->holder->damage))
		(void)snprintf(text + used, room - used, "%sslot %u (%s) %s", comma, slot,
			       seat->holder->path, seat->holder->damage.cause);
	else
		(void)snprintf(text + used, room - used, "%sslot %u %s", comma, slot,
			       vol->state.slots[slot].failed ? "has failed"
			       : seat->stale		     ? "is an old copy"
							     : "is missing");
}

int rosters_check_tolerance(const struct pmraid *vol, const struct state *state)
{
	for (const struct group *group = vol->groups; group < vol->groups + vol->group_count;
	     group++) {
		char text[ERROR_BYTES / 2] = "";
		uint64_t lost = 0;
		unsigned slot;

		for (slot = group->first_slot; slot < group->first_slot + group->width; slot++)
			if (is_lost(vol, state, slot))
				lost |= bit(slot);
		if (count_bits(lost) <= group->tolerance)
			continue;
		for_each_bit (slot, lost)
			describe_loss(vol, slot, text, sizeof(text));
		return refuse(-EIO,
			      "more members are lost than level %s tolerates: %s; "
			      "bring one back and open the volume again",
			      level_rules(state->level)->name, text);
	}
	return 0;
}
