/* SPDX-License-Identifier: BSD-3-Clause */
/* Deciding, from the superblocks alone, what the volume is and who is in each slot. */
#include "assemble/assemble.h"

#include <inttypes.h>
#include <stdlib.h>

#include "assemble/freshest.h"
#include "assemble/lagging.h"
#include "meta/history.h"
#include "meta/meta.h"

/* How often an inspection reads the superblocks again while a writer is changing them. */
#define INSPECT_TRIES 5

/* Whether the member has the newest epoch or its proposal, and so has missed no epoch. */
static bool is_current(const struct assembly *assembly, const struct candidate *candidate)
{
	return history_has(state_of(candidate), assembly->found->state.epoch_id);
}

static bool is_long_enough(const struct assembly *assembly, struct member *member, unsigned slot)
{
	const struct zone_shape *zone =
		&assembly->found->state.zones[zone_of_slot(&assembly->found->state, slot)];

	uint64_t end = zone_member_bytes(&assembly->found->state, zone);

	if (member->bytes < end && assembly->vol->flags & PMRAID_OPEN_SALVAGE)
		damage_add(&member->damage, member->bytes, end - member->bytes);
	return member->bytes >= end || assembly->vol->flags & PMRAID_OPEN_SALVAGE;
}

/*
 * Puts the member in `*place` if it is current and long enough. Otherwise, or if `place` is NULL,
 * notes it for reports.
 */
static int fill_or_reject(struct assembly *assembly, struct candidate *candidate, unsigned slot,
			  struct member **place)
{
	struct member *member = candidate->member;
	struct slot_members *present = &assembly->found->slots[slot];
	bool current = place && !candidate->loser && is_current(assembly, candidate);
	uint32_t count;
	bool lagging = current && is_lagging(assembly, member, &count);

	if (lagging)
		present->heartbeat = count;
	present->cut |= !is_long_enough(assembly, member, slot);
	if (place == &present->holder && assembly->lagging_slots & bit(slot))
		lagging = false;
	if (place && !is_long_enough(assembly, member, slot)) {
		set_error("%s has shrunk to %" PRIu64 " bytes", member->path, member->bytes);
		memcpy(assembly->scan->absence, pmraid_errormsg(), strlen(pmraid_errormsg()) + 1);
	} else if (current && !lagging) {
		if (*place)
			return refuse(
				-ENOTUNIQ,
				"%s and %s are copies of the same member; leave one of them out",
				(*place)->path, member->path);
		history_carry_proposals(&assembly->found->state, state_of(candidate));
		volume_adopt(assembly->vol, member, slot);
		if (place == &present->holder)
			member->damage.errors = assembly->found->state.slots[slot].holder_errors;
		*place = member;
		candidate->member = NULL;
		return 0;
	} else {
		present->stale = true;
		present->loser |= candidate->loser;
		present->lagging |= lagging;
	}
	free(present->last_path);
	present->last_path = strdup(member->path);
	return present->last_path ? 0 : no_memory();
}

static int place_candidate(struct assembly *assembly, struct candidate *candidate)
{
	struct membership *found = assembly->found;
	const uint8_t *uuid = candidate->member->uuid;
	int rc = check_remote_level(candidate->member->path, found->state.level);

	if (rc)
		return rc;

	for (unsigned index = 0; index < found->state.slot_count; index++) {
		const struct slot_state *slot = &found->state.slots[index];
		struct slot_members *present = &found->slots[index];

		if (slot->joining && same_uuid(slot->joiner, uuid))
			return fill_or_reject(assembly, candidate, index, &present->joiner);
		if (same_uuid(slot->holder, uuid))
			return fill_or_reject(assembly, candidate, index,
					      slot->failed ? NULL : &present->holder);
	}
	/* A member that is in no slot and is not a spare has been replaced, and is ignored. */
	if (candidate->member->spare && candidate->member->caps & MEMBER_MAPPED &&
	    found->spares.count < MAX_SPARES) {
		found->spares.at[found->spares.count++] = candidate->member;
		candidate->member = NULL;
	}
	return 0;
}

/* Whether each group would have enough members with the stale ones, or some were wiped. */
static bool rescue_may_help(const struct assembly *assembly)
{
	for_each_group (group, assembly->vol->geometry) {
		const struct slot_members *slots = &assembly->found->slots[group->first_slot];
		unsigned here = 0;

		for (unsigned i = 0; i < group->width; i++)
			here += slots[i].holder || slots[i].joiner || slots[i].stale;
		if (here < group->data_members)
			return assembly->met_wiped;
	}
	return true;
}

static int check_tolerance(const struct assembly *assembly)
{
	int rc = membership_check_tolerance(assembly->found, &assembly->found->state,
					    assembly->vol->geometry);

	if (rc && rescue_may_help(assembly))
		return refuse(rc, "%.900s, or see what pmraid recover --force can rescue",
			      pmraid_errormsg());
	return rc;
}

/* The first slot that should have a holder and has none; or slot_count. */
static unsigned first_absent(const struct assembly *assembly)
{
	struct membership *found = assembly->found;
	unsigned slot = 0;

	while (slot < found->state.slot_count &&
	       (found->state.slots[slot].failed || found->slots[slot].holder ||
		found->slots[slot].loser))
		slot++;
	return slot;
}

static int check_presence(struct assembly *assembly)
{
	struct scan *scan = assembly->scan;
	struct membership *found = assembly->found;
	unsigned slot = first_absent(assembly);
	const char *why = scan->absence;

	if (slot == found->state.slot_count)
		return 0;
	if (scan->denied)
		return refuse(scan->denied, "%s", scan->denial);
	if (check_lagging(assembly))
		return -ENOTRECOVERABLE;
	if (assembly->vol->access == MEMBER_INSPECT ||
	    assembly->vol->flags & (PMRAID_OPEN_DEGRADED | PMRAID_OPEN_SALVAGE))
		return 0;
	if (check_tolerance(assembly))
		return refuse(-ENXIO, "%s%s%s%s", pmraid_errormsg(), *why ? " (" : "", why,
			      *why ? ")" : "");
	if (found->slots[slot].stale)
		return refuse(
			-ENXIO,
			"%s is an old copy of the member in slot %u; name the current one, or go "
			"on without it with PMRAID_OPEN_DEGRADED",
			found->slots[slot].last_path, slot);
	return refuse(-ENXIO,
		      "the member in slot %u is missing%s%s%s; name it, or go on without it with "
		      "PMRAID_OPEN_DEGRADED",
		      slot, *why ? " (" : "", why, *why ? ")" : "");
}

/*
 * Notes the epochs of a split brain's loser. The next epoch takes them as ancestors, so that from
 * then on the loser is merely stale.
 */
static void note_loser(struct assembly *assembly, const struct state *lost)
{
	struct membership *found = assembly->found;

	for (unsigned i = 0; i < lost->history_count; i++) {
		struct epoch epoch = lost->history[i];

		if ((epoch.id == lost->epoch_id || epoch.id == lost->branch_id) &&
		    found->loser_count < COUNT_OF(found->losers))
			found->losers[found->loser_count++] =
				(struct epoch){ epoch.number, epoch.id, true };
	}
}

/* A member that was detached knows the volume's state, and has no slot in it. */
static int check_not_detached(const struct assembly *assembly, const struct candidate *head)
{
	const struct membership *found = assembly->found;

	if (assembly->vol->access == MEMBER_INSPECT || !head->member ||
	    slot_held_by(&found->state, head->member->uuid) != PMRAID_NO_SLOT)
		return 0;
	for (unsigned slot = 0; slot < found->state.slot_count; slot++)
		if (found->slots[slot].holder || found->slots[slot].stale)
			return 0;
	return refuse(-EIO,
		      "%s is no longer part of its volume: it was detached or replaced, or never "
		      "came to hold a slot; name the volume's members",
		      head->member->path);
}

static int place_all(struct assembly *assembly, const char *winner)
{
	struct scan *scan = assembly->scan;
	struct membership *found = assembly->found;
	const struct candidate *head = NULL;
	int rc = choose_freshest(scan, winner, &head);

	if (rc)
		return rc;
	found->state = *state_of(head);
	rc = volume_set_geometry(assembly->vol, state_of(head));
	if (rc)
		return rc;
	for (size_t i = 0; assembly->vol->access == MEMBER_INSPECT && i < scan->count; i++)
		if (scan->at[i].superblock)
			found->held_elsewhere |=
				member_is_held(scan->at[i].member, found->state.in_use);
	if (found->state.in_use && !found->held_elsewhere)
		find_highest_heartbeat(assembly);
	for (struct candidate *c = scan->at; !rc && c < scan->at + scan->count; c++) {
		if (!c->superblock)
			continue;
		c->loser = describes_volume(c) && have_diverged(head, c);
		if (c->loser)
			note_loser(assembly, state_of(c));
		rc = place_candidate(assembly, c);
	}
	lower_heartbeat(assembly);
	if (!rc)
		rc = check_not_detached(assembly, head);
	return rc ? rc : check_presence(assembly);
}

/*
 * Resumes each rebuild at its checkpoint, except on a plain group after a crash. There a write
 * takes no lock, and may have been in flight as the rebuild passed it.
 */
static void resume_joiners(struct assembly *assembly)
{
	struct membership *found = assembly->found;

	for (unsigned slot = 0; slot < assembly->vol->geometry->slot_count; slot++)
		if (!found->state.in_use || group_of_slot(assembly->vol, slot)->tolerance)
			atomic_store(&found->slots[slot].filled,
				     found->state.slots[slot].checkpoint);
}

static int check_usable(struct assembly *assembly)
{
	struct membership *found = assembly->found;
	int rc = check_tolerance(assembly);

	if (rc && assembly->vol->flags & PMRAID_OPEN_SALVAGE) {
		found->unrecovered = found->state.in_use;
		return 0;
	}
	if (!rc && assembly->vol->access == MEMBER_READ && found->state.in_use)
		return refuse(-EUCLEAN,
			      "the volume's last writer crashed; open it for writing once, "
			      "or run pmraid recover");
	return rc;
}

/* Without a lock, an inspection may have read the members several epochs apart. */
static bool may_have_raced(const struct assembly *assembly)
{
	const struct membership *found = assembly->found;

	for (unsigned slot = 0; slot < found->state.slot_count; slot++)
		if (found->slots[slot].stale && !found->state.slots[slot].failed)
			return assembly->vol->access == MEMBER_INSPECT;
	return false;
}

static int find_membership(struct assembly *assembly, const char *const names[], size_t count,
			   const char *winner)
{
	const struct pmraid *vol = assembly->vol;
	int rc = scan_members(names, count, vol->access, vol->timeout_ms, vol->kernel,
			      &assembly->scan);

	if (rc)
		return rc;
	for (size_t i = 0; i < count; i++)
		assembly->found->may_reconnect |=
			(member_caps_of(names[i]) & MEMBER_RECONNECTS) != 0;
	assembly->met_wiped = assembly->scan->met_wiped;
	rc = place_all(assembly, winner);
	scan_free(assembly->scan);
	if (rc)
		return rc;
	resume_joiners(assembly);
	assembly->may_have_raced = may_have_raced(assembly);
	return vol->access == MEMBER_INSPECT ? 0 : check_usable(assembly);
}

static int assemble_once(struct assembly *assembly, const char *const names[], size_t count,
			 const struct pmraid_open_opts *opts)
{
	uint64_t flags = opts->flags;
	enum member_access access = flags & PMRAID_OPEN_INSPECT	   ? MEMBER_INSPECT
				    : flags & PMRAID_OPEN_READONLY ? MEMBER_READ
								   : MEMBER_WRITE;
	int rc = volume_new(access, flags, opts->timeout_ms, &assembly->vol);

	if (rc)
		return rc;
	assembly->vol->veto = opts->veto;
	assembly->vol->veto_arg = opts->veto_arg;
	assembly->found = calloc(1, sizeof(*assembly->found));
	rc = assembly->found ? meta_new(assembly->vol) : no_memory();
	if (!rc)
		rc = find_membership(assembly, names, count, opts->winner);
	if (rc) {
		membership_free(assembly->found);
	} else {
		assembly->vol->opened_epoch = assembly->found->state.epoch_number;
		rc = meta_open(assembly->vol, assembly->found);
	}
	if (rc)
		volume_discard(assembly->vol);
	return rc;
}

int volume_assemble(const char *const names[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **made)
{
	for (unsigned tries = 1;; tries++) {
		struct assembly assembly = { 0 };
		int rc = assemble_once(&assembly, names, count, opts);

		/* The second attempt takes the lagging copies that the first found it needs. */
		if (rc == -ENOTRECOVERABLE && opts->flags & PMRAID_OPEN_ACCEPT_LOSS)
			rc = assemble_once(&assembly, names, count, opts);
		if (rc)
			return rc;
		if (tries == INSPECT_TRIES || !assembly.may_have_raced) {
			*made = assembly.vol;
			return 0;
		}
		volume_discard(assembly.vol);
	}
}
