/* SPDX-License-Identifier: BSD-3-Clause */
/* Scheduling repair: what to do next and at what pace, and reporting its progress. */
#include "repair/repair.h"

#include <sched.h>
#include <stdlib.h>

#include "base/probe.h"
#include "map/address_table.h"
#include "map/poison.h"
#include "meta/departed.h"
#include "meta/health.h"
#include "meta/maps.h"
#include "meta/query.h"
#include "meta/slots.h"
#include "repair/endpoint.h"
#include "repair/findings.h"
#include "repair/grow.h"
#include "repair/private.h"
#include "repair/rebuild.h"
#include "repair/reconnect.h"
#include "repair/replace.h"
#include "repair/resync.h"
#include "repair/scrub.h"
#include "repair/spare.h"
#include "repair/watch.h"

#define SLICE_BYTES MIB

/* Takes the repair lock ahead of the service thread, which gives way to callers that wait here. */
static void lock_as_caller(struct repair *repair)
{
	atomic_fetch_add(&repair->callers, 1);
	pthread_mutex_lock(&repair->mutex);
	atomic_fetch_sub(&repair->callers, 1);
}

static bool still_needs(const struct member *member, const void *arg)
{
	const struct repair *repair = arg;

	return member == repair->rebuild.joiner || endpoints_still_need(repair, member);
}

static void reclaim(struct repair *repair)
{
	meta_reclaim(repair->vol, still_needs, repair);
}

void repair_enter(struct repair *repair)
{
	lock_as_caller(repair);
	reclaim(repair);
}

void repair_leave(struct repair *repair)
{
	reclaim(repair);
	address_table_refresh(repair->vol);
	pthread_mutex_unlock(&repair->mutex);
	job_wake(repair);
}

void repair_limit_rate(struct repair *repair, uint64_t bytes_per_second)
{
	repair->report.rate_limit = bytes_per_second;
	repair->resume_ns = 0;
}

static bool rebuild_is_due(struct repair *repair)
{
	return may_change_unasked(repair->vol) && !repair->rebuild.halted &&
	       (repair->rebuild.joiner || rebuild_next_slot(repair->vol) != PMRAID_NO_SLOT ||
		spare_is_due(repair));
}

/* A scrub waits for one pass. They then take turns, as maps may keep making work for the resync. */
static bool resync_goes_first(struct repair *repair, bool in_turn)
{
	return resync_is_due(repair) &&
	       (!repair->scrub.running || repair->scrub.awaits_resync || in_turn);
}

static enum pmraid_activity choose_slice(struct repair *repair)
{
	if (rebuild_is_due(repair))
		return PMRAID_ACTIVITY_REBUILD;
	if (repair->growth)
		return PMRAID_ACTIVITY_GROW;
	repair->resync.had_turn = resync_goes_first(repair, !repair->resync.had_turn);
	return repair->resync.had_turn ? PMRAID_ACTIVITY_RESYNC : PMRAID_ACTIVITY_SCRUB;
}

static uint64_t do_slice(struct repair *repair, uint64_t budget)
{
	static uint64_t (*const slices[])(struct repair *repair, uint64_t budget) = {
		[PMRAID_ACTIVITY_REBUILD] = rebuild_slice,
		[PMRAID_ACTIVITY_SCRUB] = scrub_slice,
		[PMRAID_ACTIVITY_RESYNC] = resync_slice,
		[PMRAID_ACTIVITY_GROW] = grow_slice,
	};
	enum pmraid_activity activity = choose_slice(repair);
	uint64_t bytes;

	PROBE(repair_start, repair->vol, (int)activity);
	bytes = slices[activity](repair, budget);
	PROBE(repair_done, bytes);
	return bytes;
}

static int work(struct repair *repair)
{
	uint64_t rate = repair->report.rate_limit;
	uint64_t budget =
		rate ? min64(max64(round_down(rate / 16, BLOCK_BYTES), BLOCK_BYTES), SLICE_BYTES)
		     : SLICE_BYTES;
	uint64_t now = monotonic_ns();
	int idle_ms = watch_tick(repair);
	uint64_t bytes;

	reclaim(repair);
	if (repair->endpoints && may_change_unasked(repair->vol))
		idle_ms = (int)min64((uint64_t)idle_ms, (uint64_t)reconnect_work(repair));
	if (!rebuild_is_due(repair) && !repair->growth && !repair->scrub.running &&
	    !resync_is_due(repair))
		return idle_ms;
	if (rebuild_is_due(repair))
		spares_activate(repair);
	scrub_review_trust(repair);
	if (rate && now < repair->resume_ns)
		return (int)min64((repair->resume_ns - now) / MS_NS + 1, (uint64_t)idle_ms);
	bytes = do_slice(repair, budget);
	/* The rate limit makes up for a slice that started late, but not for a long pause. */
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
	pthread_mutex_lock(&repair->mutex);
	poison_probe_warnings(repair->vol);
	wait_ms = work(repair);
	address_table_refresh(repair->vol);
	pthread_mutex_unlock(&repair->mutex);
	return wait_ms;
}

static void estimate(struct pmraid_progress *progress, uint64_t began_ns, uint64_t began_bytes)
{
	uint64_t elapsed_us = (monotonic_ns() - began_ns) / 1000;
	double speed;

	if (!elapsed_us || progress->done_bytes <= began_bytes)
		return;
	speed = (double)(progress->done_bytes - began_bytes) * 1e6 / (double)elapsed_us;
	progress->bytes_per_second = (uint64_t)speed;
	progress->seconds_left =
		(uint64_t)((double)(progress->total_bytes - progress->done_bytes) / speed) + 1;
}

static void report(struct repair *repair, struct pmraid_progress *progress)
{
	struct pmraid *vol = repair->vol;
	uint64_t stale_bytes = meta_resync_need(vol).stale_bytes;
	unsigned slot = rebuild_next_slot(vol);

	memcpy(progress, &repair->report, sizeof(*progress));
	if (rebuild_is_due(repair) || (vol->access == MEMBER_INSPECT && slot != PMRAID_NO_SLOT)) {
		progress->activity = PMRAID_ACTIVITY_REBUILD;
		progress->slot = repair->rebuild.joiner ? repair->rebuild.joiner->slot : slot;
		if (progress->slot != PMRAID_NO_SLOT) {
			progress->done_bytes = meta_filled(vol, progress->slot);
			progress->total_bytes = group_of_slot(vol, progress->slot)->data_bytes;
		}
		if (repair->rebuild.joiner)
			estimate(progress, repair->began_ns, repair->began_bytes);
	} else if (repair->growth) {
		grow_report(repair, progress);
		estimate(progress, repair->grow_began_ns, 0);
	} else if (resync_goes_first(repair, false) ||
		   (vol->access == MEMBER_INSPECT && stale_bytes)) {
		progress->activity = PMRAID_ACTIVITY_RESYNC;
		progress->done_bytes = repair->resync.done_bytes;
		progress->total_bytes = progress->done_bytes + stale_bytes;
		estimate(progress, repair->resync.began_ns, 0);
	} else if (repair->scrub.running) {
		progress->activity = PMRAID_ACTIVITY_SCRUB;
		progress->done_bytes = repair->scrub.done_bytes;
		for (unsigned i = 0; i < vol->geometry->group_count; i++)
			progress->total_bytes += vol->geometry->groups[i].data_bytes;
		estimate(progress, repair->began_ns, repair->began_bytes);
	}
}

void repair_get_progress(struct repair *repair, struct pmraid_progress *progress)
{
	lock_as_caller(repair);
	report(repair, progress);
	pthread_mutex_unlock(&repair->mutex);
}

int repair_get_mismatch(struct repair *repair, unsigned index, struct pmraid_mismatch *mismatch)
{
	int rc;

	lock_as_caller(repair);
	rc = findings_get(repair, index, mismatch);
	pthread_mutex_unlock(&repair->mutex);
	return rc;
}

/* Acts on what the open found: bad blocks, and members that it failed but that can be refilled. */
static void act_on_health(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	struct member_list members;

	volume_list_members(vol, &members);
	for (unsigned i = 0; i < members.count; i++)
		drop_bad_blocks_outside_data(vol, members.at[i]);
	if (!may_change_unasked(vol))
		return;
	watch_faults(repair);
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++) {
		const char *path = meta_slot(vol, slot).refill_path;

		if (path) /* if this fails, the slot just stays failed */
			(void)replace_slot(repair, slot, path, true);
	}
	reconnect_found(repair);
}

int repair_open(struct pmraid *vol, const char *const names[], size_t count)
{
	struct repair *repair = calloc(1, sizeof(*repair));

	if (!repair)
		return no_memory();
	repair->vol = vol;
	repair->wake_fd = repair->near_node = -1;
	repair->report.sz = sizeof(repair->report);
	repair->report.slot = PMRAID_NO_SLOT;
	repair->watched_ns = repair->errors_recorded_ns = monotonic_ns();
	pthread_mutex_init(&repair->mutex, NULL);
	vol->repair = repair;
	for (size_t i = 0; vol->access == MEMBER_WRITE && i < count; i++)
		if (endpoint_remember(repair, names[i]))
			return -ENOMEM;
	if (vol->access != MEMBER_INSPECT)
		act_on_health(repair);
	return 0;
}

void repair_use_thread(struct repair *repair, int wake_fd)
{
	repair->wake_fd = wake_fd;
}

void repair_close(struct pmraid *vol)
{
	if (!vol->repair)
		return;
	grow_abandon(vol->repair);
	reconnect_stop(vol->repair);
	free(vol->repair);
	vol->repair = NULL;
}
