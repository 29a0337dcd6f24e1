/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Watching the members between I/O: finding those that have been overwritten or have gone, healing
 * the faults that no I/O healed, and beating the heartbeat.
 */
#ifndef REPAIR_WATCH_H
#define REPAIR_WATCH_H

#include "repair/repair.h"

/* Heals the groups whose faults have changed since the last call. */
void watch_faults(struct repair *repair);

/* Looks at every member and spare now, as before a decision that rests on them. */
void watch_members(struct repair *repair);

/* Does whichever of those is due. Return: the milliseconds until the next look or beat. */
int watch_tick(struct repair *repair);

/* Raises an event if the program has displaced the SIGBUS handler. It needs no lock. */
void watch_sigbus_handler(struct repair *repair);

#endif
