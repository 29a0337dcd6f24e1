/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/poison.h"

#include "map/address_table.h"
#include "map/fault.h"
#include "map/remap.h"

#define MOST_PROBES 4

/* What is worked out about one signal. */
struct signal_case {
	struct bus_error bus_error;
	bool in_map;
	uint8_t uuid[UUID_BYTES]; /* of the volume */
	struct suspect suspect;

	const struct member *guarded; /* a member that the thread may have been touching */
	char *mapped_at; /* where the handle that is being visited has the suspect range mapped */
	bool no_copy;	 /* a map has the poison, and there is no other copy to map */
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
	if (place.group->parities) {
		/* On parity a spot does not depend on the members, which only a lock would keep. */
		struct spot spot = group_spot(place.group, NULL, 0, place.offset);

		suspect->slots = bit(place.group->first_slot + spot.position);
		suspect->offset = place.group->data_offset + spot.span.offset;
	}
	return true;
}

static bool find_suspect(struct pmraid *vol, void *arg)
{
	struct signal_case *sig = arg;
	struct suspect *suspect = &sig->suspect;
	unsigned slot;

	sig->in_map = find_in_maps(vol, sig->bus_error.address, suspect);
	if (!sig->in_map) {
		if (!address_table_find(vol, sig->bus_error.address, &slot, &suspect->offset))
			return false;
		suspect->slots = slot == PMRAID_NO_SLOT ? 0 : bit(slot);
	}
	suspect->len = sig->bus_error.page_bytes;
	suspect->offset = round_down(suspect->offset, suspect->len);
	memcpy(sig->uuid, vol->addresses->uuid, UUID_BYTES);
	return true;
}

static bool has_suspect(const struct pmraid *vol, const struct signal_case *sig)
{
	return sig->suspect.slots && same_uuid(vol->addresses->uuid, sig->uuid) &&
	       lowest_bit(sig->suspect.slots) < vol->geometry->slot_count;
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
	uint64_t end = min64(start + span, min64(member->bytes, member_data_end(member)));
	char block[BLOCK_BYTES];

	for (uint64_t at = max64(start, member->data_offset); member->base && at < end;
	     at += BLOCK_BYTES)
		if (!damage_touches(&member->damage, at, BLOCK_BYTES) &&
		    !member_load(member, at, block, sizeof(block)))
			return at;
	return UINT64_MAX;
}

/*
 * A diagnosis that re-arms the member's tripwire lists nothing, and counts on the access being made
 * again. So does this.
 */
static void probe_member(struct member *member, const struct suspect *suspect)
{
	for (unsigned tries = 0; tries < MOST_PROBES; tries++) {
		uint64_t at = find_new_poison(member, suspect);

		if (at == UINT64_MAX)
			return;
		member_note_fault(&(struct fault){ member, at, suspect->len });
	}
}

static void probe(const struct group *group, const struct suspect *suspect)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++)
		if (suspect->slots & bit(set->all[i]->slot))
			probe_member(set->all[i], suspect);
}

static const struct group *group_of_suspect(const struct pmraid *vol, const struct suspect *suspect)
{
	return group_of_slot(vol, lowest_bit(suspect->slots));
}

/* The part of a suspect range that is in its group's data, in member offsets. */
static struct span data_of_suspect(const struct group *group, const struct suspect *suspect)
{
	uint64_t start = max64(suspect->offset, group->data_offset);
	uint64_t end =
		min64(suspect->offset + suspect->len, group->data_offset + group->data_bytes);

	return (struct span){ start - group->data_offset, end > start ? end - start : 0 };
}

/* An address at which some map has the suspect range; NULL if none has. */
static char *mapped_at(const struct pmraid *vol, const struct suspect *suspect)
{
	const struct group *group = group_of_suspect(vol, suspect);

	return maps_address_of(vol, group, data_of_suspect(group, suspect));
}

/*
 * Lists the suspect range's bad blocks and takes them out of the maps. A copy that a map may move
 * to is probed too.
 */
static void probe_and_remap(const struct pinned *pin, void *arg)
{
	const struct suspect *suspect = arg;
	const struct group *group = group_of_suspect(pin->vol, suspect);
	struct suspect probed = *suspect;

	if (mapped_at(pin->vol, suspect))
		probed.slots = UINT64_MAX;
	probe(group, &probed);
	remap_around_bad_blocks(pin, group, data_of_suspect(group, suspect));
}

static bool warn_handle(struct pmraid *vol, void *arg)
{
	const struct signal_case *sig = arg;

	if (has_suspect(vol, sig))
		warnings_add(&vol->addresses->warnings, &sig->suspect);
	return false;
}

static bool warn(struct bus_error bus_error)
{
	struct signal_case sig = { .bus_error = bus_error };

	if (!handles_visit(find_suspect, &sig))
		return false;
	handles_visit(warn_handle, &sig);
	return true;
}

static bool guards_suspect(struct pmraid *vol, void *arg)
{
	const struct signal_case *sig = arg;
	uint64_t offset;
	unsigned slot;

	return has_suspect(vol, sig) &&
	       address_table_find(vol, sig->guarded->base, &slot, &offset) &&
	       slot != PMRAID_NO_SLOT && sig->suspect.slots & bit(slot);
}

static bool find_alias(struct bus_error bus_error, struct member *const members[], unsigned count,
		       struct fault *fault)
{
	struct signal_case sig = { .bus_error = bus_error };

	if (!handles_visit(find_suspect, &sig))
		return false;
	for (unsigned i = 0; i < count; i++) {
		sig.guarded = members[i];
		if (handles_visit(guards_suspect, &sig)) {
			*fault = (struct fault){ members[i], sig.suspect.offset,
						 bus_error.page_bytes };
			return true;
		}
	}
	return false;
}

/*
 * The access that faulted may have been to the source of a write, in a map of the same handle. The
 * write would then fault for ever, so that map has to move first. meta_pin() refuses only a thread
 * that holds the mutex of meta/, and such a thread touches no caller's buffer.
 */
static bool remap_own_maps(struct pmraid *vol, void *arg)
{
	const struct fault *fault = arg;
	struct suspect suspect = { 0, round_down(fault->offset, fault->page_bytes),
				   fault->page_bytes };
	uint64_t offset;
	unsigned slot;

	if (!address_table_find(vol, fault->member->base, &slot, &offset) || slot == PMRAID_NO_SLOT)
		return false;
	suspect.slots = bit(slot);
	if (vol->access == MEMBER_WRITE && mapped_at(vol, &suspect))
		meta_pin(vol, probe_and_remap, &suspect);
	return true;
}

static void follow_up(struct member *const suspects[], unsigned count, struct fault *fault)
{
	struct suspect suspect = { 0, fault->offset, fault->page_bytes };

	for (unsigned i = 0; count > 1 && i < count; i++) {
		if (find_new_poison(suspects[i], &suspect) != UINT64_MAX) {
			fault->member = suspects[i];
			break;
		}
	}
	handles_visit(remap_own_maps, fault);
}

/* Whether the suspect range is a single block that no mapped holder of the group can read. */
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
 * to give SIGBUS there. The load then faults again with its exact address, and gets the copy that
 * it needs.
 */
static void remap_for_poison(const struct pinned *pin, void *arg)
{
	struct signal_case *sig = arg;
	struct suspect *suspect = &sig->suspect;
	const struct group *group = group_of_suspect(pin->vol, suspect);

	if (group->tolerance)
		probe_and_remap(pin, suspect);
	if (!group->tolerance || has_no_copy(group, suspect)) {
		sig->no_copy = true;
		if (!sig->in_map)
			sig->bus_error.address = sig->mapped_at;
	}
}

static bool remap_if_mapped(struct pmraid *vol, void *arg)
{
	struct signal_case *sig = arg;

	sig->mapped_at = has_suspect(vol, sig) ? mapped_at(vol, &sig->suspect) : NULL;
	if (sig->mapped_at)
		meta_pin(vol, remap_for_poison, sig);
	return false;
}

static bool rescue_exactly(struct pmraid *vol, void *arg)
{
	const struct bus_error *bus_error = arg;

	return map_mend_fault(vol, bus_error->address);
}

/*
 * Refreshes a table that has the address: its member may have been closed, and the program may have
 * mapped something of its own there.
 */
static bool forget_closed_member(struct pmraid *vol, void *arg)
{
	const struct bus_error *bus_error = arg;
	uint64_t offset;
	unsigned slot;

	if (address_table_find(vol, bus_error->address, &slot, &offset))
		address_table_refresh(vol);
	return false;
}

/*
 * If no map has the suspect range, the access was through a mapping that is not the library's.
 * Linux has by now unmapped the page everywhere, so the access, tried again, is reported with its
 * own address.
 */
static bool rescue(struct bus_error *bus_error)
{
	struct signal_case sig = { .bus_error = *bus_error };

	if (!bus_error->page_bytes)
		return handles_visit(rescue_exactly, bus_error);
	handles_visit(forget_closed_member, bus_error);
	if (!handles_visit(find_suspect, &sig))
		return false;
	handles_visit(remap_if_mapped, &sig);
	handles_visit(warn_handle, &sig);
	*bus_error = sig.bus_error;
	return !sig.no_copy;
}

int poison_watch(struct pmraid *vol)
{
	static const struct rescuer rescuer = { warn, find_alias, follow_up, rescue };

	guard_set_rescuer(&rescuer);
	return address_table_open(vol);
}

void poison_probe_warnings(struct pmraid *vol)
{
	struct suspect suspect;

	for (unsigned i = 0;
	     i < MOST_WARNINGS && warnings_take(&vol->addresses->warnings, &suspect); i++)
		meta_pin(vol, probe_and_remap, &suspect);
}

bool poison_has_warnings(const struct pmraid *vol)
{
	return warnings_are_waiting(&vol->addresses->warnings);
}
