/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing a handle. */
#include "base/sized.h"
#include "control/control.h"
#include "control/find_writer.h"
#include "io/heal.h"
#include "map/address_table.h"
#include "map/map.h"
#include "map/poison.h"
#include "meta/health.h"
#include "repair/repair.h"
#include "volume/volume.h"

#define HANDLE_FLAGS (PMRAID_OPEN_PREFAULT | PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_NO_SIGBUS_HANDLER)
#define CREATE_FLAGS (HANDLE_FLAGS | PMRAID_CREATE_FORCE | PMRAID_CREATE_DRY_RUN)
#define OPEN_FLAGS                                                                                 \
	(HANDLE_FLAGS | PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED | PMRAID_OPEN_INSPECT |        \
	 PMRAID_OPEN_CONTROL | PMRAID_OPEN_ACCEPT_LOSS | PMRAID_OPEN_SALVAGE)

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

static void discard(struct pmraid *vol)
{
	if (!vol)
		return;
	repair_close(vol);
	control_disconnect(vol->client);
	address_table_close(vol);
	volume_free(vol);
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
		rc = check_call(vol, ours.flags, CREATE_FLAGS);
	if (!rc)
		rc = volume_create(members, count, &ours, &made);
	if (rc)
		return rc;
	rc = poison_watch(made);
	if (!rc)
		rc = repair_open(made, members, count);
	if (rc) {
		volume_unmake(made);
		discard(made);
		return rc;
	}
	*vol = made;
	return 0;
}

static int assemble(const char *const members[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **vol)
{
	int rc = volume_assemble(members, count, opts, vol);

	if (!rc)
		rc = poison_watch(*vol);
	/* Before a writing open fills the holes. After a crash they may be where a write was cut.
	 */
	if (!rc && !(*vol)->state.in_use && !(*vol)->held_elsewhere)
		health_check_holes(*vol);
	return rc;
}

/* So that the handle's first report shows the members that the open has found wanting. */
static void drop_dead_members(struct pmraid *vol)
{
	for (unsigned i = 0; i < vol->group_count; i++)
		if (member_set_has_dead(group_members(&vol->groups[i])))
			(void)meta_record_failures(vol,
						   &vol->groups[i]); /* I/O that needs it is told */
}

static int open_handle(const char *const members[], size_t count, struct pmraid_open_opts *opts,
		       struct pmraid **vol)
{
	int rc;

	if (opts->flags & (PMRAID_OPEN_CONTROL | PMRAID_OPEN_INSPECT) &&
	    find_writer_locally(members, count, opts, vol)) {
		rc = poison_watch(*vol);
		return rc ? rc : repair_open(*vol, members, count);
	}
	rc = assemble(members, count, opts, vol);
	/* No lock shows a writer that has only remote members left. */
	if (!rc && opts->flags & PMRAID_OPEN_CONTROL && atomic_load(&(*vol)->remote) &&
	    !find_writer(*vol)) {
		discard(*vol);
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
	return rc ? rc : repair_open(*vol, members, count);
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
		rc = check_call(vol, ours.flags, OPEN_FLAGS);
	if (!rc)
		rc = check_combination(ours.flags);
	if (!rc)
		rc = open_handle(members, count, &ours, &opened);
	if (rc)
		discard(opened);
	else
		*vol = opened;
	return rc;
}

int pmraid_close(struct pmraid *vol)
{
	ENTER_LIBRARY();
	int rc = 0;

	if (!vol)
		return 0;
	repair_close(vol);
	maps_close(vol);
	if (vol->generation == fork_generation)
		rc = volume_finish(vol);
	discard(vol);
	return rc;
}
