/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/doubt.h"

#include "meta/query.h"
#include "meta/vanished.h"

void doubt_init(struct doubt *doubt, struct pmraid *vol)
{
	*doubt = (struct doubt){ .cursor = events_end(&vol->events),
				 .epoch = meta_summary(vol).epoch };
}

/* A group is read from a remote member only while it has no local one. */
static bool may_have_been_read(struct pmraid *vol, const struct pmraid_event *failure)
{
	unsigned ticket = grace_enter(&vol->grace);
	bool has_local = group_members(group_of_slot(vol, failure->slot))->local;

	grace_leave(&vol->grace, ticket);
	return *failure->path && (!has_local || member_caps_of(failure->path) & MEMBER_MAPPED);
}

/* Events that were dropped may have told of a failure, even one that has been repaired since. */
static bool may_hide_a_failure(struct doubt *doubt, struct pmraid *vol)
{
	struct meta_summary now = meta_summary(vol);
	bool changed = now.epoch != doubt->epoch;

	doubt->epoch = now.epoch;
	return changed || now.failed_slots;
}

void doubt_follow(struct doubt *doubt, struct pmraid *vol)
{
	struct pmraid_event event;

	for (event.sz = sizeof(event); events_read(&vol->events, &doubt->cursor, &event);)
		if (event.type == PMRAID_EVENT_RANGE_IN_DOUBT ||
		    (event.type == PMRAID_EVENT_MEMBER_FAILED && may_have_been_read(vol, &event)) ||
		    (event.type == PMRAID_EVENT_MISSED && may_hide_a_failure(doubt, vol)))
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
