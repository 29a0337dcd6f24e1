/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_create(). */
#include "api/handle.h"
#include "assemble/assemble.h"
#include "base/sized.h"
#include "map/map.h"

#define CREATE_FLAGS                                                                               \
	(HANDLE_FLAGS | PMRAID_CREATE_FORCE | PMRAID_CREATE_DRY_RUN | PMRAID_CREATE_CHECKSUMS)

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
		rc = handle_start_service(made, members, count);
	if (rc) {
		volume_unmake(made);
		handle_discard(made);
		return rc;
	}
	*vol = made;
	return 0;
}
