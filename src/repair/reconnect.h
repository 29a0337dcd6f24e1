/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Bringing remote members back by themselves. Only URIs that a caller gave this handle are tried.
 * All of it needs the repair lock.
 */
#ifndef REPAIR_RECONNECT_H
#define REPAIR_RECONNECT_H

#include "repair/repair.h"

/* Takes back, here and now, the failed members that the open found answering. */
void reconnect_found(struct repair *repair);

/* Does what is due. Return: how many milliseconds until there may be more. */
int reconnect_work(struct repair *repair);

/* Once the service thread has ended. */
void reconnect_stop(struct repair *repair);

#endif
