/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Bringing remote members back by themselves. Only URIs that a caller gave this handle are tried.
 * All of it needs `admin`.
 */
#ifndef REPAIR_RECONNECT_H
#define REPAIR_RECONNECT_H

#include "repair/repair.h"

/* Remembers a name, if it is a URI. */
int reconnect_remember(struct repair *repair, const char *name);

/* For any member that is about to join a slot. Return: 0 or -ENOMEM. */
int reconnect_follow(struct repair *repair, struct member *member, unsigned slot);

/* Closes a member that was opened to join a slot, and will not. */
void reconnect_discard(struct repair *repair, struct member *member);

/*
 * Whether a retired member may not be freed yet. That holds for at most one member of each URI,
 * until reconnect_work() finds that its server has answered or its connection has ended. It takes
 * no lock, so the caller may hold `membership`.
 */
bool reconnect_still_needs(const struct repair *repair, const struct member *member);

/* What this handle knows of a member from when it was last remote, or NULL. */
const struct last_connection *reconnect_recall(struct repair *repair, const struct member *member);

/* Whether a vacant slot is being kept for a remote member. Needs `membership` too. */
bool reconnect_awaits(const struct repair *repair, unsigned slot);

/* Takes back, here and now, the failed members that the open found answering. */
void reconnect_found(struct repair *repair);

/* Does what is due. Return: how many milliseconds until there may be more. */
int reconnect_work(struct repair *repair);

/* Once the service thread has ended. */
void reconnect_stop(struct repair *repair);

#endif
