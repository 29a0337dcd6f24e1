/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/recruit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "volume/blank.h"
#include "volume/gather.h"
#include "volume/history.h"
#include "volume/label.h"

bool is_at_path(const struct member *member, const char *path)
{
	struct member_identity identities[2];

	return member && !member_is_deleted(member) &&
	       !member_identify(member->path, &identities[0]) &&
	       !member_identify(path, &identities[1]) &&
	       same_identity(&identities[0], &identities[1]);
}

struct member *seated_at(const struct pmraid *vol, const char *path)
{
	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct roster *roster = group_roster(&vol->groups[i]);

		for (unsigned m = 0; m < roster->count; m++)
			if (is_at_path(roster->all[m], path))
				return roster->all[m];
	}
	return NULL;
}

int recruit_read(const struct pmraid *vol, struct member *member, struct superblock **found)
{
	int copies;

	member->kernel = vol->kernel;
	*found = malloc(sizeof(**found));
	copies = *found ? label_read(member, *found) : no_memory();
	if (copies > 0)
		return 0;
	free(*found);
	*found = NULL;
	return copies == -ENOMEM ? copies : 0;
}

int recruit_check_size(const struct group *group, const struct member *member)
{
	uint64_t needed = group->data_offset + group->data_bytes;

	if (member->bytes >= needed)
		return 0;
	return refuse(-EINVAL,
		      "%s is too small: it has %" PRIu64 " bytes and needs %" PRIu64
		      "; use a larger one, or remove the file so that it is made anew",
		      member->path, member->bytes, needed);
}

/* A member that this volume has let go of holds nothing that the volume lacks. */
static int check_expendable(struct pmraid *vol, struct member *member)
{
	struct superblock *superblock;
	const char *what = NULL;
	int rc = recruit_read(vol, member, &superblock);

	if (rc)
		return rc;
	pthread_mutex_lock(&vol->membership);
	if (!superblock)
		what = !member_is_claimed(member, vol->state.log_seed) && member_holds_data(member)
			       ? "holds data"
			       : NULL;
	else if (memcmp(superblock->state.uuid, vol->state.uuid, UUID_BYTES) != 0)
		what = "holds data: it is a member of another volume";
	else if (!superblock->label.spare && history_diverges(&vol->state, &superblock->state))
		what = "holds data: it was written apart from this volume";
	pthread_mutex_unlock(&vol->membership);
	free(superblock);
	return what ? refuse(-EEXIST, "%s %s; if that can go, overwrite it with PMRAID_JOIN_FORCE",
			     member->path, what)
		    : 0;
}

int recruit_blank(struct pmraid *vol, struct member *member)
{
	int rc = member->made ? 0 : member_allocate(member);

	member->kernel = vol->kernel;
	member->spare = false;
	uuid_generate_random(member->uuid);
	if (rc)
		return rc;
	member_read_health(member, &member->health);
	return blank_members(&member, 1, &(struct blanking){ .claim = vol->groups->key.seed });
}

static int make_like_the_others(const struct group *group, const char *path, struct member **member)
{
	const struct roster *roster = group_roster(group);
	const struct member *like = roster->all[0];

	for (unsigned i = 1; i < count_bits(roster->live); i++)
		if (roster->all[i]->bytes < like->bytes)
			like = roster->all[i];
	return member_make(path, like->bytes, like, member);
}

int recruit(struct pmraid *vol, const struct group *group, const char *path, bool force,
	    struct member **member)
{
	int rc;

	if (!is_enough(group, group_roster(group)->live))
		return refuse(-EIO,
			      "more members are lost than the level tolerates, so there is nothing "
			      "to rebuild from; bring one back and open the volume again");
	volume_reap(vol);
	rc = member_open(path, MEMBER_WRITE, member);
	if (rc == -ENODATA)
		return refuse(-EINVAL, "%s is too small; remove the file so that it is made anew",
			      path);
	if (rc == -ENOENT)
		rc = make_like_the_others(group, path, member);
	if (rc)
		return rc;
	if (!force && !(*member)->made)
		rc = check_expendable(vol, *member);
	if (!rc)
		rc = recruit_check_size(group, *member);
	if (!rc)
		rc = recruit_blank(vol, *member);
	if (!rc)
		return 0;
	if ((*member)->made)
		member_unmake(*member);
	member_close(*member);
	return rc;
}
