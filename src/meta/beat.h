/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A count on every member that goes up while the volume is written. All members of an epoch have
 * the same superblocks, so this is what tells a member from a copy that was taken during the epoch.
 */
#ifndef META_BEAT_H
#define META_BEAT_H

#include "format/heartbeat.h"
#include "volume/volume.h"

/* A member's count in an epoch. Return: false if it cannot be read. */
bool heartbeat_read(struct member *member, uint64_t epoch_id, uint32_t *count);

/*
 * Beats come in pairs, which start if anything was written since the last pair did. A pair leaves
 * every copy from before it too far behind to pass for a member. Needs the repair layer's lock, and
 * none of the volume's. Return: whether this was the first of a pair.
 */
bool heartbeat_beat(struct pmraid *vol);

#endif
