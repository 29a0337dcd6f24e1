/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/full_member.h"

#include "group/span.h"
#include "member/bounce.h"
#include "member/space.h"

/* A shortage that lasts makes one event in this time. */
#define EVENT_GAP_NS (10 * UINT64_C(1000000000))

void no_space_announce(struct pmraid *vol, const struct member *member)
{
	uint64_t now = monotonic_ns();
	uint64_t told = atomic_load(&vol->shortage.told_ns);

	atomic_store(&vol->shortage.met_ns, now);
	if ((!told || now >= told + EVENT_GAP_NS) &&
	    atomic_compare_exchange_strong(&vol->shortage.told_ns, &told, now))
		event_raise(&vol->events, PMRAID_EVENT_NO_SPACE,
			    (struct subject){ .slot = member->spare ? PMRAID_NO_SLOT : member->slot,
					      .member = member },
			    "a %s has no space on its file system; free some",
			    member->spare ? "spare" : "member");
}

int no_space_report(struct pmraid *vol, const struct member *member)
{
	no_space_announce(vol, member);
	return refuse(-ENOSPC,
		      "no space for %.768s, which has holes or shares blocks with a copy; free "
		      "some space on its file system, and try again",
		      member->path);
}

static unsigned list_seated(const struct pmraid *vol, struct member *members[2 * MAX_SLOTS])
{
	unsigned count = 0;

	for (const struct seat *seat = vol->seats; seat < vol->seats + vol->slot_count; seat++) {
		if (seat->holder && !damage_is_fatal(&seat->holder->damage))
			members[count++] = seat->holder;
		if (seat->joiner && !damage_is_fatal(&seat->joiner->damage))
			members[count++] = seat->joiner;
	}
	return count;
}

/* Other errors are left to the I/O that meets them, which can tell poison from a lost member. */
int meta_reserve_space(struct pmraid *vol)
{
	struct member *members[2 * MAX_SLOTS];
	unsigned count = list_seated(vol, members);
	int rc = member_check_space(members, count);

	for (unsigned i = 0; !means_no_space(rc) && i < count; i++)
		rc = member_allocate(members[i]);
	if (means_no_space(rc))
		return refuse(-ENOSPC,
			      "%.800s (the members have holes or share blocks with a copy; reading "
			      "them needs no space)",
			      pmraid_errormsg());
	/* A spare that gets none now is passed over until it can. */
	for (unsigned i = 0; i < vol->spare_count; i++)
		if (means_no_space(member_allocate(vol->spares[i])))
			no_space_announce(vol, vol->spares[i]);
	return 0;
}

int reserve_metadata_space(struct pmraid *vol)
{
	struct member *members[2 * MAX_SLOTS];
	unsigned count = list_seated(vol, members);

	for (unsigned i = 0; i < count; i++)
		if (means_no_space(member_allocate_metadata(members[i])) &&
		    !member_has_vanished(members[i]))
			return no_space_report(vol, members[i]);
	return 0;
}

int write_back_row(struct pmraid *vol, struct group *group, uint64_t offset)
{
	const struct member *behind = row_write_back_bounced(group, group_members(group), offset);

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
