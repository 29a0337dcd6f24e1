/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Write rounds. A round is the pieces of a write that hold their rows' locks together, and so share
 * their fences. A log cell names one row at a time, so a piece whose lock is taken for another row
 * waits for the next round. Only mirrors with remote members are written this way.
 */
#ifndef IO_ROUND_H
#define IO_ROUND_H

#include "volume/volume.h"

int write_in_rounds(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool fresh);

#endif
