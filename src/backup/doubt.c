/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/doubt.h"

#include "meta/query.h"
#include "meta/vanished.h"

void doubt_init(struct doubt *doubt, struct pmraid *vol)
{
	*doubt = (struct doubt){ .cursor = events_end(&vol->events) };
}

/* A group is read from a remote member only while it has no local one. */
static bool may_have_read_remotely(struct pmraid *vol, const struct pmraid_event *failure)
{
	unsigned ticket = grace_enter(&vol->grace);
	bool has_local = group_members(group_of_slot(vol, failure->slot))->local;

	grace_leave(&vol->grace, ticket);
	return !has_local && *failure->path && !(member_caps_of(failure->path) & MEMBER_MAPPED);
}

void doubt_follow(struct doubt *doubt, struct pmraid *vol)
{
	struct pmraid_event event;

	for (event.sz = sizeof(event); events_read(&vol->events, &doubt->cursor, &event);)
		if (event.type == PMRAID_EVENT_RANGE_IN_DOUBT ||
		    (event.type == PMRAID_EVENT_MEMBER_FAILED &&
		     may_have_read_remotely(vol, &event)) ||
		    (event.type == PMRAID_EVENT_MISSED && meta_summary(vol).failed_slots))
			doubt->raised = true;
}

void doubt_check_members(struct doubt *doubt, struct pmraid *vol)
{
	for_each_group (group, vol->geometry) {
		const struct member_set *set = meta_current_members(vol, group);

		kill_vanished(vol, group);
		for (unsigned i = 0; i < set->count; i++)
			if (set->all[i]->base || !set->local)
				fingerprints_verify(set->all[i]);
		if (member_set_has_dead(set))
			(void)meta_record_failures(vol, group); /* the caller checks what is left */
	}
	doubt_follow(doubt, vol);
}
