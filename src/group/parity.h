/* SPDX-License-Identifier: BSD-3-Clause */
/* The operations of a parity group that have files of their own. */
#ifndef GROUP_PARITY_H
#define GROUP_PARITY_H

#include "group/group.h"

/* parity_write.c */
void parity_prefetch(const struct piece *pieces, const struct piece *end);
bool parity_write(struct round *round);

/* parity_replay.c */
void parity_replay(struct recovery *recovery, unsigned position, const struct record *record);

/* parity_checked.c */
void checked_parity_prefetch(const struct piece *pieces, const struct piece *end);
bool checked_parity_write(struct round *round);

#endif
