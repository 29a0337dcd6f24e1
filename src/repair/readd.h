/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Re-add: taking a failed member back into its slot. If it has only been away, it gets the regions
 * that the dirty map names; if there is any doubt about it, a full copy.
 */
#ifndef REPAIR_READD_H
#define REPAIR_READD_H

#include "repair/repair.h"

int readd_path(struct repair *repair, const char *path, bool force);

/* Re-adds a member that is open, and takes it over even on failure. It may not enter `barred`
 * slots. */
int readd_member(struct repair *repair, struct member *member, bool force, uint64_t barred);

#endif
