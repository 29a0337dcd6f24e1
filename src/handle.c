/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing a handle. */
#include "base/sized.h"
#include "repair/control.h"
#include "repair/repair.h"
#include "volume/view.h"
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
	volume_free(vol);
}

int pmraid_create(struct pmraid **vol, const char *const members[], size_t count,
		  const struct pmraid_create_opts *opts)
{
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
	rc = repair_open(made, members, count);
	if (rc) {
		volume_unmake(made);
		discard(made);
		return rc;
	}
	*vol = made;
	return 0;
}

/* A remote member keeps a token after its writer has gone, and so does a copy of it. */
static int reach_by_remote(struct pmraid *vol, const struct member *member)
{
	struct request request = { .call = CALL_MEMBER_INFO, .number = member->slot };
	uint64_t token = member_find_token(member);
	union answer answer;

	if (!token || control_connect(token, &vol->client))
		return -ECONNREFUSED;
	if (!control_call(vol->client, &request, &answer) &&
	    !strncmp(answer.member.path, member->path, sizeof(answer.member.path)))
		return 0;
	control_disconnect(vol->client);
	vol->client = NULL;
	return -ECONNREFUSED;
}

static int reach_the_writer(struct pmraid *vol)
{
	for (unsigned slot = 0; slot < 2 * vol->slot_count; slot++) {
		const struct seat *seat = &vol->seats[slot % vol->slot_count];
		const struct member *member = slot < vol->slot_count ? seat->holder : seat->joiner;
		uint64_t token = member && !member->link ? member_find_token(member) : 0;

		if (token)
			return control_connect(token, &vol->client);
	}
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		if (vol->seats[slot].holder && vol->seats[slot].holder->link &&
		    !reach_by_remote(vol, vol->seats[slot].holder))
			return 0;
	return refuse(-EBUSY,
		      "the volume is in use by a handle that is read-only or has no service "
		      "thread; close that one first");
}

static int open_handle(const char *const members[], size_t count, struct pmraid_open_opts *opts,
		       struct pmraid **vol)
{
	int rc = volume_assemble(members, count, opts, vol);

	/* No lock shows a writer that has only remote members left. */
	if (!rc && opts->flags & PMRAID_OPEN_CONTROL && atomic_load(&(*vol)->remote) &&
	    !reach_the_writer(*vol)) {
		discard(*vol);
		*vol = NULL;
		rc = -EBUSY;
	}
	if (rc == -EBUSY && opts->flags & PMRAID_OPEN_CONTROL) {
		opts->flags |= PMRAID_OPEN_INSPECT;
		rc = volume_assemble(members, count, opts, vol);
		if (!rc)
			rc = reach_the_writer(*vol);
	} else if (!rc && (*vol)->access == MEMBER_INSPECT) {
		(void)reach_the_writer(*vol); /* failing that, the superblocks will do */
	} else if (!rc && (*vol)->access == MEMBER_WRITE) {
		rc = volume_recover(*vol);
	}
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
	int rc = 0;

	if (!vol)
		return 0;
	repair_close(vol);
	views_close(vol);
	if (vol->generation == fork_generation)
		rc = volume_finish(vol);
	discard(vol);
	return rc;
}
