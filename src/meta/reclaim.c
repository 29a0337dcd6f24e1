/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/reclaim.h"

#include "repair/reconnect.h"

static bool is_done_with(const struct repair *repair, const struct member *member)
{
	return member->released && member != repair->rebuild.joiner &&
	       !reconnect_still_needs(repair, member);
}

static bool has_something_to_free(const struct repair *repair)
{
	const struct pmraid *vol = repair->vol;

	for (const struct member *member = vol->departed; member; member = member->next_departed)
		if (is_done_with(repair, member))
			return true;
	for (unsigned i = 0; i < vol->group_count; i++)
		if (group_members(&vol->groups[i])->older)
			return true;
	return false;
}

/* Both lists have the newest first, so their heads mark all that is out of use by now. */
static bool begin(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	bool worth_it;

	pthread_mutex_lock(&vol->membership);
	worth_it = has_something_to_free(repair);
	repair->reclaim.members = vol->departed;
	for (unsigned i = 0; i < vol->group_count; i++)
		repair->reclaim.sets[i] = atomic_load(&vol->groups[i].set);
	pthread_mutex_unlock(&vol->membership);
	return worth_it && grace_begin(&vol->grace);
}

/* Return: those that it has taken off the volume's list, as a list of their own. */
static struct member *take_members(const struct repair *repair)
{
	struct member **link = &repair->vol->departed;
	struct member *taken = NULL;

	while (*link != repair->reclaim.members)
		link = &(*link)->next_departed;
	while (*link) {
		struct member *member = *link;

		if (is_done_with(repair, member)) {
			*link = member->next_departed;
			member->next_departed = taken;
			taken = member;
		} else {
			link = &member->next_departed;
		}
	}
	return taken;
}

static void finish(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	struct member *member;

	for (unsigned i = 0; i < vol->group_count; i++)
		group_free_older(&vol->groups[i], repair->reclaim.sets[i]);
	pthread_mutex_lock(&vol->membership);
	member = take_members(repair);
	pthread_mutex_unlock(&vol->membership);
	while (member) {
		struct member *next = member->next_departed;

		member_close(member);
		member = next;
	}
}

void reclaim(struct repair *repair)
{
	meta_release_departed(repair->vol);
	/* A period that was under way does not cover what has left since it began. */
	for (unsigned periods = 0; periods < 2; periods++) {
		if (!repair->reclaim.waiting)
			repair->reclaim.waiting = begin(repair);
		if (!repair->reclaim.waiting || !grace_is_over(&repair->vol->grace))
			return;
		finish(repair);
		repair->reclaim.waiting = false;
	}
}
