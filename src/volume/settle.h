/* SPDX-License-Identifier: BSD-3-Clause */
/* Acting on the faults that the groups have noted. */
#ifndef VOLUME_SETTLE_H
#define VOLUME_SETTLE_H

#include "volume/volume.h"

/* Takes a group's dead members out of its roster, and records that if the handle can. */
int settle_members(struct pmraid *vol, struct group *group);

/* The same, and repairs the bad blocks in a span of one row, whose lock the caller holds. */
int settle_span(struct pmraid *vol, struct group *group, struct span span);

/* The error, with its message, for a write to a frozen group. */
int refuse_frozen(struct pmraid *vol);

#endif
