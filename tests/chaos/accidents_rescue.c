/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * More members are lost than the level tolerates, mostly after a kill, and the volume is rescued.
 * The rescue may be killed too. Only the ranges that its plan showed are then written again, from
 * the model, so the check of the whole volume that follows finds any other loss.
 */
#include <errno.h>
#include <inttypes.h>

#include "kill.h"
#include "oracle.h"
#include "outages.h"
#include "report.h"
#include "tamper.h"
#include "writer.h"
#include "writes.h"

static unsigned next_in_group(unsigned slot)
{
	if (has_traits(MIRRORED | SPREAD))
		return slot ^ 1;
	return slot - slot % shape_width() + (slot + 1) % shape_width();
}

/* The workers write on without those members, until the victim is one too many. */
void fail_the_redundancy(const struct outage *outage)
{
	for (unsigned slot = next_in_group(outage->slot);
	     can_spare(slots_out() | SLOT(outage->slot)); slot = next_in_group(slot))
		cause_on(accident_named("failed"), slot);
}

static void call_for_a_rescue(const struct outage *outage)
{
	if (!try_open(PMRAID_OPEN_DEGRADED))
		report(FOUND_WRONG_RESULT, "the volume opens with too few members");
	shared->rescue.accident = outage->accident;
	shared->rescue.phase = RESCUE_DUE;
}

void lose_one_too_many(const struct outage *outage)
{
	delete_file(outage);
	call_for_a_rescue(outage);
}

void wipe_too_many(const struct outage *outage)
{
	struct member_paths members = list_closed_members();
	uint64_t wiped = SLOT(outage->slot) | (pick(2) ? pick(SLOT(slot_count())) : 0);

	for (unsigned slot = outage->slot; can_spare(wiped); slot = next_in_group(slot))
		wiped |= SLOT(slot);
	note("zeroing the first MiB of slots %#" PRIx64, wiped);
	for_each_bit (slot, wiped)
		write_zeros(members.paths[slot].text, MIB, 0);
	call_for_a_rescue(outage);
}

static void note_ranges(const struct pmraid_rescue *plan, const struct pmraid_rescue_info *info)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct rescue *rescue = &shared->rescue;

	note("the plan loses %" PRIu64 " bytes in %u ranges", info->lost_bytes, info->range_count);
	assert_in_range(info->range_count, 0, MOST_LOST_RANGES);
	for (rescue->count = 0; rescue->count < info->range_count; rescue->count++) {
		must(pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost));
		rescue->lost[rescue->count] = (struct range){ lost.offset, lost.len };
	}
	must_give(pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost), -ENOENT);
}

/* Only the slots that the plan leaves empty, or to a rebuild, may be out after it. */
static void note_slots(const struct pmraid_rescue *plan, uint64_t out)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };

	for (unsigned i = 0; !pmraid_rescue_get_member(plan, i, &member); i++) {
		note("the plan: %s: %s", member.path, member.message);
		out |= member.use == PMRAID_RESCUE_REBUILT ? SLOT(member.slot) : 0;
	}
	for (unsigned slot = 0; slot < slot_count(); slot++) {
		shared->outages[slot].accident = shared->rescue.accident;
		shared->outages[slot].slot = slot;
		shared->outages[slot].phase = out & SLOT(slot) ? OUTAGE_REPAIRING : OUTAGE_NONE;
	}
}

static void note_plan(const struct pmraid_rescue *plan, const struct pmraid_rescue_info *info)
{
	if (!info->needed)
		report(FOUND_WRONG_STATE, "a volume that does not open is said to need no rescue");
	/* No member has missed a write, and no write was cut short. */
	if (shared->rescue.phase == RESCUE_DUE && !slots_out() && !info->crashed &&
	    info->lost_bytes)
		report(FOUND_WRONG_STATE, "a wipe of a closed volume costs %" PRIu64 " bytes",
		       info->lost_bytes);
	note_ranges(plan, info);
	note_slots(plan, info->empty_slots);
	shared->rescue.phase = RESCUE_PLANNED;
}

void rescue_if_due(void)
{
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_rescue *plan;

	if (shared->rescue.phase == RESCUE_NONE || shared->rescue.phase == RESCUE_APPLIED)
		return;
	/* A plan changes nothing, so the kill is kept for what follows. */
	kill_hold();
	must(pmraid_rescue_plan(&plan, (const char *[]){ shared->home.text }, 1, NULL));
	must(pmraid_rescue_get_info(plan, &info));
	if (info.needed || shared->rescue.phase == RESCUE_DUE)
		note_plan(plan, &info);
	kill_release();
	must(pmraid_rescue_apply(plan));
	shared->rescue.phase = RESCUE_APPLIED;
	pmraid_rescue_free(plan);
}

static bool is_in_flight(uint64_t offset)
{
	for (const struct flight *flight = shared->flights; flight < shared->flights + FLIGHTS;
	     flight++)
		for (unsigned i = 0; flight->state != FLIGHT_IDLE && i < flight->count; i++)
			if (overlap(flight->extents[i], (struct range){ offset, 1 }))
				return true;
	return false;
}

/* The recovery may have finished an atomic write there, which makes the byte good again. */
static void check_is_lost(uint64_t offset)
{
	uint8_t byte;

	if (!is_in_flight(offset))
		must_give(pmraid_read(writer.vol, &byte, 1, offset), -EIO);
}

static void settle_flight(struct flight *flight)
{
	flight->may_tear = true;
	for (unsigned i = 0; flight->state == FLIGHT_ACKNOWLEDGED && i < flight->count; i++)
		payload_make(shared->model + flight->extents[i].offset, flight->extents[i],
			     flight->kind->zeros ? 0 : flight->serial);
}

/* A range may end within a word that a write in flight has left new. That word is not torn here. */
static void write_again(struct range lost)
{
	uint64_t start = lost.offset, end = end_of(lost);

	if (is_in_flight(start))
		start -= start % 8;
	if (is_in_flight(end - 1))
		end += -end % 8;
	must(pmraid_write(writer.vol, shared->model + start, end - start, start, 0));
}

void restore_after_a_rescue(void)
{
	struct rescue *rescue = &shared->rescue;

	if (rescue->phase == RESCUE_NONE)
		return;
	for (unsigned i = 0; i < WRITE_WORKERS; i++)
		settle_flight(&shared->flights[i]);
	for (const struct range *lost = rescue->lost; lost < rescue->lost + rescue->count; lost++) {
		check_is_lost(lost->offset);
		check_is_lost(lost->offset + pick(lost->len));
		check_is_lost(end_of(*lost) - 1);
	}
	for (const struct range *lost = rescue->lost; lost < rescue->lost + rescue->count; lost++)
		write_again(*lost);
	if (volume_info(writer.vol).lost_bytes)
		report(FOUND_WRONG_STATE,
		       "a rescue has lost %" PRIu64 " bytes that it did not show",
		       volume_info(writer.vol).lost_bytes);
	rescue->phase = RESCUE_NONE;
}
