/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The heartbeat: a count on every member that goes up while the volume is written. All members of
 * an epoch have the same superblocks, so only the heartbeat tells a member from a copy that was
 * taken during the epoch.
 */
#ifndef META_BEAT_H
#define META_BEAT_H

#include "format/heartbeat.h"
#include "volume/volume.h"

/* Reads a member's count in an epoch. Return: false if it cannot be read. */
bool heartbeat_read(struct member *member, uint64_t epoch_id, uint32_t *count);

/*
 * Stores the next count on every member, if one is due. Beats come in pairs, and a pair starts if
 * anything was written since the last one started. A pair leaves every earlier copy too far behind
 * to pass for a member. Needs the repair lock, and no other. Return: whether this beat was the
 * first of a pair.
 */
bool heartbeat_beat(struct pmraid *vol);

#endif
