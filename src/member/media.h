/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that the layers above need to load, store and fence on members.
 *
 * A failure sets no message. It is noted in the member's damage, for the volume to act on.
 */
#ifndef MEDIA_H
#define MEDIA_H

#include "cpu/kernel.h"
#include "member/bounce.h"
#include "member/diagnose.h"
#include "member/guard.h"
#include "member/load.h"
#include "member/pending.h"
#include "member/store.h"

/* guard_run() that passes a fault to member_note_fault(). Needs the lock of the row. */
static inline bool media_run(struct member *const members[], unsigned count,
			     void (*work)(void *arg), void *arg)
{
	struct fault fault;

	if (likely(guard_run(members, count, work, arg, &fault)))
		return true;
	member_note_fault(&fault);
	return false;
}

#endif
