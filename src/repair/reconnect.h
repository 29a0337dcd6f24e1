/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reconnecting remote members, and re-adding them. Only URIs that a caller gave this handle are
 * tried. Every call needs the repair lock.
 */
#ifndef REPAIR_RECONNECT_H
#define REPAIR_RECONNECT_H

#include "repair/repair.h"

/* Re-adds, before it returns, the failed members whose servers answered during the open. */
void reconnect_found(struct repair *repair);

/*
 * Starts and finishes the attempts that are due. Return: the milliseconds until there may be more.
 */
int reconnect_work(struct repair *repair);

/* Cancels the attempts and frees the endpoints. The service thread must have ended. */
void reconnect_stop(struct repair *repair);

#endif
