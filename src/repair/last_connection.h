/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a handle keeps of the last member at a URI, so that the member itself can be freed once it
 * has left the volume. All of it needs the repair lock.
 */
#ifndef REPAIR_LAST_CONNECTION_H
#define REPAIR_LAST_CONNECTION_H

#include "volume/volume.h"

struct last_connection {
	struct member *member; /* until it has left and its link is not busy; then NULL */
	unsigned slot;	       /* PMRAID_NO_SLOT if the URI has had no member */
	uint8_t uuid[UUID_BYTES];
	enum drain_result rest;
	bool left;	 /* no write can reach it any more, and `acked_writes` are its last */
	bool superseded; /* the member has joined again since, under another name */
	struct acked_write acked_writes[LOG_CELLS];
};

/* Starts with the member that the open seated at the URI, if there was one. */
void last_connection_init(struct last_connection *last, struct pmraid *vol, const char *uri);

/* Starts again, with a member that is joining a slot. */
void last_connection_start(struct last_connection *last, struct member *member, unsigned slot);

/* Whether this is the latest record of a member whose superblock has been read. */
bool last_connection_is(const struct last_connection *last, const struct member *member);

/*
 * Takes what it needs from a member that has left, and waits up to `wait_ms` for its link to end.
 * Return: DRAIN_BUSY also while the member has not left.
 */
enum drain_result last_connection_update(struct last_connection *last, uint64_t wait_ms);

#endif
