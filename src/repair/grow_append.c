/* SPDX-License-Identifier: BSD-3-Clause */
/* Planning further zones, and getting their new members ready. */
#include <errno.h>
#include <stdlib.h>

#include "assemble/alias.h"
#include "assemble/plan.h"
#include "assemble/scan.h"
#include "meta/meta.h"
#include "meta/spares.h"
#include "repair/growth.h"
#include "repair/private.h"
#include "repair/replacement.h"

/* The smallest member of the last group, which a new file takes after; NULL if it has none. */
static const struct member *find_model(const struct pmraid *vol)
{
	const struct member_set *set =
		group_members(&vol->geometry->groups[vol->geometry->group_count - 1]);
	const struct member *model = NULL;

	for (unsigned i = 0; i < set->count; i++)
		if (!model || set->all[i]->bytes < model->bytes)
			model = set->all[i];
	return model;
}

static int check_is_new(struct pmraid *vol, const char *const paths[], size_t index)
{
	const struct member *member = member_at(vol, paths[index]);
	struct spare_list spares = meta_spares(vol);
	struct member_identity identities[2];
	int rc = member_identify(paths[index], &identities[0]);

	if (member)
		return refuse(-EINVAL, "%s is the member in slot %u; a new zone needs new members",
			      paths[index], member->slot);
	for (unsigned i = 0; i < spares.count; i++)
		if (is_at_path(spares.at[i], paths[index]))
			return refuse(-EINVAL, "%s is a spare; remove it with pmraid spare first",
				      paths[index]);
	for (size_t i = 0; !rc && i < index; i++)
		if (!member_identify(paths[i], &identities[1]) &&
		    same_identity(&identities[0], &identities[1]))
			rc = refuse_twice(paths[i], paths[index]);
	return rc;
}

static int open_or_plan(struct pmraid *vol, const char *path, uint64_t file_bytes, bool force,
			struct growth *growth)
{
	struct member *member;
	int rc = replacement_open(vol, path, &member);

	if (rc == -ENOENT)
		rc = member_plan(path, file_bytes, &member);
	if (rc)
		return rc == -ENODATA ? -EINVAL : rc;
	growth->members[growth->count++] = member;
	member->kernel = vol->kernel;
	if (member->bytes < MIN_MEMBER_BYTES)
		return refuse(-EINVAL,
			      "%s is smaller than the 32 MiB that a member needs; enlarge it",
			      path);
	rc = replacement_check(vol, member, force);
	if (!rc && !force && slot_held_by(&growth->state, member->uuid) != PMRAID_NO_SLOT)
		return refuse(
			-EEXIST,
			"%.700s is the failed member of slot %u; re-add it, or if its data can "
			"go, overwrite it with PMRAID_JOIN_FORCE",
			path, slot_held_by(&growth->state, member->uuid));
	return rc;
}

/* The new zones are shaped as a volume of their own would be. */
static int add_zones(struct growth *growth, const struct pmraid_create_opts *opts)
{
	struct shape_change *change = &growth->change;
	struct state *alone = calloc(1, sizeof(*alone));
	int rc = alone ? plan_shape(opts, growth->members, growth->count, alone) : no_memory();

	for (unsigned zone = 0; !rc && zone < alone->zone_count; zone++)
		change->zones[change->zone_count++] = alone->zones[zone];
	change->renumbering.added = growth->count;
	free(alone);
	return rc;
}

static int prepare_member(struct pmraid *vol, struct growth *growth, unsigned index)
{
	struct member **member = &growth->members[index];
	int rc = 0;

	if (member_is_planned(*member)) {
		struct member *made;

		rc = member_make((*member)->path, (*member)->bytes, find_model(vol), &made);
		if (rc)
			return rc;
		member_close(*member);
		*member = made;
	}
	rc = replacement_zero_for_grow(vol, *member);
	(*member)->data_offset = (*member)->bytes; /* so that a store clears poison anywhere */
	growth->zeros_from[index] = (*member)->made ? 0 : UINT64_MAX;
	growth->change.added[index] = (struct slot_state){ .failed = false };
	memcpy(growth->change.added[index].holder, (*member)->uuid, UUID_BYTES);
	if (!rc && vol->flags & PMRAID_OPEN_PREFAULT)
		member_prefault(*member);
	return rc;
}

static int check_count(const struct state *state, const struct pmraid_create_opts *opts,
		       size_t count)
{
	if (count > MAX_SLOTS - state->slot_count)
		return refuse(-EINVAL,
			      "a volume has at most %d members, and this one has %u already",
			      MAX_SLOTS, state->slot_count);
	if (!plan_check_options(opts, count))
		return 0;
	return refuse(-EINVAL, "new members make a zone of their own: %.800s%s", pmraid_errormsg(),
		      state->level == PMRAID_LEVEL_1 ? "; for a further copy, use pmraid attach"
						     : "; no data moves to widen a zone");
}

int plan_appending(struct repair *repair, struct growth *growth, const char *const paths[],
		   size_t count, uint64_t member_bytes, bool force)
{
	struct pmraid *vol = repair->vol;
	const struct state *state = &growth->state;
	const struct member *model = find_model(vol);
	const struct pmraid_create_opts opts = {
		.flags = state_has_sums(state) ? PMRAID_CREATE_CHECKSUMS : 0,
		.level = state->level,
		.placement = state->placement,
		.chunk_bytes = state->zones[0].chunk_bytes,
		.page_bytes = state->page_bytes,
	};
	struct pmraid_create_opts limited = opts;
	int rc = check_count(state, &opts, count);

	growth->appends = true;
	limited.limit_bytes = member_bytes;
	if (!member_bytes)
		member_bytes = model ? model->bytes : MIN_MEMBER_BYTES;
	for (size_t i = 0; !rc && i < count; i++)
		rc = check_is_new(vol, paths, i);
	for (size_t i = 0; !rc && i < count; i++)
		rc = open_or_plan(vol, paths[i], member_bytes, force, growth);
	if (!rc)
		rc = add_zones(growth, &limited);
	if (!rc)
		rc = member_check_space(growth->members, growth->count);
	if (!rc)
		rc = meta_admit(vol, ALLOW_WRITES);
	if (!rc)
		rc = check_distinct(growth->members, growth->count);
	for (unsigned i = 0; !rc && i < growth->count; i++)
		rc = prepare_member(vol, growth, i);
	return rc;
}
