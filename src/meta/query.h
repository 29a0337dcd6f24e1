/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asking about the membership. Each call waits for an epoch that is under way, and its answer may
 * be out of date at once, as I/O can fail a member at any time. A member that an answer names stays
 * open while the caller holds the repair lock.
 */
#ifndef META_QUERY_H
#define META_QUERY_H

#include "meta/meta.h"

struct meta_summary {
	bool in_use;	     /* as the superblocks record it */
	bool held_elsewhere; /* as in struct membership */
	bool split_brain;    /* the next epoch has a losing side to supersede */
	bool may_reconnect;
	uint64_t epoch; /* its number */
	uint64_t failed_slots;
	uint64_t refilling_slots; /* the slots whose joiner is getting a full copy */
	uint64_t lost_bytes, unrepaired_bytes;
};

struct meta_summary meta_summary(struct pmraid *vol);

struct slot_summary {
	struct slot_state recorded;
	struct member *holder, *joiner;
	bool loser;
	const char *refill_path;
};

struct slot_summary meta_slot(struct pmraid *vol, unsigned slot);

/* The slot whose last holder, or an old copy of it, had this path; or PMRAID_NO_SLOT. */
unsigned meta_slot_last_at(struct pmraid *vol, const char *path);

/* group_members(), once no epoch is under way that could change it. */
const struct member_set *meta_current_members(struct pmraid *vol, const struct group *group);

#endif
