/* SPDX-License-Identifier: BSD-3-Clause */
/* Working out what a fault on a member means. */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "member/guard.h"

/*
 * Notes in the member's damage that it is dead, that some of its data blocks are bad, or that it
 * had a passing fault. A bad page of metadata is cleared, since it was about to be overwritten.
 * Return: true if the fault is none of these, and the page merely has no space.
 */
bool member_diagnose(const struct fault *fault);

/* Whether the page that last faulted for want of space still has none. */
bool member_still_lacks_space(struct member *member);

#endif
