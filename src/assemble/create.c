/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a volume. Everything that can be refused is refused before anything changes. */
#include <stdlib.h>
#include <time.h>
#include <uuid/uuid.h>

#include "assemble/alias.h"
#include "assemble/assemble.h"
#include "assemble/plan.h"
#include "assemble/scan.h"
#include "assemble/zero.h"
#include "meta/query.h"
#include "meta/superblock_io.h"

struct creation {
	const struct pmraid_create_opts *opts;
	struct pmraid *vol;
	struct membership *membership; /* until meta_open() takes it, with the members */
	unsigned count;
	struct member *members[MAX_SLOTS];
	struct member_identity identities[MAX_SLOTS];
};

static int refuse_too_small(const char *path)
{
	return refuse(
		-EINVAL, "%s is smaller than the 32 MiB that a member needs; enlarge it%s", path,
		member_caps_of(path) & MEMBER_MAPPED ? ", or remove it so that it is made anew"
						     : " on its server");
}

static int open_or_plan(const struct creation *creation, const char *path, struct member **member)
{
	int rc = check_remote_level(path, creation->opts->level);

	if (!rc)
		rc = member_open(path, MEMBER_WRITE,
				 &(struct connect_opts){ creation->vol->timeout_ms, NULL }, member);

	if (rc == -ENODATA)
		return refuse_too_small(path);
	if (rc != -ENOENT)
		return rc;
	if (!creation->opts->member_bytes)
		return refuse(-EINVAL,
			      "%s does not exist; to have it made, give its size as member_bytes",
			      path);
	return member_plan(path, creation->opts->member_bytes, member);
}

static int add_member(struct creation *creation, const char *name)
{
	struct member_identity *identity = &creation->identities[creation->count];
	char *path;
	int rc = member_resolve(name, &path);

	if (rc)
		return rc;
	rc = member_identify(path, identity);
	for (unsigned i = 0; !rc && i < creation->count; i++)
		if (same_identity(identity, &creation->identities[i]))
			rc = refuse_twice(creation->members[i]->path, path);
	if (!rc)
		rc = open_or_plan(creation, path, &creation->members[creation->count]);
	if (!rc)
		creation->members[creation->count++]->kernel = creation->vol->kernel;
	free(path);
	return rc;
}

static int refuse_data(struct member *member)
{
	struct superblock *superblock;
	int copies = superblock_read(member, &superblock);

	free(superblock);
	if (copies == -ENXIO)
		return copies;
	return refuse(-EEXIST,
		      "%s holds data%s; if it can go, overwrite it with PMRAID_CREATE_FORCE",
		      member->path, copies > 0 ? ": it is a member of a volume" : "");
}

static int check_member(const struct creation *creation, struct member *member)
{
	bool force = creation->opts->flags & PMRAID_CREATE_FORCE;

	if (!member_is_planned(member)) {
		if (!force && member_holds_data(member))
			return refuse_data(member);
		if (member->bytes < MIN_MEMBER_BYTES)
			return refuse_too_small(member->path);
	}
	/*
	 * Durability is checked last, so that nobody is told to use force without being told of the
	 * data that it would erase.
	 */
	return force ? 0 : member_check_durable(member, "PMRAID_CREATE_FORCE");
}

static int plan(struct creation *creation, const char *const names[], size_t count)
{
	struct state *state = &creation->membership->state;
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = add_member(creation, names[i]);
	for (unsigned i = 0; !rc && i < creation->count; i++)
		rc = check_member(creation, creation->members[i]);
	if (!rc)
		rc = plan_shape(creation->opts, creation->members, creation->count, state);
	if (!rc)
		rc = member_check_space(creation->members, creation->count);
	if (rc)
		return rc;
	uuid_generate_random(state->uuid);
	if (creation->opts->name)
		memcpy(state->name, creation->opts->name, strlen(creation->opts->name) + 1);
	state->created = (uint64_t)time(NULL);
	state->log_seed = random_id();
	return volume_set_geometry(creation->vol, state);
}

static int allocate(struct creation *creation)
{
	const struct pmraid_create_opts *opts = creation->opts;
	uint64_t total = 0;
	uint64_t done = 0;
	int rc = 0;

	for (unsigned i = 0; i < creation->count; i++)
		total += member_is_planned(creation->members[i]) ? opts->member_bytes : 0;
	for (unsigned i = 0; !rc && i < creation->count; i++) {
		struct member *planned = creation->members[i];
		struct member *made;

		if (!member_is_planned(planned)) {
			rc = member_allocate(planned);
			continue;
		}
		rc = member_make(planned->path, opts->member_bytes, NULL, &made);
		if (rc)
			break;
		member_close(planned);
		made->kernel = creation->vol->kernel;
		creation->members[i] = made;
		done += opts->member_bytes;
		if (opts->progress)
			opts->progress(opts->progress_arg, done, total);
	}
	return rc;
}

/* Puts the members in their slots, and hands them to meta/, which closes them from then on. */
static int hand_over(struct creation *creation)
{
	struct membership *membership = creation->membership;

	creation->membership = NULL;
	for (unsigned slot = 0; slot < creation->count; slot++) {
		struct member *member = creation->members[slot];

		uuid_generate_random(member->uuid);
		memcpy(membership->state.slots[slot].holder, member->uuid, UUID_BYTES);
		volume_adopt(creation->vol, member, slot);
		membership->slots[slot].holder = member;
		/* A dry run keeps no file open or locked. */
		if (creation->vol->access == MEMBER_INSPECT && member->base)
			member_release(member);
	}
	return meta_open(creation->vol, membership);
}

static int make(struct creation *creation)
{
	const struct pmraid_create_opts *opts = creation->opts;
	struct zeroing zeroing = { true, opts->progress, opts->progress_arg, 0 };
	int rc = check_distinct(creation->members, creation->count);

	if (!rc)
		rc = allocate(creation);
	if (!rc)
		rc = hand_over(creation);
	if (!rc)
		rc = zero_members(creation->members, creation->count, &zeroing);
	for (unsigned slot = 0; !rc && slot < creation->count; slot++)
		rc = zero_sums(group_of_slot(creation->vol, slot), creation->members[slot]);
	return rc ? rc : meta_write_first_epoch(creation->vol);
}

/* Accepts NULL. */
static void unmake(struct member *member)
{
	if (member && member->made && member->base)
		member_unmake(member);
}

void volume_unmake(struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++)
		unmake(meta_slot(vol, slot).holder);
}

static void undo(struct creation *creation)
{
	for (unsigned i = 0; i < creation->count; i++) {
		unmake(creation->members[i]);
		if (creation->membership)
			member_close(creation->members[i]);
	}
	free(creation->membership);
	volume_discard(creation->vol);
}

int volume_create(const char *const names[], size_t count, const struct pmraid_create_opts *opts,
		  struct pmraid **made)
{
	bool dry = opts->flags & PMRAID_CREATE_DRY_RUN;
	struct creation creation = { .opts = opts };
	int rc = check_names(names, count);

	if (!rc)
		rc = plan_check_options(opts, count);
	if (!rc)
		rc = volume_new(dry ? MEMBER_INSPECT : MEMBER_WRITE, opts->flags, opts->timeout_ms,
				&creation.vol);
	if (rc)
		return rc;
	creation.membership = calloc(1, sizeof(*creation.membership));
	rc = creation.membership ? meta_new(creation.vol) : no_memory();
	if (!rc)
		rc = plan(&creation, names, count);
	if (!rc)
		rc = dry ? hand_over(&creation) : make(&creation);
	if (rc)
		undo(&creation);
	else
		*made = creation.vol;
	return rc;
}
