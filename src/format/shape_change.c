/* SPDX-License-Identifier: BSD-3-Clause */
#include "format/shape_change.h"

unsigned renumber_slot(struct renumbering renumbering, unsigned slot)
{
	if (slot == PMRAID_NO_SLOT || slot < renumbering.slot)
		return slot;
	if (!renumbering.removed)
		return slot + renumbering.added;
	return slot == renumbering.slot ? PMRAID_NO_SLOT : slot - 1;
}

uint64_t renumber_slots(struct renumbering renumbering, uint64_t slots)
{
	uint64_t renumbered = 0;
	unsigned slot;

	for_each_bit (slot, slots)
		if (renumber_slot(renumbering, slot) < MAX_SLOTS)
			renumbered |= bit(renumber_slot(renumbering, slot));
	return renumbered;
}

void renumber_array(struct renumbering renumbering, void *array, size_t entry_bytes)
{
	char *at = (char *)array + renumbering.slot * entry_bytes;
	size_t rest = (MAX_SLOTS - renumbering.slot) * entry_bytes;
	size_t gap = renumbering.removed ? entry_bytes : renumbering.added * entry_bytes;

	if (renumbering.removed) {
		memmove(at, at + gap, rest - gap);
		memset(at + rest - gap, 0, gap);
	} else {
		memmove(at + gap, at, rest - gap);
		memset(at, 0, gap);
	}
}

void shape_change_init(struct shape_change *change, const struct state *state)
{
	change->zone_count = state->zone_count;
	memcpy(change->zones, state->zones, sizeof(change->zones));
	change->renumbering = (struct renumbering){ .slot = state->slot_count };
}

/* The first slot of each group in the zones that a change adds. */
static uint64_t first_new_slots(const struct shape_change *change, const struct state *state)
{
	unsigned slot = state->slot_count;
	uint64_t slots = 0;

	for (unsigned zone = state->zone_count; zone < change->zone_count; zone++) {
		for (unsigned group = 0; group < change->zones[zone].groups; group++) {
			slots |= bit(slot);
			slot += change->zones[zone].width;
		}
	}
	return slots;
}

void shape_change_apply(const struct shape_change *change, struct state *state)
{
	struct renumbering renumbering = change->renumbering;

	/* A record names a primary in every group, even in one that it does not reach. */
	for (unsigned i = 0; i < state->maps.count; i++)
		state->maps.at[i].primaries =
			renumber_slots(renumbering, state->maps.at[i].primaries) |
			first_new_slots(change, state);
	renumber_array(renumbering, state->slots, sizeof(*state->slots));
	for (unsigned i = 0; i < renumbering.added; i++)
		state->slots[renumbering.slot + i] = change->added[i];
	state->slot_count = state->slot_count + renumbering.added - renumbering.removed;
	state->zone_count = change->zone_count;
	memcpy(state->zones, change->zones, sizeof(state->zones));
}
