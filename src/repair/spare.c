/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/spare.h"

#include "assemble/zero.h"
#include "io/full_member.h"
#include "member/space.h"
#include "meta/superblock_io.h"
#include "repair/join.h"
#include "repair/reconnect.h"
#include "repair/replacement.h"

#define NO_SPARE MAX_SPARES

static unsigned spare_at(const struct pmraid *vol, const char *path)
{
	for (unsigned index = 0; index < vol->spare_count; index++)
		if (is_at_path(vol->spares[index], path))
			return index;
	return NO_SPARE;
}

static struct member *take(struct pmraid *vol, unsigned index)
{
	struct member *member = vol->spares[index];

	pthread_mutex_lock(&vol->membership);
	for (vol->spare_count--; index < vol->spare_count; index++)
		vol->spares[index] = vol->spares[index + 1];
	pthread_mutex_unlock(&vol->membership);
	return member;
}

/* What has become of a spare that can no longer be used; or NULL. */
static const char *fate_of(struct member *spare)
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
	for (unsigned index = vol->spare_count; index--;) {
		struct member *spare = vol->spares[index];
		const char *fate = fate_of(spare);

		if (!fate)
			continue;
		take(vol, index);
		event_raise(&vol->events, PMRAID_EVENT_SPARE_DROPPED,
			    (struct subject){ .slot = PMRAID_NO_SLOT, .member = spare },
			    "a spare %s, and is dropped; add another", fate);
		member_close(spare);
	}
}

/* A spare need only suit some group. */
static const struct group *smallest_group(const struct pmraid *vol)
{
	const struct group *smallest = vol->groups;

	for (unsigned i = 1; i < vol->group_count; i++)
		if (vol->groups[i].data_bytes < smallest->data_bytes)
			smallest = &vol->groups[i];
	return smallest;
}

static int label_spare(struct pmraid *vol, struct member *member)
{
	struct pending pending;

	member->spare = true;
	member->data_offset = METADATA_BYTES;
	pending_init(&pending);
	pthread_mutex_lock(&vol->membership);
	for (unsigned copy = 0; copy < 2; copy++)
		superblock_write(member, &vol->state, vol->encoded, &pending);
	pending_fence(&pending, FENCE_CREATED); /* it is a spare after a power cut, too */
	if (!damage_is_fatal(&member->damage))
		vol->spares[vol->spare_count++] = member;
	pthread_mutex_unlock(&vol->membership);
	return damage_is_fatal(&member->damage)
		       ? refuse(-EIO, "%s %s; use another", member->path, member->damage.cause)
		       : 0;
}

int spare_add(struct pmraid *vol, const char *path, bool force)
{
	struct member *member = seated_at(vol, path);
	int rc;

	if (member)
		return refuse(-EINVAL, "%s is the member in slot %u; use another as a spare", path,
			      member->slot);
	if (spare_at(vol, path) != NO_SPARE)
		return 0;
	if (is_uri(path))
		return refuse(
			-ENOTSUP,
			"a spare cannot be remote; when a slot needs %.768s, use pmraid replace",
			path);
	if (!vol->groups->tolerance)
		return refuse(-EINVAL,
			      "a level without redundancy has nothing to rebuild a spare from; "
			      "use pmraid replace while the member still works");
	if (vol->spare_count == MAX_SPARES)
		return refuse(-EINVAL, "a volume has at most %d spares; remove one first",
			      MAX_SPARES);
	rc = replacement_acquire(vol, smallest_group(vol), path, force, &member);
	if (rc)
		return rc;
	rc = label_spare(vol, member);
	if (rc && member->made)
		member_unmake(member);
	if (rc)
		member_close(member);
	return rc;
}

int spare_remove(struct pmraid *vol, const char *path)
{
	unsigned index = spare_at(vol, path);
	struct member *member;
	int rc;

	if (index == NO_SPARE)
		return refuse(-ENOENT, "%s is not a spare of this volume; see pmraid detail", path);
	member = take(vol, index);
	member->made = false; /* it has a superblock now */
	rc = zero_members(&member, 1, &(struct zeroing){ .whole = false });
	member_close(member);
	return rc;
}

int spare_take(struct pmraid *vol, const struct group *group, const char *path,
	       struct member **member)
{
	unsigned index = spare_at(vol, path);
	int rc = index == NO_SPARE ? 0 : replacement_check_size(group, vol->spares[index]);

	if (index != NO_SPARE && !rc)
		rc = member_allocate(vol->spares[index]);
	*member = index == NO_SPARE || rc ? NULL : take(vol, index);
	return rc;
}

/* One that has none stays a spare, and is tried again. */
static bool has_space(struct pmraid *vol, struct member *spare)
{
	bool lacks = means_no_space(member_check_space(&spare, 1));

	if (lacks)
		no_space_announce(vol, spare);
	return !lacks;
}

/* One on the node of the group's other members keeps a zone local. */
static unsigned best_spare(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);
	bool wants_other_node = vol->state.placement == PMRAID_PLACE_ACROSS_NODES;
	unsigned best = NO_SPARE;
	int best_score = 0;

	for (unsigned index = 0; index < vol->spare_count; index++) {
		struct member *spare = vol->spares[index];
		int score = 0;

		if (spare->bytes < group->data_offset + group->data_bytes || !has_space(vol, spare))
			continue;
		for (unsigned i = 0; i < set->count; i++)
			if (set->all[i]->node == spare->node)
				score += wants_other_node ? -1 : 1;
		if (best == NO_SPARE || score > best_score) {
			best = index;
			best_score = score;
		}
	}
	return best;
}

/* Return: the spare, or NO_SPARE. */
static unsigned find_match(const struct repair *repair, unsigned *slot)
{
	struct pmraid *vol = repair->vol;
	unsigned index = NO_SPARE;

	pthread_mutex_lock(&vol->membership);
	for (*slot = 0; vol->spare_count && *slot < vol->slot_count; ++*slot) {
		const struct group *group = group_of_slot(vol, *slot);

		if (vol->state.slots[*slot].failed && !vol->seats[*slot].joiner &&
		    is_enough(group, group_members(group)->live) &&
		    !reconnect_awaits(repair, *slot))
			index = best_spare(vol, group);
		if (index != NO_SPARE)
			break;
	}
	if (index != NO_SPARE && reserve_metadata_space(vol))
		index = NO_SPARE;
	pthread_mutex_unlock(&vol->membership);
	return index;
}

bool spare_is_due(const struct repair *repair)
{
	unsigned slot;

	return find_match(repair, &slot) != NO_SPARE;
}

void spares_activate(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	unsigned slot;

	if (spare_is_due(repair))
		spares_verify(vol);
	for (unsigned index = find_match(repair, &slot); index != NO_SPARE;
	     index = find_match(repair, &slot)) {
		struct member *spare = take(vol, index);
		int rc;

		(void)member_allocate(spare); /* the rebuild waits for whatever this leaves out */
		rc = join_begin(repair, slot, spare, false);
		if (!rc)
			continue;
		repair_keep_error(repair, rc);
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FAILED,
			    (struct subject){ .slot = slot, .member = spare },
			    "a spare could not take slot %u: %s", slot, pmraid_errormsg());
	}
}
