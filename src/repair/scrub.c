/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/scrub.h"

#include <inttypes.h>

#include "group/block.h"
#include "repair/service.h"
#include "volume/settle.h"

/* So that a member that is wrong throughout does not push the other events out. */
#define MOST_EVENTS 32
#define STEP_BYTES (64 * KIB)

int scrub_start(struct repair *repair, bool repairs)
{
	struct pmraid_progress *report = &repair->report;
	int rc = volume_check_access(repair->vol, repairs ? ALLOW_WRITES : ALLOW_READS);

	if (rc)
		return rc;
	if (repair->scrub.running)
		return refuse(-EBUSY, "a scrub is running; wait for it, or cancel it");
	memset(&repair->scrub, 0, sizeof(repair->scrub));
	repair->scrub.running = true;
	repair->scrub.repairs = repairs;
	report->mismatched_bytes = report->repaired_bytes = 0;
	report->wrong_slots = report->suspect_slots = report->trusted_slots = 0;
	repair_keep_error(repair, 0);
	if (!repair->rebuild.joiner)
		repair_begin(repair, 0);
	event_raise(&repair->vol->events, PMRAID_EVENT_SCRUB_STARTED,
		    (struct subject){ .slot = PMRAID_NO_SLOT }, "a scrub has started");
	return 0;
}

static void end(struct repair *repair, int rc)
{
	const struct pmraid_progress *report = &repair->report;

	repair->scrub.running = false;
	if (rc)
		repair_keep_error(repair, rc);
	event_raise(&repair->vol->events, PMRAID_EVENT_SCRUB_FINISHED,
		    (struct subject){ .slot = PMRAID_NO_SLOT, .len = report->mismatched_bytes },
		    "the scrub found %" PRIu64 " mismatched bytes and repaired %" PRIu64 "%s%s",
		    report->mismatched_bytes, report->repaired_bytes, rc ? ", then stopped: " : "",
		    rc ? pmraid_errormsg() : "");
}

void scrub_cancel(struct repair *repair)
{
	if (repair->scrub.running)
		end(repair, refuse(-ECANCELED, "the scrub was cancelled"));
}

static void report_mismatch(struct repair *repair, const struct group *group,
			    const struct roster *roster, uint64_t offset, uint64_t blamed,
			    bool proved)
{
	struct pmraid_progress *report = &repair->report;
	const struct member *member = roster->holder[lowest_bit(blamed)];

	report->mismatched_bytes += BLOCK_BYTES;
	*(proved ? &report->wrong_slots : &report->suspect_slots) |= blamed << group->first_slot;
	if (!proved)
		report->trusted_slots |= (roster->live & ~blamed) << group->first_slot;
	if (repair->scrub.events++ < MOST_EVENTS)
		event_raise(&repair->vol->events, PMRAID_EVENT_MISMATCH,
			    (struct subject){ member->slot, member, offset, BLOCK_BYTES },
			    "slot %u disagrees with the others at member offset %" PRIu64 ": %s",
			    member->slot, offset,
			    proved	      ? "it is wrong"
			    : group->parities ? "the data is trusted over the parity"
					      : "the first copy is trusted");
}

static int check_span(struct repair *repair, struct group *group, struct span span)
{
	bool agrees =
		group_roster(group)->remote && column_agrees(group, group_roster(group), span);
	int rc = 0;

	for (uint64_t at = span.offset; !agrees && !rc && at < span.offset + span.len;
	     at += BLOCK_BYTES) {
		const struct roster *roster = group_roster(group);
		bool proved;
		uint64_t blamed = block_check(group, roster, at, &proved);

		if (blamed)
			report_mismatch(repair, group, roster, at, blamed, proved);
		if (blamed && repair->scrub.repairs) {
			rc = settle_block(repair->vol, group, at, blamed);
			repair->report.repaired_bytes += rc ? 0 : BLOCK_BYTES;
		}
	}
	if (!rc && is_troubled(trouble_sample(&group->trouble)))
		rc = settle_span(repair->vol, group, span);
	if (!rc && !is_enough(group, group_roster(group)->live))
		rc = refuse(-EIO,
			    "more members are lost than the level tolerates; see pmraid detail");
	return rc;
}

/* The majority's, where there is one. */
static int commonest_node(const struct roster *roster)
{
	unsigned lead = 0;
	int node = -1;

	for (unsigned i = 0; i < roster->count; i++) {
		if (!lead)
			node = roster->all[i]->node;
		lead = roster->all[i]->node == node ? lead + 1 : lead - 1;
	}
	return node;
}

uint64_t scrub_slice(struct repair *repair, uint64_t budget)
{
	struct pmraid *vol = repair->vol;
	uint64_t checked = 0;

	while (repair->scrub.running && checked < budget) {
		struct group *group = &vol->groups[repair->scrub.group];
		uint64_t at = repair->scrub.offset;
		struct span span = { at, clip_to_unit(at, budget - checked,
						      min64(bit(group->row_shift), STEP_BYTES)) };
		struct lock *lock = row_lock(group, at >> group->row_shift);
		int rc;

		service_go_near(repair, commonest_node(group_roster(group)));
		lock_take(lock);
		rc = check_span(repair, group, span);
		lock_drop(lock);
		checked += span.len;
		repair->scrub.done_bytes += span.len;
		repair->scrub.offset = (at + span.len) % group->data_bytes;
		repair->scrub.group += !repair->scrub.offset;
		if (rc || repair->scrub.group == vol->group_count)
			end(repair, rc);
	}
	return checked;
}
