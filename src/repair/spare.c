/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/spare.h"

#include "assemble/zero.h"
#include "member/space.h"
#include "meta/query.h"
#include "meta/reserve.h"
#include "meta/spares.h"
#include "repair/endpoint.h"
#include "repair/join.h"
#include "repair/private.h"
#include "repair/replacement.h"

static struct member *spare_at(struct pmraid *vol, const char *path)
{
	struct spare_list spares = meta_spares(vol);

	for (unsigned i = 0; i < spares.count; i++)
		if (is_at_path(spares.at[i], path))
			return spares.at[i];
	return NULL;
}

/* Why a spare can no longer be used, as the rest of a sentence; or NULL if it can. */
static const char *why_unusable(struct member *spare)
{
	if (member_is_deleted(spare))
		return "was deleted";
	if (member_has_vanished(spare))
		return "shrank or went away";
	fingerprints_verify(spare);
	return damage_is_fatal(&spare->damage) ? spare->damage.cause : NULL;
}

void spares_verify(struct pmraid *vol)
{
	struct spare_list spares = meta_spares(vol);

	while (spares.count) {
		struct member *spare = spares.at[--spares.count];
		const char *why = why_unusable(spare);

		if (!why)
			continue;
		meta_take_spare(vol, spare);
		event_raise(&vol->events, PMRAID_EVENT_SPARE_DROPPED,
			    (struct subject){ .slot = PMRAID_NO_SLOT, .member = spare },
			    "a spare %s, and is dropped; add another", why);
		member_close(spare);
	}
}

/* A spare need only be large enough for the smallest group. */
static const struct group *smallest_group(const struct pmraid *vol)
{
	const struct group *smallest = vol->geometry->groups;

	for (unsigned i = 1; i < vol->geometry->group_count; i++)
		if (vol->geometry->groups[i].data_bytes < smallest->data_bytes)
			smallest = &vol->geometry->groups[i];
	return smallest;
}

/* A file that is made for a spare fits every group that can be rebuilt. */
static const struct group *largest_group(const struct pmraid *vol)
{
	const struct group *largest = smallest_group(vol);

	for_each_group (group, vol->geometry)
		if (group->member_bytes > largest->member_bytes &&
		    is_enough(group, group_members(group)->live))
			largest = group;
	return largest;
}

int spare_add(struct pmraid *vol, const char *path, bool force)
{
	struct member *member = member_at(vol, path);
	int rc;

	if (member)
		return refuse(-EINVAL, "%s is the member in slot %u; use another as a spare", path,
			      member->slot);
	if (spare_at(vol, path))
		return 0;
	if (!(member_caps_of(path) & MEMBER_MAPPED))
		return refuse(
			-ENOTSUP,
			"a spare cannot be remote; when a slot needs %.768s, use pmraid replace",
			path);
	if (!vol->geometry->has_redundancy)
		return refuse(-EINVAL,
			      "a level without redundancy has nothing to rebuild a spare from; "
			      "use pmraid replace while the member still works");
	if (meta_spares(vol).count == MAX_SPARES)
		return refuse(-EINVAL, "a volume has at most %d spares; remove one first",
			      MAX_SPARES);
	rc = replacement_acquire_like(vol, smallest_group(vol), largest_group(vol), path, force,
				      &member);
	if (rc)
		return rc;
	rc = meta_add_spare(vol, member);
	if (rc && member->made)
		member_unmake(member);
	if (rc)
		member_close(member);
	return rc;
}

int spare_remove(struct pmraid *vol, const char *path)
{
	struct member *spare = spare_at(vol, path);
	int rc;

	if (!spare)
		return refuse(-ENOENT, "%s is not a spare of this volume; see pmraid detail", path);
	meta_take_spare(vol, spare);
	spare->made = false; /* it has a superblock now, so it is no longer all zeros */
	rc = zero_members(&spare, 1, &(struct zeroing){ .whole = false });
	member_close(spare);
	return rc;
}

int spare_take(struct pmraid *vol, const struct group *group, const char *path,
	       struct member **member)
{
	struct member *spare = spare_at(vol, path);
	int rc;

	*member = NULL;
	if (!spare)
		return 0;
	rc = replacement_check_size(group, spare);
	if (!rc)
		rc = member_allocate(spare);
	if (rc)
		return rc;
	meta_take_spare(vol, spare);
	*member = spare;
	return 0;
}

/* A spare with no space stays a spare, and is tried again. */
static bool has_space(struct pmraid *vol, struct member *spare)
{
	bool lacks = means_no_space(member_check_space(&spare, 1));

	if (lacks)
		no_space_announce(vol, spare);
	return !lacks;
}

/*
 * Prefers a spare on the node of the group's members, which keeps a zone local; or, for
 * across-nodes placement, on another node. Return: NULL if none fits.
 */
static struct member *best_spare(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	bool wants_other_node = vol->geometry->placement == PMRAID_PLACE_ACROSS_NODES;
	struct spare_list spares = meta_spares(vol);
	struct member *best = NULL;
	int best_score = 0;

	for (unsigned index = 0; index < spares.count; index++) {
		struct member *spare = spares.at[index];
		int score = 0;

		if (spare->bytes < group->member_bytes || !has_space(vol, spare))
			continue;
		for (unsigned i = 0; i < set->count; i++)
			if (set->all[i]->node == spare->node)
				score += wants_other_node ? -1 : 1;
		if (!best || score > best_score) {
			best = spare;
			best_score = score;
		}
	}
	return best;
}

/* Finds a failed slot that a spare can take now. Return: the spare, or NULL. */
static struct member *find_match(const struct repair *repair, unsigned *slot)
{
	struct pmraid *vol = repair->vol;

	for (*slot = 0; meta_spares(vol).count && *slot < vol->geometry->slot_count; ++*slot) {
		const struct group *group = group_of_slot(vol, *slot);
		struct slot_summary now = meta_slot(vol, *slot);
		struct member *spare;

		if (!now.recorded.failed || now.joiner ||
		    !is_enough(group, group_members(group)->live) || endpoints_await(repair, *slot))
			continue;
		spare = best_spare(vol, group);
		if (spare)
			return meta_reserve_metadata(vol) ? NULL : spare;
	}
	return NULL;
}

bool spare_is_due(const struct repair *repair)
{
	unsigned slot;

	return find_match(repair, &slot) != NULL;
}

void spares_activate(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	struct member *spare;
	unsigned slot;

	if (spare_is_due(repair))
		spares_verify(vol);
	while ((spare = find_match(repair, &slot))) {
		int rc;

		meta_take_spare(vol, spare);
		(void)member_allocate(spare); /* the rebuild waits for any space still lacking */
		rc = join_begin(repair, slot, spare, JOIN_NEW);
		if (!rc)
			continue;
		job_keep_error(repair, rc);
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FAILED,
			    (struct subject){ .slot = slot, .member = spare },
			    "a spare could not take slot %u: %s", slot, pmraid_errormsg());
	}
}
