/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/request.h"

#include "meta/describe.h"
#include "meta/reclaim.h"
#include "repair/join.h"
#include "repair/scrub.h"
#include "repair/spare.h"

bool request_changes(const struct request *request)
{
	return request->call >= CALL_FAIL && request->call <= CALL_LIMIT_RATE;
}

static unsigned index_in(const struct request *request)
{
	return (unsigned)min64(request->number, UINT32_MAX);
}

static int describe(struct pmraid *vol, const struct request *request, union answer *answer)
{
	switch (request->call) {
	case CALL_GET_INFO:
		describe_volume(vol, &answer->info);
		return 0;
	case CALL_ZONE_INFO:
		return describe_zone(vol, index_in(request), &answer->zone);
	case CALL_MEMBER_INFO:
		return describe_slot(vol, index_in(request), &answer->member);
	case CALL_SPARE_INFO:
		return describe_spare(vol, index_in(request), &answer->member);
	case CALL_NEXT_LOST:
		return describe_lost(vol, request->number, &answer->extent);
	case CALL_PROGRESS:
		repair_lock(vol->repair);
		repair_report(vol->repair, &answer->progress);
		pthread_mutex_unlock(&vol->repair->admin);
		return 0;
	default:
		return refuse(-ENOTSUP, "the application's libpmraid " PMRAID_VERSION
					" does not know that call; upgrade it");
	}
}

static int change_members(struct repair *repair, const struct request *request)
{
	bool force = request->flags & PMRAID_JOIN_FORCE;
	int rc = volume_check_access(repair->vol, ALLOW_WRITES);

	if (!rc)
		rc = meta_admit(repair->vol, ALLOW_READS);
	if (rc)
		return rc;
	if (request->call == CALL_FAIL)
		return join_fail(repair, index_in(request));
	if (!*request->path || !memchr(request->path, 0, sizeof(request->path)))
		return refuse(-EINVAL, "no member was named; give its path");
	switch (request->call) {
	case CALL_REPLACE:
		return join_replace(repair, index_in(request), request->path, force);
	case CALL_READD:
		return join_readd(repair, request->path, force);
	case CALL_SPARE_ADD:
		return spare_add(repair->vol, request->path, force);
	default:
		return spare_remove(repair->vol, request->path);
	}
}

static int change(struct repair *repair, const struct request *request)
{
	uint32_t known = request->call == CALL_SCRUB ? PMRAID_SCRUB_REPAIR : PMRAID_JOIN_FORCE;
	int rc = volume_check_access(repair->vol, ALLOW_READS);

	if (rc)
		return rc;
	if (request->flags & ~known)
		return refuse(-EINVAL, "flags %#x are unknown, or not for this call",
			      request->flags & ~known);
	repair_look(repair);
	switch (request->call) {
	case CALL_SCRUB:
		return scrub_start(repair, request->flags & PMRAID_SCRUB_REPAIR);
	case CALL_SCRUB_CANCEL:
		scrub_cancel(repair);
		return 0;
	case CALL_LIMIT_RATE:
		repair->report.rate_limit = request->number;
		repair->resume_ns = 0;
		return 0;
	default:
		return change_members(repair, request);
	}
}

int request_run(struct pmraid *vol, const struct request *request, union answer *answer)
{
	int rc;

	answer->sz = 0;
	if (!request_changes(request))
		return describe(vol, request, answer);
	repair_lock(vol->repair);
	reclaim(vol->repair);
	rc = change(vol->repair, request);
	reclaim(vol->repair);
	repair_unlock(vol->repair);
	return rc;
}
