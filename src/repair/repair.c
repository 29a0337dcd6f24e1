/* SPDX-License-Identifier: BSD-3-Clause */
/* Deciding what to do next, at what pace, and saying how it goes. */
#include "repair/repair.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "control/service.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "map/poison.h"
#include "member/sigbus.h"
#include "meta/beat.h"
#include "meta/health.h"
#include "meta/reclaim.h"
#include "repair/join.h"
#include "repair/rebuild.h"
#include "repair/reconnect.h"
#include "repair/scrub.h"
#include "repair/spare.h"

#define SLICE_BYTES MIB
#define WATCH_NS SECOND_NS
/* Copies of all members that are taken within this time agree on the heartbeat. */
#define SECOND_BEAT_NS (WATCH_NS / 10 * 7)

void repair_lock(struct repair *repair)
{
	atomic_fetch_add(&repair->callers, 1);
	pthread_mutex_lock(&repair->admin);
	atomic_fetch_sub(&repair->callers, 1);
}

void repair_unlock(struct repair *repair)
{
	poison_follow_members(repair->vol);
	pthread_mutex_unlock(&repair->admin);
	service_wake(repair->service);
}

void repair_begin(struct repair *repair, uint64_t done_bytes)
{
	repair->began_ns = monotonic_ns();
	repair->began_bytes = done_bytes;
}

void repair_keep_error(struct repair *repair, int rc)
{
	repair->report.error = rc;
	(void)snprintf(repair->report.message, sizeof(repair->report.message), "%s",
		       rc ? pmraid_errormsg() : "");
}

/* A handle opened without some member must not be the cause of its being recorded as failed. */
static bool may_change_unasked(const struct pmraid *vol)
{
	if (vol->access != MEMBER_WRITE || atomic_load(&vol->interrupted))
		return false;
	for (unsigned i = 0; !(atomic_load(&vol->allows) & ALLOW_WRITES) && i < vol->group_count;
	     i++)
		if (group_members(&vol->groups[i])->blocked)
			return false;
	return true;
}

/* Looking at a remote one also shows that an idle server has died or frozen. */
static void verify_members(const struct group *group)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++)
		fingerprints_verify(set->all[i]);
}

/* Deals with the faults that nobody settled and, when `due`, with members that went away. */
static void watch(struct repair *repair, bool due)
{
	struct pmraid *vol = repair->vol;

	for (unsigned i = 0; i < vol->group_count; i++) {
		struct group *group = &vol->groups[i];
		uint64_t fault_seq;

		if (due) {
			health_find_vanished(vol, group);
			verify_members(group);
			(void)check_space_for_retry(vol, group); /* for its event */
		}
		fault_seq = fault_seq_read(&group->fault_seq);
		if (has_faults(fault_seq) && (fault_seq != repair->fault_seqs[i] || due))
			(void)heal_group(vol, group); /* whoever next needs the group is told */
		repair->fault_seqs[i] = fault_seq;
	}
}

void repair_check_handler(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	bool displaced = !(vol->flags & PMRAID_OPEN_NO_SIGBUS_HANDLER) && !sigbus_is_installed();

	if (!atomic_exchange(&repair->displaced, displaced) && displaced)
		event_raise(
			&vol->events, PMRAID_EVENT_HANDLER_DISPLACED,
			(struct subject){ .slot = PMRAID_NO_SLOT },
			"the program has replaced the library's SIGBUS handler, so a lost member "
			"may kill it; set that handler before opening the volume, or have it "
			"call pmraid_handle_sigbus() first");
}

void repair_look(struct repair *repair)
{
	repair_check_handler(repair);
	spares_verify(repair->vol);
	if (!may_change_unasked(repair->vol))
		return;
	watch(repair, true);
	rebuild_notice_space(repair);
}

/* What is done once a second. Return: the milliseconds until it is due again. */
static int tick(struct repair *repair)
{
	uint64_t now = monotonic_ns();
	uint64_t due;

	if (!repair->service && !repair->endpoints)
		repair->watched_ns = now;
	if (now - repair->watched_ns >= WATCH_NS) {
		repair->watched_ns = now;
		repair_look(repair);
		repair->beats_again = heartbeat_beat(repair->vol);
	} else if (repair->beats_again && now - repair->watched_ns >= SECOND_BEAT_NS) {
		repair->beats_again = false;
		(void)heartbeat_beat(repair->vol);
	} else if (may_change_unasked(repair->vol)) {
		watch(repair, false);
	}
	due = repair->watched_ns + (repair->beats_again ? SECOND_BEAT_NS : WATCH_NS);
	return (int)((due - now - 1) / 1000000 + 1);
}

static bool rebuild_is_due(struct repair *repair)
{
	return may_change_unasked(repair->vol) && !repair->rebuild.halted &&
	       (repair->rebuild.joiner || rebuild_next_slot(repair->vol) != PMRAID_NO_SLOT ||
		spare_is_due(repair));
}

static int work(struct repair *repair)
{
	uint64_t rate = repair->report.rate_limit;
	uint64_t budget =
		rate ? min64(max64(round_down(rate / 16, BLOCK_BYTES), BLOCK_BYTES), SLICE_BYTES)
		     : SLICE_BYTES;
	uint64_t now = monotonic_ns();
	int idle_ms = tick(repair);
	uint64_t bytes;

	reclaim(repair);
	if (repair->endpoints && may_change_unasked(repair->vol))
		idle_ms = (int)min64((uint64_t)idle_ms, (uint64_t)reconnect_work(repair));
	if (!rebuild_is_due(repair) && !repair->scrub.running)
		return idle_ms;
	if (rebuild_is_due(repair))
		spares_activate(repair);
	if (rate && now < repair->resume_ns)
		return (int)min64((repair->resume_ns - now) / 1000000 + 1, (uint64_t)idle_ms);
	bytes = rebuild_is_due(repair) ? rebuild_slice(repair, budget)
				       : scrub_slice(repair, budget);
	/* A late start is made up for, but not a long pause. */
	if (rate)
		repair->resume_ns =
			max64(repair->resume_ns, now - SECOND_NS / 100) + bytes * SECOND_NS / rate;
	return 0;
}

int repair_work(struct repair *repair)
{
	int wait_ms;

	for (unsigned tries = 0; tries < 1000 && atomic_load(&repair->callers); tries++)
		sched_yield();
	pthread_mutex_lock(&repair->admin);
	poison_heed_warnings(repair->vol);
	wait_ms = work(repair);
	poison_follow_members(repair->vol);
	pthread_mutex_unlock(&repair->admin);
	return wait_ms;
}

void repair_report(struct repair *repair, struct pmraid_progress *progress)
{
	struct pmraid *vol = repair->vol;
	uint64_t elapsed_us = (monotonic_ns() - repair->began_ns) / 1000;
	unsigned slot = rebuild_next_slot(vol);
	bool timed = repair->scrub.running;

	memcpy(progress, &repair->report, sizeof(*progress));
	if (rebuild_is_due(repair) || (vol->access == MEMBER_INSPECT && slot != PMRAID_NO_SLOT)) {
		timed = repair->rebuild.joiner;
		progress->activity = PMRAID_ACTIVITY_REBUILD;
		progress->slot = timed ? repair->rebuild.joiner->slot : slot;
		if (progress->slot != PMRAID_NO_SLOT) {
			progress->done_bytes = atomic_load(&vol->seats[progress->slot].filled);
			progress->total_bytes = group_of_slot(vol, progress->slot)->data_bytes;
		}
	} else if (repair->scrub.running) {
		progress->activity = PMRAID_ACTIVITY_SCRUB;
		progress->done_bytes = repair->scrub.done_bytes;
		for (unsigned i = 0; i < vol->group_count; i++)
			progress->total_bytes += vol->groups[i].data_bytes;
	}
	if (timed && elapsed_us && progress->done_bytes > repair->began_bytes) {
		double speed = (double)(progress->done_bytes - repair->began_bytes) * 1e6 /
			       (double)elapsed_us;

		progress->bytes_per_second = (uint64_t)speed;
		progress->seconds_left =
			(uint64_t)((double)(progress->total_bytes - progress->done_bytes) / speed) +
			1;
	}
}

/* What the open found: bad blocks, and members that it failed but that can be filled again. */
static void act_on_health(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct member_set *set = group_members(&vol->groups[i]);

		for (unsigned m = 0; m < set->count; m++)
			health_tidy(vol, set->all[m]);
	}
	if (!may_change_unasked(vol))
		return;
	watch(repair, false);
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		if (vol->seats[slot].rejoin_path) /* if this fails, the slot just stays failed */
			(void)join_replace(repair, slot, vol->seats[slot].rejoin_path, true);
	reconnect_found(repair);
}

int repair_open(struct pmraid *vol, const char *const names[], size_t count)
{
	struct repair *repair = calloc(1, sizeof(*repair));

	if (!repair)
		return no_memory();
	repair->vol = vol;
	repair->report.sz = sizeof(repair->report);
	repair->report.slot = PMRAID_NO_SLOT;
	repair->watched_ns = monotonic_ns();
	pthread_mutex_init(&repair->admin, NULL);
	vol->repair = repair;
	for (size_t i = 0; vol->access == MEMBER_WRITE && i < count; i++)
		if (reconnect_remember(repair, names[i]))
			return -ENOMEM;
	if (vol->access != MEMBER_INSPECT)
		act_on_health(repair);
	return vol->access == MEMBER_WRITE && !(vol->flags & PMRAID_OPEN_NO_THREAD)
		       ? service_start(repair)
		       : 0;
}

void repair_close(struct pmraid *vol)
{
	if (!vol->repair)
		return;
	service_halt(vol->repair);
	reconnect_stop(vol->repair);
	service_stop(vol->repair);
	free(vol->repair);
	vol->repair = NULL;
}
