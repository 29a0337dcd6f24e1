/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that grow a volume, attach and detach its copies, and rename it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "api/submit.h"
#include "assemble/scan.h"
#include "base/error.h"
#include "base/sized.h"
#include "member/guard.h"

#define MOST_PATHS_BYTES 4000

/* The names are resolved here, since the writer's process may have another working directory. */
static int pack_paths(const char *const names[], size_t count, struct request *request)
{
	size_t used = 0;
	int rc = check_names(names, count);

	if (!rc && count > MAX_SLOTS)
		return refuse(-EINVAL, "a volume has at most %d members, and %zu were given",
			      MAX_SLOTS, count);
	for (size_t i = 0; !rc && i < count; i++) {
		char *path;

		/* NOLINTNEXTLINE(*.NullDereference): check_names() has refused that */
		rc = member_resolve(names[i], &path);
		if (rc)
			break;
		if (used - i + strlen(path) <= MOST_PATHS_BYTES)
			used = (size_t)(stpcpy(request->path + used, path) - request->path) + 1;
		else
			rc = refuse(-ENAMETOOLONG,
				    "the new members' paths have more than %d bytes together; use "
				    "shorter ones",
				    MOST_PATHS_BYTES);
		free(path);
	}
	return rc;
}

int pmraid_grow(struct pmraid *vol, const struct pmraid_grow_opts *opts)
{
	ENTER_LIBRARY();
	struct request request = { .call = CALL_GROW };
	struct pmraid_grow_opts ours;
	union answer answer;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_grow_opts");

	if (!rc && ours.flags & ~(uint64_t)PMRAID_JOIN_FORCE)
		rc = refuse(-EINVAL, "flags %#" PRIx64 " are unknown, or not for this call",
			    ours.flags & ~(uint64_t)PMRAID_JOIN_FORCE);
	if (!rc && (ours.members || ours.member_count))
		rc = pack_paths(ours.members, ours.member_count, &request);
	if (rc)
		return rc;
	request.flags = (uint32_t)ours.flags;
	request.number = ours.member_bytes;
	return submit(vol, &request, &answer);
}

int pmraid_attach(struct pmraid *vol, const char *member, unsigned flags)
{
	return submit_with_path(vol, CALL_ATTACH, 0, member, flags);
}

int pmraid_detach(struct pmraid *vol, unsigned slot)
{
	return submit_change(vol, CALL_DETACH, slot, 0);
}

int pmraid_rename(struct pmraid *vol, const char *name, unsigned flags)
{
	struct request request = { .call = CALL_RENAME, .flags = flags, .number = name != NULL };
	union answer answer;

	/* A name that is too long is still so, and is refused where it arrives. */
	if (name)
		memcpy(request.path, name, strnlen(name, PMRAID_NAME_BYTES));
	return submit(vol, &request, &answer);
}
