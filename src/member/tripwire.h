/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Two cached loads that vouch for the bytes just loaded from a mapped member.
 *
 * Whatever overwrites a file starts at its head, so one of the member's fingerprints changes before
 * its data does. A file that is cut in the middle of a page gives zeros there without a fault, but
 * its last page then faults.
 */
#ifndef MEMBER_TRIPWIRE_H
#define MEMBER_TRIPWIRE_H

#include "format/bytes.h"
#include "member/guard.h"

/* The offset of a fault that tripwire_check() raised. */
#define TRIPPED UINT64_MAX

/* Orders the loads of data before those of the tripwire, which say whether to believe the data. */
static inline void order_loads(void)
{
#ifndef __SANITIZE_THREAD__ /* which does not watch the media, and has no fences */
	atomic_thread_fence(memory_order_acquire);
#endif
}

/*
 * Escapes to the caller's guard if the member may have been overwritten or cut short. Like a
 * kernel's loads, these may meet a member as it is released, so TSan does not watch them.
 */
__attribute__((no_sanitize("thread"))) static inline void tripwire_check(struct member *member)
{
	uint64_t tripwire =
		atomic_load_explicit(&member->fingerprints.tripwire, memory_order_relaxed);
	uint64_t canary = atomic_load_explicit(&member->fingerprints.canary, memory_order_relaxed);
	uint32_t fingerprint;

	order_loads();
	if (likely(canary))
		(void)*(const volatile char *)(member->base + canary);
	if (unlikely(!tripwire))
		return;
	memcpy(&fingerprint, member->base + (tripwire >> 32),
	       sizeof(fingerprint)); /* TSan would watch get32() */
	if (unlikely(le32toh(fingerprint) != (uint32_t)tripwire))
		guard_escape(&(struct fault){ .member = member, .offset = TRIPPED });
}

#endif
