/* SPDX-License-Identifier: BSD-3-Clause */
/* Acting on what the devices report: unsafe shutdowns, and bad blocks outside the data. */
#ifndef META_HEALTH_H
#define META_HEALTH_H

#include "volume/volume.h"

/* A member's modules and their unsafe-shutdown count, as an epoch records them. */
struct baseline baseline_of(const struct member *member);

/* Whether a member, which may be NULL, has lost power without flushing since a baseline. */
bool shut_down_unsafely(const struct member *member, struct baseline was);

/*
 * During an open: kills a member that works but cannot be trusted, and notes that it is to be
 * rebuilt in place afterwards.
 */
void meta_kill_and_refill(struct pmraid *vol, struct member *member, const char *cause);

/*
 * For a volume that was in use: meta_kill_and_refill() for each member that shut down unsafely.
 * Return: -ENOTRECOVERABLE if a group would be left with too few, unless the loss is accepted.
 */
int meta_check_shutdowns(struct pmraid *vol);

/* Clears the pages with listed bad blocks, in a range of whole pages that holds nothing needed. */
void clear_bad_blocks(struct member *member, uint64_t start, uint64_t end);

/*
 * Takes a member's bad blocks outside its data off the list. A writing handle first clears those in
 * the metadata, so recovery must have read the logs by now.
 */
void drop_bad_blocks_outside_data(const struct pmraid *vol, struct member *member);

#endif
