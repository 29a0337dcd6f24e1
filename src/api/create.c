/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_create(). */
#include "api/handle.h"
#include "assemble/assemble.h"
#include "base/sized.h"
#include "map/map.h"

#define CREATE_FLAGS                                                                               \
	(HANDLE_FLAGS | PMRAID_CREATE_FORCE | PMRAID_CREATE_DRY_RUN | PMRAID_CREATE_CHECKSUMS |    \
	 PMRAID_CREATE_DEGRADED)

/* `members` has passed volume_create(), so it has at most MAX_SLOTS entries. */
static int start_service(struct pmraid *vol, const char *const members[], size_t count)
{
	const char *names[MAX_SLOTS];
	size_t named = 0;

	for (size_t i = 0; i < count; i++)
		if (members[i])
			names[named++] = members[i];
	return handle_start_service(vol, names, named);
}

int pmraid_create(struct pmraid **vol, const char *const members[], size_t count,
		  const struct pmraid_create_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_create_opts ours;
	struct pmraid *made = NULL;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_create_opts");

	if (vol)
		*vol = NULL;
	if (!rc)
		rc = handle_check_call(vol, ours.flags, CREATE_FLAGS);
	if (!rc)
		rc = volume_create(members, count, &ours, &made);
	if (rc)
		return rc;
	rc = maps_open(made);
	if (!rc)
		rc = start_service(made, members, count);
	if (rc) {
		volume_unmake(made);
		handle_discard(made);
		return rc;
	}
	*vol = made;
	return 0;
}
