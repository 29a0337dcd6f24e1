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

/* Whether a vacant slot is being kept for a remote member. Needs `membership` too. */
bool reconnect_awaits(const struct repair *repair, unsigned slot);

/* Takes back, here and now, the failed members that the open found answering. */
void reconnect_found(struct repair *repair);

/* Does what is due. Return: how many milliseconds until there may be more. */
int reconnect_work(struct repair *repair);

/* Once the service thread has ended. */
void reconnect_stop(struct repair *repair);

#endif
