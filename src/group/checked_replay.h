/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Replaying a record in a group with checksums, where a crash may have parted bytes from their sum.
 * Each sector is made consistent, and gets its sums anew.
 */
#ifndef GROUP_CHECKED_REPLAY_H
#define GROUP_CHECKED_REPLAY_H

#include "group/replay.h"

/* A mirror's `replay`. */
void checked_replay_copies(struct recovery *recovery, unsigned position,
			   const struct record *record);

/* For a parity record whose step may be torn. The payloads are in `recovery`. */
void checked_replay_step(struct recovery *recovery, const struct record *record);

/* For the intent on a data chunk whose row has no parity left: its bytes are all there is. */
void checked_replay_alone(struct recovery *recovery, unsigned position,
			  const struct record *record);

#endif
