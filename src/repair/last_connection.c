/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/last_connection.h"

#include "repair/replacement.h"

void last_connection_init(struct last_connection *last_connection, struct pmraid *vol,
			  const char *uri)
{
	struct member *member;

	*last_connection = (struct last_connection){ .slot = PMRAID_NO_SLOT, .rest = DRAIN_UNSURE };
	pthread_mutex_lock(&vol->membership);
	member = seated_at(vol, uri);
	/* Recovery, which comes before any of this, may have let go of it already. */
	for (struct member *gone = vol->departed; !member && gone; gone = gone->next_departed)
		if (gone->link && !strcmp(gone->path, uri))
			member = gone;
	pthread_mutex_unlock(&vol->membership);
	if (member)
		last_connection_start(last_connection, member, member->slot);
}

void last_connection_start(struct last_connection *last_connection, struct member *member,
			   unsigned slot)
{
	*last_connection =
		(struct last_connection){ .member = member, .slot = slot, .rest = DRAIN_BUSY };
	memcpy(last_connection->uuid, member->uuid, UUID_BYTES);
}

bool last_connection_is(const struct last_connection *last_connection, const struct member *member)
{
	return last_connection->slot != PMRAID_NO_SLOT && !last_connection->superseded &&
	       !memcmp(last_connection->uuid, member->uuid, UUID_BYTES);
}

enum drain_result last_connection_update(struct last_connection *last_connection,
					 struct pmraid *vol, uint64_t wait_ms)
{
	if (!last_connection->member)
		return last_connection->rest;
	pthread_mutex_lock(&vol->membership);
	last_connection->left = last_connection->member->released;
	pthread_mutex_unlock(&vol->membership);
	if (!last_connection->left)
		return DRAIN_BUSY;
	memcpy(last_connection->acked_writes, last_connection->member->acked_writes,
	       sizeof(last_connection->acked_writes));
	last_connection->rest = link_drain(last_connection->member->link, wait_ms);
	if (last_connection->rest != DRAIN_BUSY)
		last_connection->member = NULL;
	return last_connection->rest;
}
