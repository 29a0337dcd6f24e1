/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/last_connection.h"

#include "repair/replacement.h"

void former_init(struct former *former, struct pmraid *vol, const char *uri)
{
	struct member *member;

	*former = (struct former){ .slot = PMRAID_NO_SLOT, .rest = LINK_UNSURE };
	pthread_mutex_lock(&vol->membership);
	member = seated_at(vol, uri);
	/* Recovery, which comes before any of this, may have let go of it already. */
	for (struct member *gone = vol->retired; !member && gone; gone = gone->next_retired)
		if (gone->link && !strcmp(gone->path, uri))
			member = gone;
	pthread_mutex_unlock(&vol->membership);
	if (member)
		former_follow(former, member, member->slot);
}

void former_follow(struct former *former, struct member *member, unsigned slot)
{
	*former = (struct former){ .member = member, .slot = slot, .rest = LINK_BUSY };
	memcpy(former->uuid, member->uuid, UUID_BYTES);
}

bool former_is(const struct former *former, const struct member *member)
{
	return former->slot != PMRAID_NO_SLOT && !former->superseded &&
	       !memcmp(former->uuid, member->uuid, UUID_BYTES);
}

enum link_rest former_update(struct former *former, struct pmraid *vol, uint64_t wait_ms)
{
	if (!former->member)
		return former->rest;
	pthread_mutex_lock(&vol->membership);
	former->left = former->member->retired;
	pthread_mutex_unlock(&vol->membership);
	if (!former->left)
		return LINK_BUSY;
	memcpy(former->witnesses, former->member->witnesses, sizeof(former->witnesses));
	former->rest = link_drain(former->member->link, wait_ms);
	if (former->rest != LINK_BUSY)
		former->member = NULL;
	return former->rest;
}
