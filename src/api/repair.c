/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that fail, replace, re-add and scrub members, manage spares, and wait for all that. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "api/submit.h"
#include "assemble/scan.h"
#include "base/sized.h"
#include "map/poison.h"
#include "meta/maps.h"
#include "meta/meta.h"
#include "repair/repair.h"

#define LONGEST_SLEEP_MS 20

int pmraid_get_progress(struct pmraid *vol, struct pmraid_progress *progress)
{
	return submit_question(vol, CALL_PROGRESS, 0, progress, sizeof(*progress),
			       "pmraid_progress");
}

int pmraid_fail(struct pmraid *vol, unsigned slot)
{
	return submit_change(vol, CALL_FAIL, slot, 0);
}

int pmraid_replace(struct pmraid *vol, unsigned slot, const char *member, unsigned flags)
{
	return submit_with_path(vol, CALL_REPLACE, slot, member, flags);
}

int pmraid_readd(struct pmraid *vol, const char *member, unsigned flags)
{
	return submit_with_path(vol, CALL_READD, 0, member, flags);
}

int pmraid_spare_add(struct pmraid *vol, const char *member, unsigned flags)
{
	return submit_with_path(vol, CALL_SPARE_ADD, 0, member, flags);
}

int pmraid_spare_remove(struct pmraid *vol, const char *member)
{
	return submit_with_path(vol, CALL_SPARE_REMOVE, 0, member, 0);
}

int pmraid_scrub(struct pmraid *vol, unsigned flags)
{
	return submit_change(vol, CALL_SCRUB, 0, flags);
}

int pmraid_scrub_start(struct pmraid *vol, const struct pmraid_scrub_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_scrub_opts ours;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_scrub_opts");

	if (rc)
		return rc;
	if (ours.flags > UINT32_MAX)
		return refuse(-EINVAL, "flags %#" PRIx64 " are unknown, or not for this call",
			      ours.flags & ~(uint64_t)PMRAID_SCRUB_REPAIR);
	if (!ours.trusted_slots)
		return submit_change(vol, CALL_SCRUB, 0, (unsigned)ours.flags);
	rc = submit_change(vol, CALL_SCRUB_TRUSTING, ours.trusted_slots, (unsigned)ours.flags);
	if (rc == -ENOTSUP && vol->client)
		return refuse(
			rc, "the application that holds the volume has a libpmraid that cannot "
			    "trust a slot, so no scrub was started; upgrade it, or stop it first");
	return rc;
}

int pmraid_scrub_get_mismatch(struct pmraid *vol, unsigned index, struct pmraid_mismatch *mismatch)
{
	return submit_question(vol, CALL_MISMATCH, index, mismatch, sizeof(*mismatch),
			       "pmraid_mismatch");
}

int pmraid_scrub_cancel(struct pmraid *vol)
{
	return submit_change(vol, CALL_SCRUB_CANCEL, 0, 0);
}

int pmraid_limit_rate(struct pmraid *vol, uint64_t bytes_per_second)
{
	return submit_change(vol, CALL_LIMIT_RATE, bytes_per_second, 0);
}

int pmraid_wait(struct pmraid *vol, int timeout_ms)
{
	ENTER_LIBRARY();
	uint64_t deadline =
		timeout_ms < 0 ? UINT64_MAX : monotonic_ns() + (uint64_t)timeout_ms * MS_NS;
	int rc = volume_check_handle(vol);

	if (!rc && !vol->client)
		rc = volume_check_access(vol, ALLOW_READS);
	/* A handle that was opened without a member starts no resync until it is asked to. */
	if (!rc && vol->access == MEMBER_WRITE && meta_resync_need(vol).stale_bytes) {
		rc = meta_admit(vol, ALLOW_WRITES);
		events_wake(&vol->events);
	}

	for (uint64_t round = 1; !rc; round++) {
		struct pmraid_progress progress = { .sz = sizeof(progress) };
		uint64_t sleep_ms =
			vol->client || vol->service ? round : (uint64_t)repair_work(vol->repair);
		/*
		 * A warning of poison is taken and acted on under the repair lock, which the
		 * progress report waits for. So one that is gone by now shows in the report.
		 */
		bool warned = !vol->client && poison_has_warnings(vol);
		uint64_t now;

		rc = pmraid_get_progress(vol, &progress);
		if (rc)
			break;
		now = monotonic_ns();
		if (progress.activity == PMRAID_ACTIVITY_IDLE && (!warned || now >= deadline))
			return progress.error ? refuse(progress.error, "%s", progress.message) : 0;
		if (now >= deadline)
			return refuse(-ETIMEDOUT, "the %s is still running; wait again",
				      progress.activity == PMRAID_ACTIVITY_SCRUB    ? "scrub"
				      : progress.activity == PMRAID_ACTIVITY_GROW   ? "grow"
				      : progress.activity == PMRAID_ACTIVITY_RESYNC ? "resync"
										    : "rebuild");
		if (sleep_ms)
			nanosleep(
				&(struct timespec){
					0, (long)min64(min64(sleep_ms, LONGEST_SLEEP_MS) * MS_NS,
						       deadline - now) },
				NULL);
	}
	return rc;
}
