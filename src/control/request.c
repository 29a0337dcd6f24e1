/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/request.h"

#include "meta/describe.h"
#include "meta/meta.h"
#include "repair/join.h"
#include "repair/readd.h"
#include "repair/replace.h"
#include "repair/scrub.h"
#include "repair/spare.h"
#include "repair/watch.h"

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
		repair_get_progress(vol->repair, &answer->progress);
		return 0;
	default:
		return refuse(-ENOTSUP, "the application's libpmraid " PMRAID_VERSION
					" does not know that call; upgrade it");
	}
}

static int change_members(struct pmraid *vol, const struct request *request)
{
	struct repair *repair = vol->repair;
	bool force = request->flags & PMRAID_JOIN_FORCE;
	int rc = volume_check_access(vol, ALLOW_WRITES);

	if (!rc)
		rc = meta_admit(vol, ALLOW_READS);
	if (rc)
		return rc;
	if (request->call == CALL_FAIL)
		return repair_fail_slot(repair, index_in(request));
	if (!*request->path || !memchr(request->path, 0, sizeof(request->path)))
		return refuse(-EINVAL, "no member was named; give its path");
	switch (request->call) {
	case CALL_REPLACE:
		return replace_slot(repair, index_in(request), request->path, force);
	case CALL_READD:
		return readd_path(repair, request->path, force);
	case CALL_SPARE_ADD:
		return spare_add(vol, request->path, force);
	default:
		return spare_remove(vol, request->path);
	}
}

static int change(struct pmraid *vol, const struct request *request)
{
	struct repair *repair = vol->repair;
	uint32_t known = request->call == CALL_SCRUB ? PMRAID_SCRUB_REPAIR : PMRAID_JOIN_FORCE;
	int rc = volume_check_access(vol, ALLOW_READS);

	if (rc)
		return rc;
	if (request->flags & ~known)
		return refuse(-EINVAL, "flags %#x are unknown, or not for this call",
			      request->flags & ~known);
	watch_members(repair);
	switch (request->call) {
	case CALL_SCRUB:
		return scrub_start(repair, request->flags & PMRAID_SCRUB_REPAIR);
	case CALL_SCRUB_CANCEL:
		scrub_cancel(repair);
		return 0;
	case CALL_LIMIT_RATE:
		repair_limit_rate(repair, request->number);
		return 0;
	default:
		return change_members(vol, request);
	}
}

int request_run(struct pmraid *vol, const struct request *request, union answer *answer)
{
	int rc;

	answer->sz = 0;
	if (!request_changes(request))
		return describe(vol, request, answer);
	repair_enter(vol->repair);
	rc = change(vol, request);
	repair_leave(vol->repair);
	return rc;
}
