/* SPDX-License-Identifier: BSD-3-Clause */
/* Acting on what the devices report: unsafe shutdowns, and bad blocks outside the data. */
#ifndef META_HEALTH_H
#define META_HEALTH_H

#include "volume/volume.h"

struct baseline baseline_of(const struct member *member);

/* Takes NULL. */
bool shut_down_unsafely(const struct member *member, struct baseline was);

/* Kills a member that works but cannot be believed, and has it filled again after the open. */
void distrust(struct pmraid *vol, struct member *member, const char *cause);

/* For a volume that was in use: distrusts the members that lost power without flushing. */
int health_check_shutdowns(struct pmraid *vol);

/* For a volume that was closed: kills the members with holes where the others have data. */
void health_check_holes(struct pmraid *vol);

/* Kills the members that have shrunk, gone away or been deleted, though no I/O has met them. */
void health_find_vanished(struct pmraid *vol, const struct group *group);

/* The positions whose holder is deleted. If the group needs them, it tells of each once. */
uint64_t health_find_deleted(struct pmraid *vol, const struct group *group);

/* Clears the pages with listed bad blocks, in a range of whole pages whose contents are not needed.
 */
void clear_listed(struct member *member, uint64_t start, uint64_t end);

/* Deals with a member's listed bad blocks outside its data, once the logs have been read. */
void health_tidy(const struct pmraid *vol, struct member *member);

#endif
