/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/departed.h"

#include "meta/private.h"

void meta_release_departed(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	struct member *newest;

	meta_lock(meta);
	newest = meta->now->departed;
	meta_unlock(meta);
	if (!newest || newest->released)
		return;

	/* I/O with an older member set needs these members intact, so let it finish first. */
	for_each_group (group, vol->geometry)
		group_drain(group);

	meta_lock(meta);
	for (struct member *member = newest; member && !member->released;
	     member = member->next_departed) {
		member_release(member);
		member->released = true;
	}
	meta_unlock(meta);
}

struct member *meta_find_departed(struct pmraid *vol, const char *path)
{
	struct meta *meta = vol->meta;
	struct member *member;

	meta_lock(meta);
	member = meta->now->departed;
	while (member && !(member->caps & MEMBER_RECONNECTS && !strcmp(member->path, path)))
		member = member->next_departed;
	meta_unlock(meta);
	return member;
}

struct reclaim {
	struct meta *meta;
	still_needed_fn *still_needed;
	const void *arg;
};

static bool is_done_with(const struct reclaim *reclaim, const struct member *member)
{
	return member->released && !reclaim->still_needed(member, reclaim->arg);
}

static bool has_something_to_free(const struct reclaim *reclaim)
{
	for (const struct member *member = reclaim->meta->now->departed; member;
	     member = member->next_departed)
		if (is_done_with(reclaim, member))
			return true;
	for_each_group (group, reclaim->meta->vol->geometry)
		if (group_members(group)->older)
			return true;
	return false;
}

/*
 * Starts a grace period, if there is something to free. The lists of departed members and of member
 * sets have the newest first, so their heads mark all that is out of use by now.
 */
static bool begin(const struct reclaim *reclaim)
{
	struct meta *meta = reclaim->meta;
	const struct geometry *geometry = meta->vol->geometry;
	bool worth_it;

	meta_lock(meta);
	worth_it = has_something_to_free(reclaim);
	meta->reclaim.departed = meta->now->departed;
	for (unsigned i = 0; i < geometry->group_count; i++)
		meta->reclaim.sets[i] = atomic_load(&geometry->groups[i].set);
	meta_unlock(meta);
	return worth_it && grace_begin(&meta->vol->grace);
}

/* Takes the members that can be freed off the departed list. Return: a list of those. */
static struct member *take_members(const struct reclaim *reclaim)
{
	struct member **next = &reclaim->meta->now->departed;
	struct member *taken = NULL;

	while (*next != reclaim->meta->reclaim.departed)
		next = &(*next)->next_departed;
	while (*next) {
		struct member *member = *next;

		if (is_done_with(reclaim, member)) {
			*next = member->next_departed;
			member->next_departed = taken;
			taken = member;
		} else {
			next = &member->next_departed;
		}
	}
	return taken;
}

static void finish(const struct reclaim *reclaim)
{
	struct meta *meta = reclaim->meta;
	const struct geometry *geometry = meta->vol->geometry;
	struct member *member;

	for (unsigned i = 0; i < geometry->group_count; i++)
		group_free_older(&geometry->groups[i], meta->reclaim.sets[i]);
	meta_lock(meta);
	member = take_members(reclaim);
	meta_unlock(meta);
	while (member) {
		struct member *next = member->next_departed;

		member_close(member);
		member = next;
	}
}

void meta_reclaim(struct pmraid *vol, still_needed_fn *still_needed, const void *arg)
{
	struct meta *meta = vol->meta;
	const struct reclaim reclaim = { meta, still_needed, arg };

	meta_release_departed(vol);
	/* A grace period that was already under way does not cover what has left since it began. */
	for (unsigned periods = 0; periods < 2; periods++) {
		if (!meta->reclaim.waiting)
			meta->reclaim.waiting = begin(&reclaim);
		if (!meta->reclaim.waiting || !grace_is_over(&vol->grace))
			return;
		finish(&reclaim);
		meta->reclaim.waiting = false;
	}
}
