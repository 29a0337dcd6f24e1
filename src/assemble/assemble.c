/* SPDX-License-Identifier: BSD-3-Clause */
/* Deciding, from the superblocks alone, what the volume is and who sits in each slot. */
#include <inttypes.h>
#include <stdlib.h>

#include "assemble/freshest.h"
#include "meta/beat.h"
#include "meta/history.h"
#include "meta/publish.h"

/* How often an inspection reads the superblocks again while a writer is changing them. */
#define INSPECT_TRIES 5

/* It has the newest epoch or its proposal, so it has missed nothing. */
static bool is_current(const struct pmraid *vol, const struct candidate *candidate)
{
	return history_has(state_of(candidate), vol->state.epoch_id);
}

/* It was copied during the epoch in which the writer crashed, and put back. */
static bool is_lagging(const struct pmraid *vol, struct member *member, uint32_t *count)
{
	return heartbeat_count(vol) && heartbeat_read(member, vol->state.epoch_id, count) &&
	       heartbeat_lags(*count, heartbeat_count(vol));
}

static void find_highest_heartbeat(struct pmraid *vol, const struct scan *scan)
{
	vol->heartbeat.epoch_id = vol->state.epoch_id;
	for (size_t i = 0; i < scan->count; i++) {
		const struct candidate *candidate = &scan->at[i];
		uint32_t count;

		if (has_a_say(candidate) &&
		    heartbeat_read(candidate->member, vol->state.epoch_id, &count))
			vol->heartbeat.count = (uint32_t)max64(vol->heartbeat.count, count);
	}
}

static bool is_long_enough(const struct pmraid *vol, struct member *member, unsigned slot)
{
	const struct zone_shape *zone = &vol->state.zones[zone_of_slot(&vol->state, slot)];

	uint64_t end = zone->data_offset + zone->data_bytes;

	if (member->bytes < end && vol->flags & PMRAID_OPEN_SALVAGE)
		damage_add(&member->damage, member->bytes, end - member->bytes);
	return member->bytes >= end || vol->flags & PMRAID_OPEN_SALVAGE;
}

/* Gives the member to `*place` if it may sit there, or else notes it for reports. */
static int offer(struct pmraid *vol, struct scan *scan, struct candidate *candidate, unsigned slot,
		 struct member **place)
{
	struct member *member = candidate->member;
	struct seat *seat = &vol->seats[slot];
	bool current = place && !candidate->loser && is_current(vol, candidate);
	uint32_t count;
	bool lagging = current && is_lagging(vol, member, &count);

	if (lagging)
		seat->heartbeat = count;
	seat->cut |= !is_long_enough(vol, member, slot);
	if (place == &seat->holder && scan->laggards & bit(slot))
		lagging = false;
	if (place && !is_long_enough(vol, member, slot)) {
		set_error("%s has shrunk to %" PRIu64 " bytes", member->path, member->bytes);
		memcpy(scan->absence, pmraid_errormsg(), strlen(pmraid_errormsg()) + 1);
	} else if (current && !lagging) {
		if (*place)
			return refuse(
				-ENOTUNIQ,
				"%s and %s are copies of the same member; leave one of them out",
				(*place)->path, member->path);
		history_carry_proposals(&vol->state, state_of(candidate));
		volume_adopt(vol, member, slot);
		*place = member;
		candidate->member = NULL;
		return 0;
	} else {
		seat->stale = true;
		seat->loser |= candidate->loser;
		seat->lagging |= lagging;
	}
	free(seat->last_path);
	seat->last_path = strdup(member->path);
	return seat->last_path ? 0 : no_memory();
}

static int seat_candidate(struct pmraid *vol, struct scan *scan, struct candidate *candidate)
{
	const uint8_t *uuid = candidate->member->uuid;
	int rc = check_remote_level(candidate->member->path, vol->state.level);

	if (rc)
		return rc;

	for (unsigned index = 0; index < vol->state.slot_count; index++) {
		const struct slot_state *slot = &vol->state.slots[index];
		struct seat *seat = &vol->seats[index];

		if (slot->joining && !memcmp(slot->joiner, uuid, UUID_BYTES))
			return offer(vol, scan, candidate, index, &seat->joiner);
		if (!memcmp(slot->holder, uuid, UUID_BYTES))
			return offer(vol, scan, candidate, index,
				     slot->failed ? NULL : &seat->holder);
	}
	/* If it is not a spare, it was replaced. */
	if (candidate->member->spare && !candidate->member->link && vol->spare_count < MAX_SPARES) {
		vol->spares[vol->spare_count++] = candidate->member;
		candidate->member = NULL;
	}
	return 0;
}

/* The first slot that should have a holder and has none; or slot_count. */
static unsigned first_absent(const struct pmraid *vol)
{
	unsigned slot = 0;

	while (slot < vol->state.slot_count &&
	       (vol->state.slots[slot].failed || vol->seats[slot].holder || vol->seats[slot].loser))
		slot++;
	return slot;
}

/*
 * The slots whose lagging copies a group cannot do without. One copy is enough for a mirror, and
 * it takes the latest. Parity takes all, as it would compute rubbish from members of unlike age.
 */
static uint64_t needed_laggards(const struct pmraid *vol, const struct group *group)
{
	uint64_t laggards = 0;
	unsigned seated = 0;

	for (unsigned slot = group->first_slot; slot < group->first_slot + group->width; slot++) {
		const struct seat *seat = &vol->seats[slot];

		if (seat->holder)
			seated++;
		else if (!seat->lagging || vol->state.slots[slot].failed)
			continue;
		else if (group->parities || !laggards)
			laggards |= bit(slot);
		else if (seat->heartbeat > vol->seats[lowest_bit(laggards)].heartbeat)
			laggards = bit(slot);
	}
	return seated < group->data_members ? laggards : 0;
}

/* Whoever has nothing better may still use such copies, in a second attempt. */
static int check_lagging(const struct pmraid *vol, struct scan *scan)
{
	uint64_t needed = 0;

	for (unsigned i = 0; i < vol->group_count; i++)
		needed |= needed_laggards(vol, &vol->groups[i]);
	if (!needed || vol->access == MEMBER_INSPECT || vol->flags & PMRAID_OPEN_SALVAGE)
		return 0;
	scan->laggards = needed;
	return refuse(
		-ENOTRECOVERABLE,
		"%.700s is an old copy, taken while the volume was being written, and too few "
		"other members are here; name the current ones, or open with "
		"PMRAID_OPEN_ACCEPT_LOSS and then scrub",
		vol->seats[lowest_bit(needed)].last_path);
}

/* A member that is absent then counts as ahead of them, and is not overwritten unasked. */
static void fall_back_to_laggards(struct pmraid *vol, uint64_t laggards)
{
	unsigned slot;

	for_each_bit (slot, laggards)
		vol->heartbeat.count =
			(uint32_t)min64(vol->heartbeat.count, vol->seats[slot].heartbeat);
}

static int check_presence(const struct pmraid *vol, struct scan *scan)
{
	unsigned slot = first_absent(vol);
	const char *why = scan->absence;

	if (slot == vol->state.slot_count)
		return 0;
	if (scan->denied)
		return refuse(scan->denied, "%s", scan->denial);
	if (check_lagging(vol, scan))
		return -ENOTRECOVERABLE;
	if (vol->access == MEMBER_INSPECT ||
	    vol->flags & (PMRAID_OPEN_DEGRADED | PMRAID_OPEN_SALVAGE))
		return 0;
	if (rosters_check_tolerance(vol, &vol->state))
		return refuse(-ENXIO, "%s%s%s%s", pmraid_errormsg(), *why ? " (" : "", why,
			      *why ? ")" : "");
	if (vol->seats[slot].stale)
		return refuse(
			-ENXIO,
			"%s is an old copy of the member in slot %u; name the current one, or go "
			"on without it with PMRAID_OPEN_DEGRADED",
			vol->seats[slot].last_path, slot);
	return refuse(-ENXIO,
		      "the member in slot %u is missing%s%s%s; name it, or go on without it with "
		      "PMRAID_OPEN_DEGRADED",
		      slot, *why ? " (" : "", why, *why ? ")" : "");
}

/* The next epoch takes the loser's for ancestors, so that from then on it is merely stale. */
static void note_loser(struct pmraid *vol, const struct state *lost)
{
	for (unsigned i = 0; i < lost->history_count; i++) {
		struct epoch epoch = lost->history[i];

		if ((epoch.id == lost->epoch_id || epoch.id == lost->branch_id) &&
		    vol->loser_count < COUNT_OF(vol->losers))
			vol->losers[vol->loser_count++] =
				(struct epoch){ epoch.number, epoch.id, true };
	}
}

static int seat_all(struct pmraid *vol, struct scan *scan, const char *winner)
{
	const struct candidate *head = NULL;
	int rc = choose_freshest(scan, winner, &head);

	if (rc)
		return rc;
	vol->state = *state_of(head);
	for (size_t i = 0; vol->access == MEMBER_INSPECT && i < scan->count; i++)
		if (scan->at[i].superblock)
			vol->held_elsewhere |=
				member_is_held(scan->at[i].member, vol->state.in_use);
	if (vol->state.in_use && !vol->held_elsewhere)
		find_highest_heartbeat(vol, scan);
	for (struct candidate *c = scan->at; !rc && c < scan->at + scan->count; c++) {
		if (!c->superblock)
			continue;
		c->loser = has_a_say(c) && have_diverged(head, c);
		if (c->loser)
			note_loser(vol, state_of(c));
		rc = seat_candidate(vol, scan, c);
	}
	fall_back_to_laggards(vol, scan->laggards);
	if (!rc)
		rc = volume_build(vol);
	return rc ? rc : check_presence(vol, scan);
}

/* A write that takes no lock may have been in flight as the copying passed it. */
static void resume_joiners(struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		if (!vol->state.in_use || group_of_slot(vol, slot)->tolerance)
			atomic_store(&vol->seats[slot].filled, vol->state.slots[slot].checkpoint);
}

static int check_usable(struct pmraid *vol)
{
	int rc = rosters_check_tolerance(vol, &vol->state);

	if (rc && vol->flags & PMRAID_OPEN_SALVAGE) {
		vol->unrecovered = vol->state.in_use;
		return 0;
	}
	if (!rc && vol->access == MEMBER_READ && vol->state.in_use)
		return refuse(-EUCLEAN,
			      "the volume's last writer crashed; open it for writing once, "
			      "or run pmraid recover");
	return rc;
}

static int assemble_once(const char *const names[], size_t count,
			 const struct pmraid_open_opts *opts, uint64_t *laggards,
			 struct pmraid **made)
{
	uint64_t flags = opts->flags;
	enum member_access access = flags & PMRAID_OPEN_INSPECT	   ? MEMBER_INSPECT
				    : flags & PMRAID_OPEN_READONLY ? MEMBER_READ
								   : MEMBER_WRITE;
	struct scan *scan;
	struct pmraid *vol;
	int rc = volume_new(access, flags, opts->timeout_ms, &vol);

	if (rc)
		return rc;
	for (size_t i = 0; names && i < count; i++)
		if (names[i] && is_uri(names[i]))
			atomic_store(&vol->given_uri, true);
	rc = scan_members(names, count, access, vol->timeout_ms, vol->kernel, &scan);
	if (!rc) {
		scan->laggards = *laggards;
		rc = seat_all(vol, scan, opts->winner);
		*laggards = scan->laggards;
		scan_free(scan);
	}
	if (!rc)
		resume_joiners(vol);
	if (!rc && access != MEMBER_INSPECT)
		rc = check_usable(vol);
	if (rc)
		volume_free(vol);
	else
		*made = vol;
	return rc;
}

/* Without a lock, members may have been read several epochs apart. */
static bool may_have_raced(const struct pmraid *vol)
{
	for (unsigned slot = 0; vol->access == MEMBER_INSPECT && slot < vol->state.slot_count;
	     slot++)
		if (vol->seats[slot].stale && !vol->state.slots[slot].failed)
			return true;
	return false;
}

int volume_assemble(const char *const names[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **made)
{
	for (unsigned tries = 1;; tries++) {
		uint64_t laggards = 0;
		int rc = assemble_once(names, count, opts, &laggards, made);

		if (rc == -ENOTRECOVERABLE && opts->flags & PMRAID_OPEN_ACCEPT_LOSS)
			rc = assemble_once(names, count, opts, &laggards, made);
		if (rc || tries == INSPECT_TRIES || !may_have_raced(*made))
			return rc;
		volume_free(*made);
		*made = NULL;
	}
}
