/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a volume. Everything that can be refused is refused before anything changes. */
#include <stdlib.h>
#include <time.h>
#include <uuid/uuid.h>

#include "assemble/alias.h"
#include "assemble/assemble.h"
#include "assemble/crew.h"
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
	struct member *members[MAX_SLOTS]; /* in slot order once planned, less the empty slots */
	struct member *made[MAX_SLOTS];	   /* the files that are about to replace their plans */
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
				 &(struct connect_opts){ .timeout_ms = creation->vol->timeout_ms },
				 member);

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

static int check_empty(struct member *member)
{
	bool has_data = member_holds_data(member);
	struct superblock *superblock = NULL;
	int copies = has_data ? superblock_read(member, &superblock) : -ENODATA;
	int rc = -ENODATA;

	free(superblock);
	if (copies == -ENXIO)
		return copies;
	if (copies == -ENODATA || copies == -EBADMSG) {
		rc = superblock_read_wiped(member, &superblock);
		free(superblock);
	}
	if (rc == -ENOMEM)
		return no_memory();
	if (rc && !has_data)
		return 0;
	return refuse(-EEXIST, "%s %s; if it can go, overwrite it with PMRAID_CREATE_FORCE",
		      member->path,
		      !rc	   ? RESCUABLE_TEXT
		      : copies > 0 ? "holds data: it is a member of a volume"
				   : "holds data");
}

static int check_member(const struct creation *creation, struct member *member)
{
	bool force = creation->opts->flags & PMRAID_CREATE_FORCE;

	if (!member_is_planned(member)) {
		int rc = force ? 0 : check_empty(member);

		if (rc)
			return rc;
		if (member->bytes < MIN_MEMBER_BYTES)
			return refuse_too_small(member->path);
	}
	/*
	 * Durability is checked last, so that nobody is told to use force without being told of the
	 * data that it would erase.
	 */
	return force ? 0 : member_check_durable(member, "PMRAID_CREATE_FORCE");
}

/* Shapes the volume, and records each empty slot as one whose member has failed. */
static int shape(struct creation *creation, const char *const names[], unsigned count)
{
	struct state *state = &creation->membership->state;
	struct member *slots[MAX_SLOTS] = { NULL };
	unsigned next = 0;
	int rc;

	for (unsigned i = 0; i < count; i++)
		slots[i] = names[i] ? creation->members[next++] : NULL;
	rc = plan_shape(creation->opts, slots, count, state);
	next = 0;
	for (unsigned slot = 0; !rc && slot < count; slot++) {
		uuid_generate_random(state->slots[slot].holder);
		state->slots[slot].failed = !slots[slot];
		if (slots[slot])
			creation->members[next++] = slots[slot];
	}
	return rc;
}

static int plan(struct creation *creation, const char *const names[], size_t count)
{
	struct state *state = &creation->membership->state;
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = names[i] ? add_member(creation, names[i]) : 0;
	for (unsigned i = 0; !rc && i < creation->count; i++)
		rc = check_member(creation, creation->members[i]);
	if (!rc)
		rc = shape(creation, names, (unsigned)count);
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

/* NULL if the caller's thread is to do all the work. */
static const struct topology *topology_for_threads(const struct creation *creation)
{
	return creation->opts->flags & PMRAID_OPEN_NO_THREAD ? NULL : &creation->vol->topology;
}

static int allocate_member(struct crew *crew, size_t index, void *arg)
{
	struct creation *creation = arg;
	struct member *member = creation->members[index];
	uint64_t bytes = creation->opts->member_bytes;
	int rc;

	if (!member_is_planned(member))
		return member_allocate(member);
	rc = member_make(member->path, bytes, NULL, &creation->made[index]);
	if (!rc)
		(void)crew_advance(crew, bytes);
	return rc;
}

/* A progress callback may remove the new files and exit, so none may appear after it is called. */
static bool has_appeared(const struct member *member)
{
	struct member_identity identity;

	return !member_is_planned(member) ||
	       (!member_identify(member->path, &identity) && !identity.leaf[0]);
}

static int allocate(struct creation *creation)
{
	const struct pmraid_create_opts *opts = creation->opts;
	struct chore chore = { .members = creation->members,
			       .count = creation->count,
			       .work = allocate_member,
			       .arg = creation,
			       .topology = topology_for_threads(creation),
			       .progress = opts->progress,
			       .progress_arg = opts->progress_arg,
			       .may_report = has_appeared };
	int rc;

	for (unsigned i = 0; i < creation->count; i++)
		if (member_is_planned(creation->members[i]))
			chore.total_bytes += opts->member_bytes;
	rc = crew_run(&chore);
	for (unsigned i = 0; i < creation->count; i++) {
		if (!creation->made[i])
			continue;
		member_close(creation->members[i]);
		creation->members[i] = creation->made[i];
		creation->members[i]->kernel = creation->vol->kernel;
	}
	return rc;
}

/* Puts the members in their slots, and hands them to meta/, which closes them from then on. */
static int hand_over(struct creation *creation)
{
	struct membership *membership = creation->membership;

	creation->membership = NULL;
	for (unsigned i = 0, slot = 0; i < creation->count; i++, slot++) {
		struct member *member = creation->members[i];

		while (membership->state.slots[slot].failed)
			slot++;
		memcpy(member->uuid, membership->state.slots[slot].holder, UUID_BYTES);
		volume_adopt(creation->vol, member, slot);
		membership->slots[slot].holder = member;
		/* A dry run keeps no file open or locked. */
		if (creation->vol->access == MEMBER_INSPECT && member->base)
			member_release(member);
	}
	return meta_open(creation->vol, membership);
}

static int fill_table(struct crew *crew, size_t index, void *arg)
{
	const struct creation *creation = arg;
	struct member *member = creation->members[index];

	(void)crew;
	return zero_sums(group_of_slot(creation->vol, member->slot), member);
}

static int make(struct creation *creation)
{
	const struct pmraid_create_opts *opts = creation->opts;
	struct zeroing zeroing = { .whole = true,
				   .progress = opts->progress,
				   .progress_arg = opts->progress_arg,
				   .topology = topology_for_threads(creation) };
	int rc = check_distinct(creation->members, creation->count);

	if (!rc)
		rc = allocate(creation);
	if (!rc)
		rc = hand_over(creation);
	if (!rc)
		rc = zero_members(creation->members, creation->count, &zeroing);
	if (!rc && opts->flags & PMRAID_CREATE_CHECKSUMS)
		rc = crew_run(&(struct chore){ .members = creation->members,
					       .count = creation->count,
					       .work = fill_table,
					       .arg = creation,
					       .topology = zeroing.topology });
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

static int check_names_or_gaps(const char *const names[], size_t count)
{
	if (!names || !count)
		return check_names(names, count);
	for (size_t i = 0; i < count; i++)
		if (names[i] && !*names[i])
			return refuse(-EINVAL,
				      "member %zu of the list has no name; give its path, or NULL "
				      "for an empty slot",
				      i + 1);
	return 0;
}

int volume_create(const char *const names[], size_t count, const struct pmraid_create_opts *opts,
		  struct pmraid **made)
{
	bool dry = opts->flags & PMRAID_CREATE_DRY_RUN;
	struct creation creation = { .opts = opts };
	int rc = opts->flags & PMRAID_CREATE_DEGRADED ? check_names_or_gaps(names, count)
						      : check_names(names, count);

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
