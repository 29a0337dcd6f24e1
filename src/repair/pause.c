/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/pause.h"

#include <errno.h>
#include <time.h>

#include "group/locks.h"
#include "io/heal.h"
#include "map/address_table.h"
#include "meta/departed.h"
#include "meta/meta.h"
#include "meta/reshape.h"
#include "repair/endpoint.h"
#include "repair/private.h"
#include "repair/rebuild.h"
#include "volume/gate.h"

/* Other calls wait while a long one ends, so the gate is first tried with little patience. */
#define LEAST_PATIENCE_NS (SECOND_NS / 100)
#define MOST_PATIENCE_NS (3 * SECOND_NS)
#define BREATH_NS 2000000

static int close_gate(struct pmraid *vol)
{
	uint64_t patience = LEAST_PATIENCE_NS;
	int rc;

	while ((rc = gate_close(vol, patience)) == -EBUSY && (patience *= 2) <= MOST_PATIENCE_NS)
		nanosleep(&(struct timespec){ .tv_nsec = BREATH_NS }, NULL);
	return rc;
}

/* A repair's record names positions, and a bounce page lies in a member's present mapping. */
static int settle(struct pmraid *vol)
{
	int rc = meta_admit(vol, ALLOW_WRITES);

	for_each_group (group, vol->geometry) {
		if (!rc)
			rc = meta_record_failures(vol, group);
		if (!rc)
			rc = heal_unfinished(vol, group);
	}
	return rc;
}

int pause_begin(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	int rc = close_gate(vol);

	if (rc)
		return rc;
	rc = settle(vol);
	if (rc) {
		gate_open(vol);
		return rc;
	}
	/* These keep out the faults of maps, which do not pass the gate. */
	repair->paused_groups = vol->geometry->group_count;
	for_each_group (group, vol->geometry)
		group_lock_all(group);
	rebuild_notice_loss(repair);
	return 0;
}

void pause_end(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	address_table_refresh(vol);
	for (unsigned i = 0; i < repair->paused_groups; i++)
		group_unlock_all(&vol->geometry->groups[i]);
	gate_open(vol);
	/* A member may have died as the epoch was committed. Later I/O gets any error. */
	for_each_group (group, vol->geometry)
		(void)meta_record_failures(vol, group);
	meta_release_departed(vol);
}

static void renumber_findings(struct repair *repair, struct renumbering renumbering)
{
	struct pmraid_progress *report = &repair->report;
	uint64_t *const masks[] = { &report->wrong_slots, &report->suspect_slots,
				    &report->trusted_slots, &report->damaged_superblock_slots,
				    &report->repaired_superblock_slots };

	for (size_t i = 0; i < COUNT_OF(masks); i++)
		*masks[i] = renumber_slots(renumbering, *masks[i]);
	for (struct pmraid_mismatch *at = repair->mismatches;
	     at < repair->mismatches + report->listed_mismatches; at++) {
		at->slots = renumber_slots(renumbering, at->slots);
		at->other_slots = renumber_slots(renumbering, at->other_slots);
	}
}

int pause_reshape(struct repair *repair, const struct shape_change *change,
		  struct member *const members[])
{
	struct renumbering renumbering = change->renumbering;
	int rc = meta_reshape(repair->vol, change, members);

	if (rc)
		return rc;
	renumber_findings(repair, renumbering);
	repair->report.slot = renumber_slot(renumbering, repair->report.slot);
	repair->dismissed = renumber_slots(renumbering, repair->dismissed);
	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next) {
		unsigned slot = renumber_slot(renumbering, endpoint->last.slot);

		endpoint->forgotten |= slot == PMRAID_NO_SLOT && endpoint->last.slot != slot;
		endpoint->last.slot = slot;
	}
	for (unsigned i = 0; i < renumbering.added; i++) {
		/* Without memory for this, the member only does not reconnect by itself. */
		if (!endpoint_note_join(repair, members[i], members[i]->slot))
			(void)endpoint_remember(repair, members[i]->path);
	}
	return 0;
}
