/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a handle keeps of the last member at a URI, so that the member itself can be freed once it
 * has left the volume. Every call needs the repair lock.
 */
#ifndef REPAIR_LAST_CONNECTION_H
#define REPAIR_LAST_CONNECTION_H

#include "volume/volume.h"

struct last_connection {
	struct member *member; /* NULL once it has left and its connection has drained */
	unsigned slot;	       /* PMRAID_NO_SLOT if the URI has had no member */
	uint8_t uuid[UUID_BYTES];
	struct tenure tenure;
	enum drain_result drain;
	bool left;	 /* no write can reach the member, so `acked_writes` is final */
	bool superseded; /* the member has joined again since, under another name */
	struct acked_write acked_writes[LOG_CELLS];
};

/* Starts with the member that assembly found at the URI, if there was one. */
void last_connection_init(struct last_connection *last, struct pmraid *vol, const char *uri);

/* Starts again, with a member that is joining a slot. */
void last_connection_start(struct last_connection *last, struct member *member, unsigned slot);

/* Whether `last` is the latest connection to a member, whose superblock must have been read. */
bool last_connection_is(const struct last_connection *last, const struct member *member);

/*
 * Copies what is needed from a member that has left, and waits up to `wait_ms` for its connection
 * to drain. Return: as member_drain(); DRAIN_BUSY also while the member has not left.
 */
enum drain_result last_connection_update(struct last_connection *last, uint64_t wait_ms);

#endif
