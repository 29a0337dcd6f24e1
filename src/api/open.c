/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_open(). */
#include "api/handle.h"
#include "assemble/assemble.h"
#include "base/sized.h"
#include "control/find_writer.h"
#include "map/map.h"
#include "meta/meta.h"

#define OPEN_FLAGS                                                                                 \
	(HANDLE_FLAGS | PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED | PMRAID_OPEN_INSPECT |        \
	 PMRAID_OPEN_CONTROL | PMRAID_OPEN_ACCEPT_LOSS | PMRAID_OPEN_SALVAGE)

static int assemble(const char *const members[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **vol)
{
	int rc = volume_assemble(members, count, opts, vol);

	if (!rc)
		rc = maps_open(*vol);
	/* The holes are looked at before a writing open fills them. */
	if (!rc)
		volume_check_holes(*vol);
	return rc;
}

/* Takes out the members that the open has killed, so that the handle's first report shows them. */
static void drop_dead_members(struct pmraid *vol)
{
	for_each_group (group, vol->geometry)
		if (member_set_has_dead(group_members(group)))
			(void)meta_record_failures(vol, group); /* later I/O gets the error */
}

static int open_handle(const char *const members[], size_t count, struct pmraid_open_opts *opts,
		       struct pmraid **vol)
{
	int rc;

	if (opts->flags & (PMRAID_OPEN_CONTROL | PMRAID_OPEN_INSPECT) &&
	    find_writer_locally(members, count, opts, vol)) {
		rc = maps_open(*vol);
		return rc ? rc : handle_start_service(*vol, members, count);
	}
	rc = assemble(members, count, opts, vol);
	/* A writer that has only remote members left holds no lock, so look for its token. */
	if (!rc && opts->flags & PMRAID_OPEN_CONTROL &&
	    atomic_load(&(*vol)->published.has_remote) && !find_writer(*vol)) {
		handle_discard(*vol);
		*vol = NULL;
		rc = -EBUSY;
	}
	if (rc == -EBUSY && opts->flags & PMRAID_OPEN_CONTROL) {
		opts->flags |= PMRAID_OPEN_INSPECT;
		rc = assemble(members, count, opts, vol);
		if (!rc)
			rc = find_writer(*vol);
	} else if (!rc && (*vol)->access == MEMBER_INSPECT) {
		(void)find_writer(*vol); /* failing that, the superblocks will do */
	} else if (!rc && (*vol)->access == MEMBER_WRITE) {
		rc = volume_recover(*vol);
	}
	if (!rc)
		drop_dead_members(*vol);
	return rc ? rc : handle_start_service(*vol, members, count);
}

static int check_combination(uint64_t flags)
{
	if (flags & PMRAID_OPEN_SALVAGE && !(flags & PMRAID_OPEN_READONLY))
		return refuse(-EINVAL, "PMRAID_OPEN_SALVAGE needs PMRAID_OPEN_READONLY");
	if (flags & PMRAID_OPEN_CONTROL && flags & (PMRAID_OPEN_READONLY | PMRAID_OPEN_INSPECT))
		return refuse(-EINVAL, "PMRAID_OPEN_CONTROL is for changing a volume; "
				       "leave out PMRAID_OPEN_READONLY and PMRAID_OPEN_INSPECT");
	return 0;
}

int pmraid_open(struct pmraid **vol, const char *const members[], size_t count,
		const struct pmraid_open_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_open_opts ours;
	struct pmraid *opened = NULL;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_open_opts");

	if (vol)
		*vol = NULL;
	if (!rc)
		rc = handle_check_call(vol, ours.flags, OPEN_FLAGS);
	if (!rc)
		rc = check_combination(ours.flags);
	if (!rc)
		rc = open_handle(members, count, &ours, &opened);
	if (rc)
		handle_discard(opened);
	else
		*vol = opened;
	return rc;
}
