/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/reserve.h"

#include "member/space.h"
#include "meta/private.h"

/*
 * Only a lack of space is an error here. Others are left to the I/O that meets them, which can tell
 * poison from a lost member.
 */
static int reserve_all(struct meta *meta)
{
	const struct spare_list *spares = &meta->now->spares;
	struct member_list members;
	int rc;

	membership_list_alive(meta->now, &members);
	rc = member_check_space(members.at, members.count);
	for (unsigned i = 0; !means_no_space(rc) && i < members.count; i++)
		rc = member_allocate(members.at[i]);
	if (means_no_space(rc))
		return refuse(-ENOSPC,
			      "%.800s (the members have holes or share blocks with a copy; reading "
			      "them needs no space)",
			      pmraid_errormsg());
	/* A spare that gets no space now is passed over until there is some. */
	for (unsigned i = 0; i < spares->count; i++)
		if (means_no_space(member_allocate(spares->at[i])))
			no_space_announce(meta->vol, spares->at[i]);
	return 0;
}

int meta_reserve_space(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	rc = reserve_all(meta);
	meta_unlock(meta);
	return rc;
}

int reserve_metadata(struct meta *meta)
{
	struct member_list members;

	membership_list_alive(meta->now, &members);
	for (unsigned i = 0; i < members.count; i++)
		if (means_no_space(member_allocate_metadata(members.at[i])) &&
		    !member_has_vanished(members.at[i]))
			return no_space_report(meta->vol, members.at[i]);
	return 0;
}

int meta_reserve_metadata(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	rc = reserve_metadata(meta);
	meta_unlock(meta);
	return rc;
}
