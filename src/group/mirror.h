/* SPDX-License-Identifier: BSD-3-Clause */
/* The operations of a mirror that have files of their own. */
#ifndef GROUP_MIRROR_H
#define GROUP_MIRROR_H

#include "group/group.h"

/* mirror_write.c */
void mirror_prefetch(const struct group *group, const struct member_set *set,
		     const struct piece *piece);
bool mirror_write(struct group *group, const struct member_set *set, const struct piece *piece);

/* mirror_replay.c */
void mirror_replay(struct recovery *recovery, unsigned position, const struct record *record);

#endif
