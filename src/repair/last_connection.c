/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/last_connection.h"

#include "meta/departed.h"
#include "repair/at_path.h"

void last_connection_init(struct last_connection *last, struct pmraid *vol, const char *uri)
{
	struct member *member;

	*last = (struct last_connection){ .slot = PMRAID_NO_SLOT, .drain = DRAIN_UNSURE };
	member = member_at(vol, uri);
	/* Recovery runs before repair starts, and may have failed the member already. */
	if (!member)
		member = meta_find_departed(vol, uri);
	if (member)
		last_connection_start(last, member, member->slot);
}

void last_connection_start(struct last_connection *last, struct member *member, unsigned slot)
{
	*last = (struct last_connection){
		.member = member, .slot = slot, .tenure = member->tenure, .drain = DRAIN_BUSY
	};
	memcpy(last->uuid, member->uuid, UUID_BYTES);
}

bool last_connection_is(const struct last_connection *last, const struct member *member)
{
	return last->slot != PMRAID_NO_SLOT && !last->superseded &&
	       same_uuid(last->uuid, member->uuid);
}

enum drain_result last_connection_update(struct last_connection *last, uint64_t wait_ms)
{
	if (!last->member)
		return last->drain;
	last->left = last->member->released;
	if (!last->left)
		return DRAIN_BUSY;
	memcpy(last->acked_writes, last->member->acked_writes, sizeof(last->acked_writes));
	last->drain = member_drain(last->member, wait_ms);
	if (last->drain != DRAIN_BUSY)
		last->member = NULL;
	return last->drain;
}
