/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing a handle. */
#include "base/sized.h"
#include "volume/view.h"
#include "volume/volume.h"

#define HANDLE_FLAGS (PMRAID_OPEN_PREFAULT | PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_NO_SIGBUS_HANDLER)
#define CREATE_FLAGS (HANDLE_FLAGS | PMRAID_CREATE_FORCE | PMRAID_CREATE_DRY_RUN)
#define OPEN_FLAGS                                                                                 \
	(HANDLE_FLAGS | PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED | PMRAID_OPEN_INSPECT)

const char *pmraid_version(void)
{
	return PMRAID_VERSION;
}

static int check_call(struct pmraid **vol, uint64_t flags, uint64_t known)
{
	if (!vol)
		return refuse(-EINVAL, "vol is NULL; pass where to put the handle");
	if (flags & ~known)
		return refuse(-EINVAL, "flags %#llx are unknown, or not for this call",
			      (unsigned long long)(flags & ~known));
	return 0;
}

int pmraid_create(struct pmraid **vol, const char *const members[], size_t count,
		  const struct pmraid_create_opts *opts)
{
	struct pmraid_create_opts ours;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_create_opts");

	if (vol)
		*vol = NULL;
	if (!rc)
		rc = check_call(vol, ours.flags, CREATE_FLAGS);
	return rc ? rc : volume_create(members, count, &ours, vol);
}

int pmraid_open(struct pmraid **vol, const char *const members[], size_t count,
		const struct pmraid_open_opts *opts)
{
	struct pmraid_open_opts ours;
	struct pmraid *opened = NULL;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_open_opts");

	if (vol)
		*vol = NULL;
	if (!rc)
		rc = check_call(vol, ours.flags, OPEN_FLAGS);
	if (!rc)
		rc = volume_assemble(members, count, &ours, &opened);
	if (!rc && opened->access == MEMBER_WRITE)
		rc = volume_recover(opened);
	if (rc)
		volume_free(opened);
	else
		*vol = opened;
	return rc;
}

int pmraid_close(struct pmraid *vol)
{
	int rc = 0;

	if (!vol)
		return 0;
	views_close(vol);
	if (vol->generation == fork_generation)
		rc = volume_finish(vol);
	volume_free(vol);
	return rc;
}
