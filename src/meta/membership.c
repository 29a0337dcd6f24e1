/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/membership.h"

#include <stdio.h>
#include <stdlib.h>

void membership_free(struct membership *membership)
{
	if (!membership)
		return;
	for (unsigned slot = 0; slot < MAX_SLOTS; slot++) {
		struct slot_members *present = &membership->slots[slot];

		member_close(present->holder);
		member_close(present->joiner);
		free(present->last_path);
		free(present->refill_path);
	}
	while (membership->departed) {
		struct member *member = membership->departed;

		membership->departed = member->next_departed;
		member_close(member);
	}
	for (unsigned i = 0; i < membership->spares.count; i++)
		member_close(membership->spares.at[i]);
	free(membership);
}

void membership_list_alive(const struct membership *membership, struct member_list *list)
{
	list->count = 0;
	for (unsigned slot = 0; slot < membership->state.slot_count; slot++) {
		const struct slot_members *present = &membership->slots[slot];

		if (is_alive(present->holder))
			list->at[list->count++] = present->holder;
		if (is_alive(present->joiner))
			list->at[list->count++] = present->joiner;
	}
}

static bool is_lost(const struct membership *membership, const struct state *state, unsigned slot)
{
	return state->slots[slot].failed ||
	       (!membership->slots[slot].holder && !membership->slots[slot].joiner) ||
	       (!membership->slots[slot].holder && state->slots[slot].joining);
}

static void describe_loss(const struct membership *membership, unsigned slot, char *text,
			  size_t room)
{
	const struct slot_members *present = &membership->slots[slot];
	size_t used = strlen(text);
	const char *comma = used ? ", " : "";

	if (present->holder && damage_is_fatal(&present->holder->damage))
		(void)snprintf(text + used, room - used, "%sslot %u (%s) %s", comma, slot,
			       present->holder->path, present->holder->damage.cause);
	else
		(void)snprintf(text + used, room - used, "%sslot %u %s", comma, slot,
			       membership->state.slots[slot].failed ? "has failed"
			       : present->stale			    ? "is an old copy"
								    : "is missing");
}

int membership_check_tolerance(const struct membership *membership, const struct state *state,
			       const struct geometry *geometry)
{
	for_each_group (group, geometry) {
		char text[ERROR_BYTES / 2] = "";
		uint64_t lost = 0;
		unsigned slot;

		for (slot = group->first_slot; slot < group->first_slot + group->width; slot++)
			if (is_lost(membership, state, slot))
				lost |= bit(slot);
		if (count_bits(lost) <= group->tolerance)
			continue;
		for_each_bit (slot, lost)
			describe_loss(membership, slot, text, sizeof(text));
		return refuse(-EIO,
			      "more members are lost than level %s tolerates: %s; "
			      "name every member, or bring one back, and open the volume again",
			      level_rules(state->level)->name, text);
	}
	return 0;
}
