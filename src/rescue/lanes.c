/* SPDX-License-Identifier: BSD-3-Clause */
/* What the lanes say of the atomic batches that a crash cut short, and what they cannot. */
#include "format/bytes.h"
#include "group/log.h"
#include "rescue/private.h"

static uint64_t lane_at(const struct group *group, unsigned lane)
{
	return group->lanes_offset + lane * LANE_BYTES;
}

void doubt_lanes(struct pmraid_rescue *rescue, const struct group *group, struct member *member)
{
	char header[LANE_MAX_HEADER_BYTES];

	for (unsigned lane = 0; lane < LANES; lane++) {
		if (!member_load(member, lane_at(group, lane), header, sizeof(header)) ||
		    !lane_is_started(header))
			continue;
		for (size_t i = 0; i < get32(header + 12); i++) {
			uint64_t offset = get64(header + 16 + 16 * i);
			uint64_t len = get32(header + 24 + 16 * i);

			if (len <= ATOMIC_MAX_BYTES &&
			    fits(offset, len, rescue->vol->geometry->size))
				doubt_add(&rescue->doubt, (struct range){ offset, offset + len });
		}
	}
}

/* Where a member's logs first hold anything but zeros, which is as far as a wipe can have got. */
static uint64_t wiped_up_to(const struct group *group, struct member *member)
{
	uint64_t at = group->log_offset;
	char block[BLOCK_BYTES];

	while (at < lane_at(group, LANES) && (!member_load(member, at, block, sizeof(block)) ||
					      !memcmp(block, zeros, sizeof(block))))
		at += sizeof(block);
	return at;
}

/* A mask of the lanes that are neither wiped nor unreadable. */
static uint64_t legible_lanes(const struct group *group, const struct entry *entry)
{
	uint64_t wiped = entry->candidate->wiped ? wiped_up_to(group, entry->member) : 0;
	char header[LANE_MAX_HEADER_BYTES];
	uint64_t legible = 0;

	for (unsigned lane = 0; lane < LANES; lane++)
		if (lane_at(group, lane) >= wiped &&
		    member_load(entry->member, lane_at(group, lane), header, sizeof(header)))
			legible |= bit(lane);
	return legible;
}

/*
 * Whether a member has every record that its slot was given. An old copy or a joiner may stand in
 * for the one that the last writer used, and a rescue that was cut short may have erased them.
 */
static bool has_its_records(const struct pmraid_rescue *rescue, const struct entry *entry)
{
	const struct slot_state *slot = &head_state(rescue)->slots[entry->slot];
	const struct state *own = state_of(entry->candidate);
	unsigned was = slot_held_by(own, entry->member->uuid);

	if (entry->joins)
		return false;
	if (!slot->failed)
		return entry->standing != STANDING_STALE;
	/* A member that is failed on request is told so, and a copy from before was not. */
	return entry->tracked || (was != PMRAID_NO_SLOT && own->slots[was].failed &&
				  own->slots[was].left_branch == slot->left_branch);
}

/*
 * A record goes to one more member than the group may lose, and passes over failed slots, as in
 * io/atomic.c. But a slot may have failed since. So this gives the positions that can have got the
 * record, in the case where the fewest of those in `telling` did.
 */
static uint64_t lane_copies(const struct pmraid_rescue *rescue, const struct group *group,
			    unsigned lane, uint64_t telling)
{
	uint64_t copies = 0;

	for (unsigned i = 0; i < group->width && count_bits(copies) <= group->tolerance; i++) {
		unsigned position = (lane + i) % group->width;

		if (!head_state(rescue)->slots[group->first_slot + position].failed ||
		    !(telling & bit(position)))
			copies |= bit(position);
	}
	return copies;
}

void note_hidden_batches(struct pmraid_rescue *rescue, const struct group *group)
{
	uint64_t holders = all_holders(rescue, group);
	uint64_t telling[LANES] = { 0 }; /* the positions that would show a record if they got it */
	unsigned position, lane;

	if (!head_state(rescue)->in_use)
		return;
	for_each_bit (position, holders) {
		const struct entry *entry = entry_at(rescue, group, position);

		for_each_bit (lane,
			      has_its_records(rescue, entry) ? legible_lanes(group, entry) : 0)
			telling[lane] |= bit(position);
	}
	for (lane = 0; lane < LANES; lane++) {
		uint64_t copies = lane_copies(rescue, group, lane, telling[lane]);

		if (copies & telling[lane])
			continue;
		/* If all the copies are absent, the warning goes with those that stand in. */
		for_each_bit (position, copies & holders ? copies & holders : holders)
			entry_at(rescue, group, position)->hides_batch = true;
	}
}

static uint64_t extents_in_lane(struct pmraid_rescue *rescue, const struct group *group,
				unsigned lane)
{
	uint64_t most = 0;
	unsigned position;

	for_each_bit (position, all_holders(rescue, group)) {
		char line[LINE_BYTES];

		if (member_load(entry_at(rescue, group, position)->member, lane_at(group, lane),
				line, sizeof(line)) &&
		    lane_is_started(line))
			most = max64(most, get32(line + 12));
	}
	return most;
}

uint64_t count_logged_extents(struct pmraid_rescue *rescue)
{
	uint64_t count = 0;

	for_each_group (group, rescue->vol->geometry)
		for (unsigned lane = 0; lane < LANES; lane++)
			count += extents_in_lane(rescue, group, lane);
	return count;
}
