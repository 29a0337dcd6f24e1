/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Noticing a second writer on a remote member, which has no lock. Every writer starts with an
 * epoch, so the member's superblock is no longer the one that this handle left there. Such a member
 * is killed. Looking also shows that an idle server has died or frozen.
 */
#ifndef VOLUME_RIVAL_H
#define VOLUME_RIVAL_H

#include "volume/volume.h"

/* Before an epoch overwrites the evidence. Needs `membership`. */
void rivals_check(struct pmraid *vol);

/* For one group, and mostly without `membership`, which the caller does not hold. */
void rivals_watch(struct pmraid *vol, const struct group *group);

#endif
