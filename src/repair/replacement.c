/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/replacement.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "assemble/scan.h"
#include "assemble/zero.h"
#include "member/nbd/link.h"
#include "meta/history.h"
#include "meta/superblock_io.h"

bool is_at_path(const struct member *member, const char *path)
{
	struct member_identity identities[2];

	if (member && (member->link || is_uri(path)))
		return !strcmp(member->path, path);

	return member && !member_is_deleted(member) &&
	       !member_identify(member->path, &identities[0]) &&
	       !member_identify(path, &identities[1]) &&
	       same_identity(&identities[0], &identities[1]);
}

struct member *seated_at(const struct pmraid *vol, const char *path)
{
	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct member_set *set = group_members(&vol->groups[i]);

		for (unsigned m = 0; m < set->count; m++)
			if (is_at_path(set->all[m], path))
				return set->all[m];
	}
	return NULL;
}

struct member *find_former(const struct pmraid *vol, const char *uri)
{
	struct member *member = vol->departed;

	while (member && !(member->link && !strcmp(member->path, uri)))
		member = member->next_departed;
	return member;
}

int replacement_connect(const char *uri, const struct connect_opts *how, bool unsure,
			struct member **member)
{
	int rc = member_open(uri, MEMBER_WRITE, how, member);

	if (!rc && unsure)
		link_outwait((*member)->link, how->cancel);
	return rc;
}

int replacement_open(struct pmraid *vol, const char *path, struct member **member)
{
	enum drain_result rest = DRAIN_UNSURE;
	const struct member *last_connection;
	int rc;

	meta_release_departed(vol);
	if (!is_uri(path))
		return member_open(path, MEMBER_WRITE, NULL, member);
	pthread_mutex_lock(&vol->membership);
	rc = check_remote_level(path, vol->state.level);
	last_connection = find_former(vol, path);
	pthread_mutex_unlock(&vol->membership);
	if (rc)
		return rc;
	if (last_connection)
		rest = last_connection->released
			       ? link_drain(last_connection->link, vol->timeout_ms)
			       : DRAIN_BUSY;
	if (rest == DRAIN_BUSY)
		return refuse(
			-EBUSY,
			"the server of %.768s has yet to answer its last connection, whose writes "
			"could still land; let it go on, or restart it",
			path);
	return replacement_connect(path, &(struct connect_opts){ vol->timeout_ms, NULL },
				   rest == DRAIN_UNSURE, member);
}

int replacement_read(const struct pmraid *vol, struct member *member, struct superblock **found)
{
	int copies;

	member->kernel = vol->kernel;
	*found = malloc(sizeof(**found));
	copies = *found ? superblock_read(member, *found) : no_memory();
	if (copies > 0)
		return 0;
	free(*found);
	*found = NULL;
	return copies == -ENOMEM || copies == -ENXIO ? copies : 0;
}

int replacement_check_size(const struct group *group, const struct member *member)
{
	uint64_t needed = group->data_offset + group->data_bytes;

	if (member->bytes >= needed)
		return 0;
	return refuse(-EINVAL,
		      "%s is too small: it has %" PRIu64 " bytes and needs %" PRIu64
		      "; use a larger one%s",
		      member->path, member->bytes, needed,
		      member->link ? "" : ", or remove the file so that it is made anew");
}

static bool may_be_alias(const struct member *member, const struct member *ours)
{
	return ours && (member->link || ours->link) &&
	       !memcmp(member->uuid, ours->uuid, UUID_BYTES);
}

/* No lock tells a copy of a member from the member itself, where either is remote. */
static int check_not_in_use(const struct pmraid *vol, const struct member *member)
{
	const struct member *same = NULL;

	for (const struct seat *seat = vol->seats; seat < vol->seats + vol->slot_count; seat++) {
		same = may_be_alias(member, seat->holder) ? seat->holder : same;
		same = may_be_alias(member, seat->joiner) ? seat->joiner : same;
	}
	for (unsigned i = 0; i < vol->spare_count; i++)
		same = may_be_alias(member, vol->spares[i]) ? vol->spares[i] : same;
	return same ? refuse(-EINVAL,
			     "%.400s is %.400s under another name, or a copy of it; use another, "
			     "or "
			     "wipe the copy first",
			     member->path, same->path)
		    : 0;
}

/* A member that this volume has let go of holds nothing that the volume lacks. */
static int check_expendable(struct pmraid *vol, struct member *member, bool force)
{
	struct superblock *superblock;
	const char *what = NULL;
	int rc = replacement_read(vol, member, &superblock);

	if (rc)
		return rc;
	if (!superblock && !force && !member_is_claimed(member, vol->groups->key.seed) &&
	    member_holds_data(member))
		what = "holds data";
	pthread_mutex_lock(&vol->membership);
	if (superblock)
		rc = check_not_in_use(vol, member);
	if (superblock && memcmp(superblock->state.uuid, vol->state.uuid, UUID_BYTES) != 0)
		what = "holds data: it is a member of another volume";
	else if (superblock && !superblock->owner.spare &&
		 history_diverges(&vol->state, &superblock->state))
		what = "holds data: it was written apart from this volume";
	pthread_mutex_unlock(&vol->membership);
	free(superblock);
	if (rc || force || !what)
		return rc;
	return refuse(-EEXIST, "%s %s; if that can go, overwrite it with PMRAID_JOIN_FORCE",
		      member->path, what);
}

int replacement_zero(struct pmraid *vol, struct member *member)
{
	int rc = member->made ? 0 : member_allocate(member);

	member->kernel = vol->kernel;
	member->spare = false;
	uuid_generate_random(member->uuid);
	if (rc)
		return rc;
	member_read_health(member, &member->health);
	return zero_members(&member, 1, &(struct zeroing){ .claim = vol->groups->key.seed });
}

static int make_like_the_others(const struct group *group, const char *path, struct member **member)
{
	const struct member_set *set = group_members(group);
	const struct member *like = set->all[0];

	for (unsigned i = 1; i < count_bits(set->live); i++)
		if (set->all[i]->bytes < like->bytes)
			like = set->all[i];
	return member_make(path, like->bytes, like, member);
}

int replacement_prepare(struct pmraid *vol, const struct group *group, struct member *member,
			bool force)
{
	int rc = member->made ? 0 : check_expendable(vol, member, force);

	if (!rc && !force)
		rc = member_check_durable(member, "PMRAID_JOIN_FORCE");
	if (!rc)
		rc = replacement_check_size(group, member);
	return rc ? rc : replacement_zero(vol, member);
}

int replacement_acquire(struct pmraid *vol, const struct group *group, const char *path, bool force,
			struct member **member)
{
	int rc;

	if (!is_enough(group, group_members(group)->live))
		return refuse(-EIO,
			      "more members are lost than the level tolerates, so there is nothing "
			      "to rebuild from; bring one back and open the volume again");
	rc = replacement_open(vol, path, member);
	if (rc == -ENODATA && is_uri(path))
		return -EINVAL;
	if (rc == -ENODATA)
		return refuse(-EINVAL, "%s is too small; remove the file so that it is made anew",
			      path);
	if (rc == -ENOENT)
		rc = make_like_the_others(group, path, member);
	if (rc)
		return rc;
	rc = replacement_prepare(vol, group, *member, force);
	if (!rc)
		return 0;
	if ((*member)->made)
		member_unmake(*member);
	member_close(*member);
	return rc;
}
