/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/request.h"

#include "meta/describe.h"
#include "meta/meta.h"
#include "meta/rename.h"
#include "repair/attach.h"
#include "repair/grow.h"
#include "repair/join.h"
#include "repair/readd.h"
#include "repair/replace.h"
#include "repair/scrub.h"
#include "repair/spare.h"
#include "repair/watch.h"

enum call_kind {
	UNKNOWN_CALL,
	QUESTION,     /* any handle answers it, without the repair lock */
	CHANGE,	      /* runs under the repair lock, on a handle that can read */
	MEMBER_CHANGE /* likewise, but the handle must be able to write */
};

static const struct call_rules {
	enum call_kind kind;
	uint32_t flags; /* that a change accepts */
	bool needs_path;
} rules_of_call[] = {
	[CALL_GET_INFO] = { .kind = QUESTION },
	[CALL_ZONE_INFO] = { .kind = QUESTION },
	[CALL_MEMBER_INFO] = { .kind = QUESTION },
	[CALL_SPARE_INFO] = { .kind = QUESTION },
	[CALL_NEXT_LOST] = { .kind = QUESTION },
	[CALL_PROGRESS] = { .kind = QUESTION },
	[CALL_FAIL] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, false },
	[CALL_REPLACE] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, true },
	[CALL_READD] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, true },
	[CALL_SPARE_ADD] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, true },
	[CALL_SPARE_REMOVE] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, true },
	[CALL_SCRUB] = { CHANGE, PMRAID_SCRUB_REPAIR, false },
	[CALL_SCRUB_CANCEL] = { CHANGE, PMRAID_JOIN_FORCE, false },
	[CALL_LIMIT_RATE] = { CHANGE, PMRAID_JOIN_FORCE, false },
	[CALL_SCRUB_TRUSTING] = { CHANGE, PMRAID_SCRUB_REPAIR, false },
	[CALL_MISMATCH] = { .kind = QUESTION },
	[CALL_GROW] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, false },
	[CALL_ATTACH] = { MEMBER_CHANGE, PMRAID_JOIN_FORCE, true },
	[CALL_DETACH] = { MEMBER_CHANGE, 0, false },
	[CALL_RENAME] = { MEMBER_CHANGE, PMRAID_RENAME_NEW_UUID, false },
};

static struct call_rules rules_of(const struct request *request)
{
	return rules_of_call[request->call < COUNT_OF(rules_of_call) ? request->call : 0];
}

bool request_changes(const struct request *request)
{
	return rules_of(request).kind >= CHANGE;
}

static int refuse_unknown(void)
{
	return refuse(-ENOTSUP, "the application's libpmraid " PMRAID_VERSION
				" does not know that call; upgrade it");
}

static int check_veto(const struct pmraid *vol, const char *path)
{
	const char *why = vol->veto ? vol->veto(vol->veto_arg, path) : NULL;

	return why ? refuse(-EINVAL, "%s cannot be a member: %s", path, why) : 0;
}

static int run_grow(struct pmraid *vol, const struct request *request)
{
	const char *end = request->path + sizeof(request->path);
	const char *paths[MAX_SLOTS];
	size_t count = 0;

	for (const char *at = request->path; *at; at += strlen(at) + 1) {
		if (count == MAX_SLOTS || strnlen(at, (size_t)(end - at)) + 1 >= (size_t)(end - at))
			return refuse(-EINVAL, "the list of new members is too long; add fewer");
		paths[count++] = at;
	}
	for (size_t i = 0; i < count; i++) {
		int rc = check_veto(vol, paths[i]);

		if (rc)
			return rc;
	}
	return grow_start(vol->repair, paths, count, request->number,
			  request->flags & PMRAID_JOIN_FORCE);
}

/* The switch has no default, so that the compiler finds a call that is left out. */
static int dispatch(struct pmraid *vol, const struct request *request, union answer *answer)
{
	unsigned index = (unsigned)min64(request->number, UINT32_MAX);
	bool force = request->flags & PMRAID_JOIN_FORCE;
	struct repair *repair = vol->repair;

	/* NOLINTNEXTLINE(*.EnumCastOutOfRange): request_run() has refused an unknown call */
	switch ((enum call)request->call) {
	case CALL_GET_INFO:
		describe_volume(vol, &answer->info);
		return 0;
	case CALL_ZONE_INFO:
		return describe_zone(vol, index, &answer->zone);
	case CALL_MEMBER_INFO:
		return describe_slot(vol, index, &answer->member);
	case CALL_SPARE_INFO:
		return describe_spare(vol, index, &answer->member);
	case CALL_NEXT_LOST:
		return describe_lost(vol, request->number, &answer->extent);
	case CALL_PROGRESS:
		repair_get_progress(repair, &answer->progress);
		return 0;
	case CALL_FAIL:
		return repair_fail_slot(repair, index);
	case CALL_REPLACE:
		return replace_slot(repair, index, request->path, force);
	case CALL_READD:
		return readd_path(repair, request->path, force);
	case CALL_SPARE_ADD:
		return spare_add(vol, request->path, force);
	case CALL_SPARE_REMOVE:
		return spare_remove(vol, request->path);
	case CALL_SCRUB:
		return scrub_start(repair, request->flags & PMRAID_SCRUB_REPAIR, 0);
	case CALL_SCRUB_TRUSTING:
		return scrub_start(repair, request->flags & PMRAID_SCRUB_REPAIR, request->number);
	case CALL_MISMATCH:
		return repair_get_mismatch(repair, index, &answer->mismatch);
	case CALL_GROW:
		return run_grow(vol, request);
	case CALL_ATTACH:
		return attach_copy(repair, request->path, force);
	case CALL_DETACH:
		return detach_copy(repair, index);
	case CALL_RENAME:
		return meta_rename(vol, request->number ? request->path : NULL,
				   request->flags & PMRAID_RENAME_NEW_UUID);
	case CALL_SCRUB_CANCEL:
		scrub_cancel(repair);
		return 0;
	case CALL_LIMIT_RATE:
		repair_limit_rate(repair, request->number);
		return 0;
	}
	return refuse_unknown();
}

/* Checks a change against its rules, and brings the membership up to date for it. */
static int prepare_change(struct pmraid *vol, const struct request *request)
{
	struct call_rules rules = rules_of(request);
	int rc = volume_check_access(vol, ALLOW_READS);

	if (rc)
		return rc;
	if (request->flags & ~rules.flags)
		return refuse(-EINVAL, "flags %#x are unknown, or not for this call",
			      request->flags & ~rules.flags);
	watch_members(vol->repair);
	if (rules.kind == MEMBER_CHANGE) {
		rc = volume_check_access(vol, ALLOW_WRITES);
		if (!rc)
			rc = meta_admit(vol, ALLOW_READS);
	}
	if (!rc && rules.needs_path &&
	    (!*request->path || !memchr(request->path, 0, sizeof(request->path))))
		rc = refuse(-EINVAL, "no member was named; give its path");
	if (!rc && rules.needs_path && request->call != CALL_SPARE_REMOVE)
		rc = check_veto(vol, request->path);
	return rc;
}

int request_run(struct pmraid *vol, const struct request *request, union answer *answer)
{
	enum call_kind kind = rules_of(request).kind;
	int rc;

	answer->sz = 0;
	if (kind == UNKNOWN_CALL)
		return refuse_unknown();
	if (kind == QUESTION)
		return dispatch(vol, request, answer);
	repair_enter(vol->repair);
	rc = prepare_change(vol, request);
	if (!rc)
		rc = dispatch(vol, request, answer);
	repair_leave(vol->repair);
	return rc;
}
