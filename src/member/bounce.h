/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Bounce pages: DRAM in the place of data pages that the file system has no space for.
 *
 * A write cannot stop halfway through a row, as the members would then disagree. So it finishes its
 * step in a bounce page, and the members agree as this process sees them. The media are as a power
 * cut in that step would leave them, and the step's log cell is not reused until the file has the
 * bounce page's bytes.
 *
 * A bounce page is made, used and removed under the lock of its row.
 */
#ifndef MEMBER_BOUNCE_H
#define MEMBER_BOUNCE_H

#include "member/guard.h"

static inline bool member_has_bounces(const struct member *member)
{
	return atomic_load_explicit(&member->damage.bouncing, memory_order_acquire);
}

/* Tries to give the page at `offset` a bounce page. Either way, the caller repeats its access. */
void bounce_add(struct member *member, uint64_t offset);

/* member_diagnose(), and then a data page that has no space gets a bounce page. */
void member_note_fault(const struct fault *fault);

/* The offset of the first bounce page that ends after `offset`; UINT64_MAX if there is none. */
uint64_t bounce_next(struct member *member, uint64_t offset);

/*
 * Maps the file in the place of a bounce page. If this call or an earlier one says that the page
 * may have been `written`, its bytes are first made durable in the file.
 * Return: false if the bounce page stays, for want of space.
 */
bool bounce_remove(struct member *member, uint64_t offset, bool written);

#endif
