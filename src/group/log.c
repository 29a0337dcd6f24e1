/* SPDX-License-Identifier: BSD-3-Clause */
/* Upkeep of a member's log: retiring its records, and making an earlier writer's durable. */
#include "group/log.h"

#include <stdlib.h>

/* The last word of each first line stays, as it may be a seal: see meta/superblock_io.c. */
void log_retire_lanes(const struct group *group, struct member *member, struct pending *pending)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		member_store(member, group->lanes_offset + lane * LANE_BYTES, NULL,
			     LINE_BYTES - sizeof(uint64_t), pending);
}

void log_retire_all(const struct group *group, struct member *member, struct pending *pending)
{
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		member_store(member, cell_offset(group, cell), NULL, RECORD_HEADER_BYTES, pending);
	log_retire_lanes(group, member, pending);
}

static bool rewrite(struct member *member, uint64_t offset, size_t len, char *scratch,
		    struct pending *pending)
{
	return member_load(member, offset, scratch, len) &&
	       member_store(member, offset, scratch, len, pending);
}

void member_rewrite_unflushed(struct member *member, uint64_t offset, size_t len,
			      struct pending *pending)
{
	char block[BLOCK_BYTES];
	char *whole;
	bool done;

	if (!(member->caps & MEMBER_PARTIAL_FLUSH))
		return;
	whole = malloc(len);
	done = whole && rewrite(member, offset, len, whole, pending);
	free(whole);
	/* Else go block by block. An unreadable block is not believed, so need not be durable. */
	for (uint64_t at = offset, part; !done && at < offset + len; at += part) {
		part = clip_to_unit(at, offset + len - at, sizeof(block));
		(void)rewrite(member, at, part, block, pending);
	}
}

void log_rewrite_unflushed(const struct group *group)
{
	const struct member_set *set = group_members(group);
	struct pending pending;

	pending_init(&pending);
	for (unsigned i = 0; i < count_bits(set->live); i++)
		for (unsigned cell = 0; cell < LOG_CELLS; cell++)
			member_rewrite_unflushed(set->all[i], cell_offset(group, cell),
						 RECORD_HEADER_BYTES, &pending);
	/* A record that the last writer had retired cannot come back at a power cut. */
	if (pending.count)
		pending_fence(&pending, FENCE_RECOVERY_REPLAYED);
}
