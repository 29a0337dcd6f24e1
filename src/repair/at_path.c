/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/at_path.h"

#include "assemble/scan.h"

bool is_at_path(const struct member *member, const char *path)
{
	struct member_identity identities[2];

	if (member && !(member->caps & member_caps_of(path) & MEMBER_MAPPED))
		return !strcmp(member->path, path);

	return member && !member_is_deleted(member) &&
	       !member_identify(member->path, &identities[0]) &&
	       !member_identify(path, &identities[1]) &&
	       same_identity(&identities[0], &identities[1]);
}

struct member *member_at(const struct pmraid *vol, const char *path)
{
	struct member_list members;

	volume_list_members(vol, &members);
	for (unsigned i = 0; i < members.count; i++)
		if (is_at_path(members.at[i], path))
			return members.at[i];
	return NULL;
}
