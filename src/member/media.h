/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Loads, stores and fences on members, whichever way each is made durable.
 *
 * A failure sets no message. It is noted in the member's damage, for the volume to act on.
 */
#ifndef MEMBER_MEDIA_H
#define MEMBER_MEDIA_H

#include "base/bits.h"
#include "cpu/kernel.h"
#include "cpu/persist.h"
#include "member/guard.h"

#define ZEROS_BYTES (64 * KIB)
extern const char *const zeros;

/* The stores since the last fence that SFENCE alone will not make durable. */
struct pending {
	unsigned count;
	struct pending_range {
		struct member *member;
		uint64_t start, end; /* of a `page` member */
		uint64_t ticket;     /* of a remote one's last write */
		bool leftovers;	     /* as for link_fence() */
	} pending_range[2 * PMRAID_MAX_MEMBERS];
};

static inline void pending_init(struct pending *pending)
{
	pending->count = 0;
}

void pending_widen(struct pending *pending, struct member *member, uint64_t offset, uint64_t len);
bool pending_sync(struct pending *pending, enum fence_site site);

extern _Thread_local struct pmraid_costs thread_costs STATIC_TLS;

/* For a range that was stored to by other hands. */
static inline void pending_include(struct pending *pending, struct member *member, uint64_t offset,
				   uint64_t len)
{
	if (unlikely(member->sync))
		pending_widen(pending, member, offset, len);
}

/* To be called for each range that a kernel has stored to. */
static inline void pending_add(struct pending *pending, struct member *member, uint64_t offset,
			       uint64_t len)
{
	thread_costs.stored_bytes += len;
	pending_include(pending, member, offset, len);
}

/* Makes the batch durable and empties it. Return: false if a member died instead. */
static inline bool pending_fence(struct pending *pending, enum fence_site site)
{
	thread_costs.fences++;
	persist_fence(site);
	return likely(!pending->count) || pending_sync(pending, site);
}

/*
 * Works out what a fault means and notes it: the member is dead, or some of its data blocks are
 * bad, or it was a passing fault. A page of metadata is cleared, since it was about to be
 * overwritten. Return: true if it is none of these, but the page has no space.
 */
bool member_diagnose(const struct fault *fault);

/* The same, and a page of data that has no space gets a bounce page. Needs the lock of its row. */
void member_note_fault(const struct fault *fault);

/* Whether the page that last faulted for want of space still has none. */
bool member_still_lacks_space(struct member *member);

/* guard_run() that notes the fault. */
static inline bool media_run(struct member *const members[], unsigned count,
			     void (*work)(void *arg), void *arg)
{
	struct fault fault;

	if (likely(guard_run(members, count, work, arg, &fault)))
		return true;
	member_note_fault(&fault);
	return false;
}

/*
 * These are for metadata, and for all of a remote member. They guard themselves. A failed load or
 * flush notes nothing.
 */
bool member_load(struct member *member, uint64_t offset, void *buf, size_t len);
/* Whether a bare load of a mapped byte faults, as it may where member_load() would not. */
bool member_faults_at(struct member *member, uint64_t offset);
/* Has the next fence make durable what a killed process may have left in the caches. */
bool member_flush(struct member *member, uint64_t offset, size_t len, struct pending *pending);
/* One attempt, for the data of a mapped member. Return: false after a fault, which is diagnosed. */
bool member_store_once(struct member *member, uint64_t offset, const void *src, size_t len,
		       struct pending *pending);
/* `src` may be NULL for zeros. Return: false if the member is dead, or has no space. */
bool member_try_store(struct member *member, uint64_t offset, const void *src, size_t len,
		      struct pending *pending);
/* The same for a store that cannot be given up: a member with no space for it is killed. */
bool member_store(struct member *member, uint64_t offset, const void *src, size_t len,
		  struct pending *pending);

#endif
