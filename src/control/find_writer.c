/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/find_writer.h"

#include "assemble/scan.h"
#include "control/control.h"

/* A remote member keeps a token after its writer has gone, and so does a copy of it. */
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

static uint64_t find_local_token(const struct member *member)
{
	return member && !member->link ? member_find_token(member) : 0;
}

int find_writer(struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->slot_count; slot++) {
		uint64_t token = find_local_token(vol->seats[slot].holder);

		if (!token)
			token = find_local_token(vol->seats[slot].joiner);

		if (token)
			return control_connect(token, &vol->client);
	}
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		if (vol->seats[slot].holder && vol->seats[slot].holder->link &&
		    !find_by_stored_token(vol, vol->seats[slot].holder))
			return 0;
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
	for (size_t i = 0; i < count; i++)
		if (!is_uri(names[i]))
			local[kept++] = names[i];
	if (!kept || kept == count || volume_assemble(local, kept, &inspect, vol))
		return false;
	if (!find_writer(*vol))
		return true;
	volume_free(*vol);
	*vol = NULL;
	return false;
}
