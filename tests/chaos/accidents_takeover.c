/* SPDX-License-Identifier: BSD-3-Clause */
/* Takeovers of the RDMA copies under the workers. This process plays both primaries. */
#include <errno.h>

#include "kill.h"
#include "oracle.h"
#include "outages.h"
#include "report.h"
#include "targets.h"
#include "workers.h"
#include "writer.h"

static uint64_t local_slots(void)
{
	return (SLOT(slot_count()) - 1) & ~shared->plan.shape->remote;
}

static struct member_paths far_members(bool for_another)
{
	struct member_paths members = { 0 };

	for_each_bit (slot, shared->plan.shape->remote)
		members.paths[slot] =
			for_another ? target_uri_for_another(slot) : shared->uris[slot];
	return members;
}

static void take_all(const struct member_paths *members)
{
	const struct pmraid_takeover_opts opts = { .sz = sizeof(opts), .timeout_ms = HANG_MS };

	for_each_bit (slot, shared->plan.shape->remote) {
		note("taking over %s", members->paths[slot].text);
		must(pmraid_takeover(members->paths[slot].text, &opts));
	}
}

void take_back_if_due(void)
{
	struct member_paths own;

	if (!shared->taken_over)
		return;
	own = far_members(false);
	take_all(&own);
	shared->taken_over = false;
}

/* The handle must stop. What the workers were writing is left as by a kill. */
static void supersede(const struct member_paths *members)
{
	writer.allowed_events = EVENT(SUPERSEDED);
	writer.seen_events = 0;
	writer.takeover_due = true;
	workers_hurry(true);
	await_traffic();
	take_all(members);
	workers_await_takeover();
	workers_hurry(false);
	await(writer.seen_events & EVENT(SUPERSEDED));
	if (!volume_info(writer.vol).superseded)
		report(FOUND_WRONG_STATE, "a handle that has stopped does not say so");
	close_volume_with(-ESTALE);
	writer.allowed_events = 0;
}

/* Without the old primary's own copies, which would hide a write that the far ones lack. */
static void go_on_with(const struct member_paths *members)
{
	kill_point(MOMENT_AFTER_ACCIDENT);
	must(try_open_without(members, local_slots(), PMRAID_OPEN_DEGRADED));
	kill_hold();
	oracle_resolve_flights();
	oracle_check_all("after a takeover");
	kill_release();
	writer.takeover_due = false;
	workers_start();
}

/* The old primary has not diverged, so its copies are re-added without force. */
static void give_up_local_copies(void)
{
	for_each_bit (slot, local_slots())
		allow_outage(accident_named("failed"), slot);
}

void take_over_by_own_name(const struct outage *outage)
{
	struct member_paths own = far_members(false);

	(void)outage;
	give_up_local_copies();
	supersede(&own);
	go_on_with(&own);
	await_traffic();
}

void take_over_and_back(const struct outage *outage)
{
	struct member_paths own = far_members(false), others = far_members(true);

	(void)outage;
	give_up_local_copies();
	shared->taken_over = true;
	supersede(&others);
	must_give(try_open(PMRAID_OPEN_DEGRADED), -ESTALE);
	go_on_with(&others);

	kill_point(MOMENT_REPAIR);
	supersede(&own);
	shared->taken_over = false;
	go_on_with(&own);
	await_traffic();
}
