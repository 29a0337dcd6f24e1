/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing what the superblocks say. All of it needs `membership`. */
#ifndef META_EPOCH_H
#define META_EPOCH_H

#include "volume/volume.h"

/*
 * Changes the next state, whose epoch id is already chosen. It runs afresh if a member dies before
 * the epoch is committed. Return: 0, or an error with a message to give up with nothing changed.
 */
typedef int epoch_edit_fn(struct pmraid *vol, struct state *next, void *arg);

/*
 * Starts an epoch: proposed on every survivor, then committed on every survivor, then published to
 * the groups. It says that the volume is in use, and records absent and dead members as failed.
 *
 * Return: 0; -EIO if that is more than a group tolerates, and the groups that lost one are blocked.
 */
int epoch_commit(struct pmraid *vol, epoch_edit_fn *edit, void *arg);

/* Writes the superblocks of a new volume. */
int epoch_first(struct pmraid *vol);

#endif
