/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/replacement.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "assemble/scan.h"
#include "assemble/zero.h"
#include "meta/departed.h"
#include "meta/superblock_io.h"
#include "meta/superseded.h"
#include "meta/verdict.h"
#include "repair/endpoint.h"
#include "repair/private.h"

int replacement_connect(const char *uri, const struct connect_opts *how, bool unsure,
			struct member **member)
{
	int rc = member_open(uri, MEMBER_WRITE, how, member);

	if (!rc && unsure)
		member_await_late_writes(*member, how->cancel);
	return rc;
}

/*
 * The tenure in which this handle last had the member at a URI. It is zeros for one that was given
 * up on request, which may since have been taken over and handed back.
 */
static struct tenure tenure_at(const struct pmraid *vol, const char *uri)
{
	for (const struct endpoint *endpoint = vol->repair->endpoints; endpoint;
	     endpoint = endpoint->next)
		if (!strcmp(endpoint->uri, uri) && !endpoint->forgotten &&
		    endpoint->last.slot != PMRAID_NO_SLOT &&
		    !(vol->repair->dismissed & bit(endpoint->last.slot)))
			return endpoint->last.tenure;
	return (struct tenure){ 0 };
}

int replacement_open(struct pmraid *vol, const char *path, struct member **member)
{
	bool superseded = false;
	const struct connect_opts how = { .timeout_ms = vol->timeout_ms,
					  .tenure = tenure_at(vol, path),
					  .superseded = &superseded };
	enum drain_result drained = DRAIN_UNSURE;
	struct member *last;
	int rc = check_remote_level(path, vol->geometry->level);

	meta_release_departed(vol);
	if (rc)
		return rc;
	last = meta_find_departed(vol, path);
	if (last)
		drained = last->released ? member_drain(last, vol->timeout_ms) : DRAIN_BUSY;
	if (drained == DRAIN_BUSY)
		return refuse(
			-EBUSY,
			"the server of %.768s has yet to answer its last connection, whose writes "
			"could still land; let it go on, or restart it",
			path);
	/* A target has one writer, which must not be this handle's own attempt to reconnect. */
	if (member_caps_of(path) & MEMBER_RESERVED)
		endpoint_make_way(vol->repair, path);
	rc = replacement_connect(path, &how, drained == DRAIN_UNSURE, member);
	if (superseded)
		meta_supersede(vol, PMRAID_NO_SLOT, path);
	return rc;
}

int replacement_check_size(const struct group *group, const struct member *member)
{
	uint64_t needed = group->member_bytes;

	if (member->bytes >= needed)
		return 0;
	return refuse(-EINVAL,
		      "%s is too small: it has %" PRIu64 " bytes and needs %" PRIu64
		      "; use a larger one%s",
		      member->path, member->bytes, needed,
		      member->caps & MEMBER_MAPPED ? ", or remove the file so that it is made anew"
						   : "");
}

/* The word that marks a member as one that this volume has begun to zero. */
static uint64_t claim_of(const struct pmraid *vol)
{
	return vol->geometry->groups->key.seed;
}

/* The same for a new member of a grow, which has no superblock for as long as that runs. */
static uint64_t grow_claim_of(const struct pmraid *vol)
{
	return ~claim_of(vol);
}

static bool is_claimed(const struct pmraid *vol, struct member *member)
{
	return member_is_claimed(member, claim_of(vol)) ||
	       member_is_claimed(member, grow_claim_of(vol));
}

/* What overwriting a member would destroy, as the rest of a sentence; or NULL for nothing. */
static const char *describe_contents(struct pmraid *vol, struct member *member,
				     const struct superblock *superblock)
{
	static const char *const texts[] = {
		[ORIGIN_OTHER_VOLUME] = "holds data: it is a member of another volume",
		[ORIGIN_DIVERGED] = "holds data: it was written apart from this volume",
		[ORIGIN_CLONE] =
			"holds data: it is a copy of a working member, as in a clone or a backup",
	};
	struct superblock *copy;
	bool foreign;

	if (superblock)
		return texts[meta_judge_origin(vol, superblock)];
	if (is_claimed(vol, member))
		return NULL;
	if (superblock_read_wiped(member, &copy) == -ENOMEM)
		return "may hold data, and there is no memory to find out";
	foreign = copy && texts[meta_judge_origin(vol, copy)];
	free(copy);
	if (foreign)
		return RESCUABLE_TEXT;
	return member_holds_data(member) ? "holds data" : NULL;
}

static int check_expendable(struct pmraid *vol, struct member *member, bool force)
{
	const struct member *same;
	struct superblock *superblock;
	const char *what;
	int rc;

	member->kernel = vol->kernel;
	rc = superblock_read(member, &superblock);
	if (superblock_is_unknown(rc))
		return rc;
	/* A remote member has no lock that would show this. */
	if (!superblock && vol->repair->grow_began_ns &&
	    member_is_claimed(member, grow_claim_of(vol)))
		return refuse(-EBUSY, "%s is being added by a grow; use another", member->path);
	if (rc == -ENOTSUP && !force)
		return refuse(-EEXIST,
			      "%.900s, or if its data can go, overwrite it with PMRAID_JOIN_FORCE",
			      pmraid_errormsg());
	same = superblock ? meta_find_alias(vol, member) : NULL;
	what = force ? NULL : describe_contents(vol, member, superblock);
	free(superblock);
	if (same)
		return refuse(-EINVAL,
			      "%.400s is %.400s under another name, or a copy of it; use another, "
			      "or wipe the copy first",
			      member->path, same->path);
	if (what)
		return refuse(-EEXIST, "%s %s; if that can go, overwrite it with PMRAID_JOIN_FORCE",
			      member->path, what);
	return 0;
}

static int zero_and_claim(struct pmraid *vol, struct member *member, uint64_t claim)
{
	int rc = member->made ? 0 : member_allocate(member);

	member->kernel = vol->kernel;
	member->spare = false;
	uuid_generate_random(member->uuid);
	if (rc)
		return rc;
	member_read_health(member, &member->health);
	return zero_members(&member, 1, &(struct zeroing){ .claim = claim });
}

int replacement_zero_for_grow(struct pmraid *vol, struct member *member)
{
	return zero_and_claim(vol, member, grow_claim_of(vol));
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

int replacement_check(struct pmraid *vol, struct member *member, bool force)
{
	int rc = member->made ? 0 : check_expendable(vol, member, force);

	return rc || force ? rc : member_check_durable(member, "PMRAID_JOIN_FORCE");
}

int replacement_verify(const struct pmraid *vol, struct member *member)
{
	if (!member_is_deleted(member) && !member_has_vanished(member) &&
	    member_is_claimed(member, grow_claim_of(vol)))
		return 0;
	return refuse(-EIO, "%s was deleted, cut short or overwritten meanwhile; check it",
		      member->path);
}

int replacement_prepare(struct pmraid *vol, const struct group *group, struct member *member,
			bool force)
{
	int rc = replacement_check(vol, member, force);

	if (!rc)
		rc = replacement_check_size(group, member);
	return rc ? rc : zero_and_claim(vol, member, claim_of(vol));
}

int replacement_acquire_like(struct pmraid *vol, const struct group *group,
			     const struct group *like, const char *path, bool force,
			     struct member **member)
{
	int rc;

	if (!is_enough(group, group_members(group)->live))
		return refuse(-EIO,
			      "more members are lost than the level tolerates, so there is nothing "
			      "to rebuild from; bring one back and open the volume again");
	rc = replacement_open(vol, path, member);
	if (rc == -ENODATA && !(member_caps_of(path) & MEMBER_MAPPED))
		return -EINVAL;
	if (rc == -ENODATA)
		return refuse(-EINVAL, "%s is too small; remove the file so that it is made anew",
			      path);
	if (rc == -ENOENT)
		rc = make_like_the_others(like, path, member);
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

int replacement_acquire(struct pmraid *vol, const struct group *group, const char *path, bool force,
			struct member **member)
{
	return replacement_acquire_like(vol, group, group, path, force, member);
}
