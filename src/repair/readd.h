/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Re-add: taking a failed member back into its slot. If it has only been away, it gets the regions
 * that the dirty map names; if there is any doubt about it, a full copy. Every call needs the
 * repair lock.
 */
#ifndef REPAIR_READD_H
#define REPAIR_READD_H

#include "repair/repair.h"

int readd_path(struct repair *repair, const char *path, bool force);

/*
 * Re-adds an open member, and takes it over even on failure. `barred` is a mask of slots to refuse.
 */
int readd_member(struct repair *repair, struct member *member, bool force, uint64_t barred);

#endif
