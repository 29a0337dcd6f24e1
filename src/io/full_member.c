/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/full_member.h"

#include "group/span.h"
#include "member/bounce.h"
#include "member/space.h"
#include "meta/observer.h"
#include "meta/query.h"

/* A writable map shows the primary's file, and a bounce page would land over the stores there. */
static void announce_bounced_primaries(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);

	for (const struct primary *primary = set->primaries;
	     primary < set->primaries + set->primary_count; primary++) {
		struct member *member = set->holder[primary->position];

		for (uint64_t at = member ? bounce_next(member, group->data_offset + primary->start)
					  : UINT64_MAX;
		     at < group->data_offset + primary->end;
		     at = bounce_next(member, at + member->align))
			meta_announce_bad(vol, group, bit(primary->position),
					  (struct span){ at - group->data_offset, member->align });
	}
}

int write_back_row(struct pmraid *vol, struct group *group, uint64_t offset)
{
	const struct member *behind;

	announce_bounced_primaries(vol, group);
	behind = row_write_back_all_bounced(group, group_members(group), offset);
	return behind ? no_space_report(vol, behind) : 0;
}

int write_back_group(struct pmraid *vol, struct group *group)
{
	const struct member_set *set = group_members(group);
	int error = 0;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		for (uint64_t at = bounce_next(member, 0); at != UINT64_MAX;
		     at = bounce_next(member, at + member->align)) {
			uint64_t offset = at - group->data_offset;
			struct lock *lock = row_lock(group, offset >> group->row_shift);

			lock_take(lock);
			if (write_back_row(vol, group, offset))
				error = -ENOSPC;
			lock_drop(lock);
		}
	}
	return error;
}

int check_space_for_retry(struct pmraid *vol, const struct group *group)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++)
		if (member_still_lacks_space(set->all[i]))
			return no_space_report(vol, set->all[i]);
	return 0;
}

int admit_repair(struct pmraid *vol)
{
	int rc = meta_admit(vol, ALLOW_WRITES);

	return rc == -ENOSPC && meta_summary(vol).in_use ? 0 : rc;
}
