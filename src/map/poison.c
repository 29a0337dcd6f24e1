/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/poison.h"

#include "map/address_table.h"
#include "map/remap.h"

/* What is worked out about one signal. */
struct signal_case {
	struct bus_error bus_error;
	bool in_map;
	uint8_t uuid[UUID_BYTES]; /* of the volume */
	struct suspect suspect;

	const struct member *guarded; /* a member that the thread may have been touching */
	bool hopeless;		      /* a map shows the poison, and has no other copy to show */
};

static bool find_in_maps(const struct pmraid *vol, const void *address, struct suspect *suspect)
{
	struct place place;
	uint64_t offset;

	if (!maps_find(vol, address, &offset))
		return false;
	place = volume_place(vol, offset);
	suspect->slots = low_bits(place.group->width) << place.group->first_slot;
	suspect->offset = place.group->data_offset + place.offset;
	return true;
}

static bool find_suspect(struct pmraid *vol, void *arg)
{
	struct signal_case *signal_case = arg;
	struct suspect *suspect = &signal_case->suspect;
	unsigned slot;

	signal_case->in_map = find_in_maps(vol, signal_case->bus_error.address, suspect);
	if (!signal_case->in_map) {
		if (!address_table_find(vol, signal_case->bus_error.address, &slot,
					&suspect->offset))
			return false;
		suspect->slots = slot == PMRAID_NO_SLOT ? 0 : bit(slot);
	}
	suspect->len = signal_case->bus_error.span;
	suspect->offset = round_down(suspect->offset, suspect->len);
	memcpy(signal_case->uuid, vol->address_table->uuid, UUID_BYTES);
	return true;
}

static bool is_concerned(const struct pmraid *vol, const struct signal_case *signal_case)
{
	return signal_case->suspect.slots &&
	       !memcmp(vol->address_table->uuid, signal_case->uuid, UUID_BYTES) &&
	       lowest_bit(signal_case->suspect.slots) < vol->slot_count;
}

/*
 * The first block of a member's data in the suspect range that faults and is not yet listed, or
 * UINT64_MAX. Metadata is left for the next store there to clear, as only that store's thread may
 * do so safely.
 */
static uint64_t find_new_poison(struct member *member, const struct suspect *suspect)
{
	uint64_t span = max64(suspect->len, member->align);
	uint64_t start = round_down(suspect->offset, span);
	uint64_t end = min64(start + span, member->bytes);
	char block[BLOCK_BYTES];

	for (uint64_t at = max64(start, member->data_offset); member->base && at < end;
	     at += BLOCK_BYTES)
		if (!damage_touches(&member->damage, at, BLOCK_BYTES) &&
		    !member_load(member, at, block, sizeof(block)))
			return at;
	return UINT64_MAX;
}

static void probe(const struct group *group, const struct suspect *suspect)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];
		uint64_t at = suspect->slots & bit(member->slot) ? find_new_poison(member, suspect)
								 : UINT64_MAX;

		if (at != UINT64_MAX)
			member_note_fault(&(struct fault){ member, at, suspect->len });
	}
}

static const struct group *group_of_suspect(const struct pmraid *vol, const struct suspect *suspect)
{
	return group_of_slot(vol, lowest_bit(suspect->slots));
}

/* The part of a suspect range that is in its group's data, as offsets from the start of that. */
static struct span data_of_suspect(const struct group *group, const struct suspect *suspect)
{
	uint64_t start = max64(suspect->offset, group->data_offset);
	uint64_t end =
		min64(suspect->offset + suspect->len, group->data_offset + group->data_bytes);

	return (struct span){ start - group->data_offset, end > start ? end - start : 0 };
}

/* Where some map shows the suspect range; NULL if none does. */
static char *mapped_at(const struct pmraid *vol, const struct suspect *suspect)
{
	const struct group *group = group_of_suspect(vol, suspect);

	return maps_address_of(vol, group, data_of_suspect(group, suspect));
}

/*
 * Lists the suspect range's bad blocks and takes them out of the maps. A copy that a map may move
 * to is probed too. It needs `membership`.
 */
static void avoid(struct pmraid *vol, const struct suspect *suspect)
{
	const struct group *group = group_of_suspect(vol, suspect);
	struct suspect probed = *suspect;

	if (mapped_at(vol, suspect))
		probed.slots = UINT64_MAX;
	probe(group, &probed);
	remap_around_bad_blocks(vol, group, data_of_suspect(group, suspect));
}

static bool warn_handle(struct pmraid *vol, void *arg)
{
	const struct signal_case *signal_case = arg;

	if (is_concerned(vol, signal_case))
		poison_add_warning(vol, &signal_case->suspect);
	return false;
}

static bool warn(struct bus_error bus_error)
{
	struct signal_case signal_case = { .bus_error = bus_error };

	if (!handles_visit(find_suspect, &signal_case))
		return false;
	handles_visit(warn_handle, &signal_case);
	return true;
}

static bool guards_suspect(struct pmraid *vol, void *arg)
{
	const struct signal_case *signal_case = arg;
	uint64_t offset;
	unsigned slot;

	return is_concerned(vol, signal_case) &&
	       address_table_find(vol, signal_case->guarded->base, &slot, &offset) &&
	       slot != PMRAID_NO_SLOT && signal_case->suspect.slots & bit(slot);
}

static bool find_alias(struct bus_error bus_error, struct member *const members[], unsigned count,
		       struct fault *fault)
{
	struct signal_case signal_case = { .bus_error = bus_error };

	if (!handles_visit(find_suspect, &signal_case))
		return false;
	for (unsigned i = 0; i < count; i++) {
		signal_case.guarded = members[i];
		if (handles_visit(guards_suspect, &signal_case)) {
			*fault = (struct fault){ members[i], signal_case.suspect.offset,
						 bus_error.span };
			return true;
		}
	}
	return false;
}

/*
 * The access that faulted may have been to the source of a write, in a map of the same handle. The
 * write would then fault for ever, so that map has to move first. No caller's buffer is touched
 * by a thread that holds `membership` already, which is when the lock is refused.
 */
static bool avoid_in_own_maps(struct pmraid *vol, void *arg)
{
	const struct fault *fault = arg;
	struct suspect suspect = { 0, round_down(fault->offset, fault->span), fault->span };
	uint64_t offset;
	unsigned slot;

	if (!address_table_find(vol, fault->member->base, &slot, &offset) || slot == PMRAID_NO_SLOT)
		return false;
	suspect.slots = bit(slot);
	if (vol->access == MEMBER_WRITE && mapped_at(vol, &suspect) &&
	    !pthread_mutex_lock(&vol->membership)) {
		avoid(vol, &suspect);
		pthread_mutex_unlock(&vol->membership);
	}
	return true;
}

static void follow_up(struct member *const suspects[], unsigned count, struct fault *fault)
{
	struct suspect suspect = { 0, fault->offset, fault->span };

	for (unsigned i = 0; count > 1 && i < count; i++) {
		if (find_new_poison(suspects[i], &suspect) != UINT64_MAX) {
			fault->member = suspects[i];
			break;
		}
	}
	handles_visit(avoid_in_own_maps, fault);
}

/* Whether the suspect range is a single block, and no local member of the group can be read there.
 */
static bool has_no_copy(const struct group *group, const struct suspect *suspect)
{
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, set->local)
		if (!damage_touches(&set->holder[position]->damage, suspect->offset, suspect->len))
			return false;
	return suspect->len == BLOCK_BYTES;
}

/*
 * Where every copy of a mirror has a bad block somewhere in a larger suspect range, the map is left
 * hidden there. The load then faults again with its exact address, and gets the copy that it needs.
 */
static bool remap_for_poison(struct pmraid *vol, void *arg)
{
	struct signal_case *signal_case = arg;
	const struct suspect *suspect = &signal_case->suspect;
	char *shown = is_concerned(vol, signal_case) ? mapped_at(vol, suspect) : NULL;
	const struct group *group;

	if (!shown || pthread_mutex_lock(&vol->membership))
		return false;
	group = group_of_suspect(vol, suspect);
	if (group->tolerance)
		avoid(vol, suspect);
	if (!group->tolerance || has_no_copy(group, suspect)) {
		signal_case->hopeless = true;
		if (!signal_case->in_map)
			signal_case->bus_error.address = shown;
	}
	pthread_mutex_unlock(&vol->membership);
	return false;
}

static bool rescue_exactly(struct pmraid *vol, void *arg)
{
	const struct bus_error *bus_error = arg;
	uint64_t offset;
	bool mended;

	if (!maps_find(vol, bus_error->address, &offset) || pthread_mutex_lock(&vol->membership))
		return false;
	mended = remap_after_fault(vol, bus_error->address);
	pthread_mutex_unlock(&vol->membership);
	return mended;
}

/* The program may since have mapped something of its own where a member was. */
static bool forget_closed_member(struct pmraid *vol, void *arg)
{
	const struct bus_error *bus_error = arg;
	uint64_t offset;
	unsigned slot;

	if (address_table_find(vol, bus_error->address, &slot, &offset))
		poison_follow_members(vol);
	return false;
}

/*
 * If no map shows the suspect range, the access was through a mapping that is not ours. The kernel
 * has by now unmapped the page everywhere, so the access, tried again, is reported with its own
 * address.
 */
static bool rescue(struct bus_error *bus_error)
{
	struct signal_case signal_case = { .bus_error = *bus_error };

	if (!bus_error->span)
		return handles_visit(rescue_exactly, bus_error);
	handles_visit(forget_closed_member, bus_error);
	if (!handles_visit(find_suspect, &signal_case))
		return false;
	handles_visit(remap_for_poison, &signal_case);
	handles_visit(warn_handle, &signal_case);
	*bus_error = signal_case.bus_error;
	return !signal_case.hopeless;
}

int poison_watch(struct pmraid *vol)
{
	static const struct rescuer rescuer = { warn, find_alias, follow_up, rescue };

	guard_set_rescuer(&rescuer);
	return address_table_open(vol);
}

void poison_heed_warnings(struct pmraid *vol)
{
	struct suspect suspect;

	for (unsigned i = 0; i < MOST_WARNINGS && poison_take_warning(vol, &suspect); i++) {
		pthread_mutex_lock(&vol->membership);
		avoid(vol, &suspect);
		pthread_mutex_unlock(&vol->membership);
	}
}

void poison_follow_members(struct pmraid *vol)
{
	if (pthread_mutex_lock(&vol->membership))
		return;
	address_table_refresh(vol);
	pthread_mutex_unlock(&vol->membership);
}
