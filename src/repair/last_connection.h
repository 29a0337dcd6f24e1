/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a handle keeps of the last member at a URI, so that the member itself can be freed once it
 * has left the volume. All of it needs `admin`.
 */
#ifndef REPAIR_LAST_CONNECTION_H
#define REPAIR_LAST_CONNECTION_H

#include "member/nbd/link.h"
#include "volume/volume.h"

struct former {
	struct member *member; /* until it has left and its link is not busy; then NULL */
	unsigned slot;	       /* PMRAID_NO_SLOT if the URI has had no member */
	uint8_t uuid[UUID_BYTES];
	enum link_rest rest;
	bool left;	 /* no write can reach it any more, and `witnesses` are its last */
	bool superseded; /* the member has joined again since, under another name */
	struct witness witnesses[LOG_CELLS];
};

/* Starts with the member that the open seated at the URI, if there was one. */
void former_init(struct former *former, struct pmraid *vol, const char *uri);

/* Starts again, with a member that is joining a slot. */
void former_follow(struct former *former, struct member *member, unsigned slot);

/* Whether this is the latest record of a member whose superblock has been read. */
bool former_is(const struct former *former, const struct member *member);

/*
 * Takes what it needs from a member that has left, and waits up to `wait_ms` for its link to end.
 * Return: LINK_BUSY also while the member has not left.
 */
enum link_rest former_update(struct former *former, struct pmraid *vol, uint64_t wait_ms);

#endif
