/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Watching the members between I/O: finding those that have been overwritten or have gone, healing
 * the faults that no I/O healed, and beating the heartbeat. The calls need the repair lock, unless
 * they say otherwise.
 */
#ifndef REPAIR_WATCH_H
#define REPAIR_WATCH_H

#include "repair/repair.h"

/* Heals the groups whose faults have changed since the last call. */
void watch_faults(struct repair *repair);

/* Checks every member and spare now, as is needed before a decision that rests on them. */
void watch_members(struct repair *repair);

/*
 * Checks the members, beats or heals, whichever is due. Return: the milliseconds until the next
 * check or beat.
 */
int watch_tick(struct repair *repair);

/* Raises an event if the program has displaced the SIGBUS handler. Needs no lock. */
void watch_sigbus_handler(struct repair *repair);

#endif
