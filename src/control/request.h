/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that can be made on a handle from another process, as plain data. */
#ifndef CONTROL_REQUEST_H
#define CONTROL_REQUEST_H

#include <libpmraid.h>
#include <stdbool.h>

/* These numbers cross the control socket, so they never change. */
enum call {
	CALL_GET_INFO = 1,
	CALL_ZONE_INFO,
	CALL_MEMBER_INFO,
	CALL_SPARE_INFO,
	CALL_NEXT_LOST,
	CALL_PROGRESS,
	CALL_FAIL,
	CALL_REPLACE,
	CALL_READD,
	CALL_SPARE_ADD,
	CALL_SPARE_REMOVE,
	CALL_SCRUB,
	CALL_SCRUB_CANCEL,
	CALL_LIMIT_RATE,
	CALL_SCRUB_TRUSTING, /* not CALL_SCRUB, whose `number` older writers ignore */
	CALL_MISMATCH,
	CALL_GROW, /* `path` has any new members, each with its NUL, and then an empty one */
	CALL_ATTACH,
	CALL_DETACH,
	CALL_RENAME /* `path` has the name, if `number` is 1 */
};

struct request {
	uint32_t call;
	uint32_t flags;
	uint64_t number;	      /* a slot, an index, an offset, a rate or a mask */
	char path[PMRAID_PATH_BYTES]; /* absolute, and ends in NUL */
};

/* Each answer starts with its `sz`, which is 0 where a call has no answer. None holds a pointer. */
union answer {
	size_t sz;
	struct pmraid_info info;
	struct pmraid_zone_info zone;
	struct pmraid_member_info member;
	struct pmraid_extent extent;
	struct pmraid_progress progress;
	struct pmraid_mismatch mismatch;
};

/* Whether the call may change the volume, and so may take long. */
bool request_changes(const struct request *request);

/* Checks and runs any request on a handle of this process. -ENOTSUP for a call that is unknown. */
int request_run(struct pmraid *vol, const struct request *request, union answer *answer);

#endif
