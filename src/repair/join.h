/* SPDX-License-Identifier: BSD-3-Clause */
/* Members leaving and joining slots on request. All of it needs `admin`, and a writing handle. */
#ifndef REPAIR_JOIN_H
#define REPAIR_JOIN_H

#include "repair/repair.h"

int join_fail(struct repair *repair, unsigned slot);
int join_replace(struct repair *repair, unsigned slot, const char *path, bool force);
int join_readd(struct repair *repair, const char *path, bool force);

/* Makes a member the slot's joiner. The volume closes it, whether or not that works. */
int join_begin(struct repair *repair, unsigned slot, struct member *member, bool partial);

/*
 * join_readd() of a member that is open. It takes it over, even on failure. `barred` are slots that
 * it may not go back to.
 */
int readd_member(struct repair *repair, struct member *member, bool force, uint64_t barred);

#endif
