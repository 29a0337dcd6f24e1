/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/find_writer.h"

#include "assemble/assemble.h"
#include "assemble/scan.h"
#include "control/control.h"
#include "meta/query.h"

/*
 * A member that has no lock stores the token in its bytes. The token stays after its writer has
 * gone, and is in any copy of the member, so the writer must confirm the member's path.
 */
static int find_by_stored_token(struct pmraid *vol, const struct member *member)
{
	struct request request = { .call = CALL_MEMBER_INFO, .number = member->slot };
	uint64_t token = member_find_token(member);
	union answer answer;

	if (!token || control_connect(token, &vol->client))
		return -ECONNREFUSED;
	if (!control_call(vol->client, &request, &answer) &&
	    !strncmp(answer.member.path, member->path, sizeof(answer.member.path)))
		return 0;
	control_disconnect(vol->client);
	vol->client = NULL;
	return -ECONNREFUSED;
}

int find_writer(struct pmraid *vol)
{
	struct member_list members;

	volume_list_members(vol, &members);
	for (unsigned i = 0; i < members.count; i++) {
		uint64_t token =
			members.at[i]->caps & MEMBER_LOCKED ? member_find_token(members.at[i]) : 0;

		if (token)
			return control_connect(token, &vol->client);
	}
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++) {
		const struct member *holder = meta_slot(vol, slot).holder;

		if (holder && !(holder->caps & MEMBER_LOCKED) && !find_by_stored_token(vol, holder))
			return 0;
	}
	return refuse(-EBUSY,
		      "the volume is in use by a handle that is read-only or has no service "
		      "thread; close that one first");
}

bool find_writer_locally(const char *const names[], size_t count,
			 const struct pmraid_open_opts *opts, struct pmraid **vol)
{
	struct pmraid_open_opts inspect = { .flags = opts->flags | PMRAID_OPEN_INSPECT };
	const char *local[MAX_CANDIDATES];
	size_t kept = 0;

	if (count > MAX_CANDIDATES || check_names(names, count))
		return false;
	/* A misspelt URI, such as one without its slashes, stays in so that it is refused. */
	for (size_t i = 0; i < count; i++)
		if (member_caps_of(names[i]) & MEMBER_LOCKED || !strstr(names[i], "://"))
			local[kept++] = names[i];
	if (!kept || kept == count || volume_assemble(local, kept, &inspect, vol))
		return false;
	if (!find_writer(*vol))
		return true;
	volume_discard(*vol);
	*vol = NULL;
	return false;
}
