/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/resync.h"

#include "group/holes.h"
#include "io/round.h"
#include "meta/maps.h"
#include "repair/private.h"

/* A crash costs at most this share of a pass, and at most a GiB of it. */
#define CHECKPOINTS 16
#define LEAST_CHECKPOINT_BYTES (4 * MIB)

bool resync_is_due(struct repair *repair)
{
	return may_change_unasked(repair->vol) &&
	       (repair->resync.began_ns || meta_resync_need(repair->vol).due) &&
	       monotonic_ns() >= repair->resync.retry_ns;
}

/* The range stays stale, and the pass goes on beyond it a second later. */
static void note_error(struct repair *repair, int rc)
{
	if (!repair->resync.error_stands)
		event_raise(&repair->vol->events, PMRAID_EVENT_RESYNC_FAILED,
			    (struct subject){ .slot = PMRAID_NO_SLOT },
			    "the resync has stopped, and is tried again each second: %s",
			    pmraid_errormsg());
	job_keep_error(repair, rc);
	repair->resync.error_stands = repair->resync.pass_failed = true;
	repair->resync.retry_ns = monotonic_ns() + SECOND_NS;
}

static int end_pass(struct repair *repair)
{
	int rc = meta_trim_records(repair->vol);

	if (!rc && repair->resync.error_stands && !repair->resync.pass_failed)
		job_keep_error(repair, 0);
	repair->resync.pass_failed = false;
	repair->resync.offset = repair->resync.began_ns = 0;
	repair->resync.done_bytes = repair->resync.checkpoint = 0;
	if (repair->scrub.awaits_resync)
		job_begin(repair, repair->scrub.done_bytes);
	repair->scrub.awaits_resync = false;
	return rc;
}

static int resync_range(struct repair *repair, struct range range)
{
	struct pmraid *vol = repair->vol;
	struct pmraid_iov extent = { range.start, NULL, range.end - range.start };
	uint64_t total;
	int rc = write_extents(vol, &extent, 1, WRITE_RESYNC);

	repair->resync.offset = range.end;
	if (rc) {
		meta_return_stale(vol, range);
		return rc;
	}
	repair->resync.done_bytes += extent.len;
	total = repair->resync.done_bytes + meta_resync_need(vol).stale_bytes;
	if (repair->resync.done_bytes - repair->resync.checkpoint <
	    min64(max64(total / CHECKPOINTS, LEAST_CHECKPOINT_BYTES), GIB))
		return 0;
	repair->resync.checkpoint = repair->resync.done_bytes;
	return meta_trim_records(vol);
}

/* A primary that was cut short and made long again would have its zeros copied over good bytes. */
static void check_primaries(struct repair *repair)
{
	uint64_t now = monotonic_ns();

	if (repair->resync.began_ns && now - repair->resync.checked_ns < SECOND_NS)
		return;
	repair->resync.checked_ns = now;
	for_each_group (group, repair->vol->geometry) {
		kill_holders_with_holes(group, true);
		(void)meta_record_failures(repair->vol, group); /* the slice gets the error */
	}
}

uint64_t resync_slice(struct repair *repair, uint64_t budget)
{
	struct range range = { 0, 0 };
	int rc = meta_admit(repair->vol, ALLOW_WRITES);

	check_primaries(repair);
	if (!repair->resync.began_ns)
		repair->resync.began_ns = monotonic_ns();
	if (!rc) {
		range = meta_take_stale(repair->vol, repair->resync.offset, budget);
		rc = range_is_empty(range) ? end_pass(repair) : resync_range(repair, range);
	}
	if (rc)
		note_error(repair, rc);
	return range.end - range.start;
}
