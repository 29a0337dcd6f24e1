/* SPDX-License-Identifier: BSD-3-Clause */
/* The stores that await a fence, and the fence that makes them durable on any kind of member. */
#ifndef PENDING_H
#define PENDING_H

#include "base/bits.h"
#include "cpu/persist.h"
#include "member/costs.h"
#include "member/member.h"

/* What one member needs at the next fence, besides SFENCE. */
struct pending_range {
	struct member *member;
	uint64_t start, end; /* to msync, on a `page` member */
	uint64_t ticket;     /* of the last write, on a member that is not mapped */
	bool leftovers;	     /* an earlier writer's stores are to be made durable too */
};

/* The stores since the last fence that SFENCE alone will not make durable. */
struct pending {
	unsigned count;
	struct pending_range ranges[2 * PMRAID_MAX_MEMBERS];
};

static inline void pending_init(struct pending *pending)
{
	pending->count = 0;
}

/* The member's entry, which is added if it has none. */
struct pending_range *pending_range_of(struct pending *pending, struct member *member);

/* The slow paths of pending_include() and pending_fence(). */
void pending_widen(struct pending *pending, struct member *member, uint64_t offset, uint64_t len);
bool pending_sync(struct pending *pending, enum fence_site site);

/* Adds a range of a mapped member that the program, or an earlier process, has stored to. */
static inline void pending_include(struct pending *pending, struct member *member, uint64_t offset,
				   uint64_t len)
{
	if (unlikely(member->sync))
		pending_widen(pending, member, offset, len);
}

/* Adds a range of a mapped member that the library has stored to, and counts its bytes. */
static inline void pending_add(struct pending *pending, struct member *member, uint64_t offset,
			       uint64_t len)
{
	thread_costs.stored_bytes += len;
	pending_include(pending, member, offset, len);
}

/* Makes the pending stores durable, and forgets them. Return: false if a member died instead. */
static inline bool pending_fence(struct pending *pending, enum fence_site site)
{
	thread_costs.fences++;
	persist_fence(site);
	return likely(!pending->count) || pending_sync(pending, site);
}

#endif
