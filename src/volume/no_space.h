/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Telling the program that a member's file system is full. A full file system loses nothing and
 * fails no member: whatever needs the space gives -ENOSPC, and works again once there is some.
 */
#ifndef VOLUME_NO_SPACE_H
#define VOLUME_NO_SPACE_H

#include "member/member.h"

struct pmraid;

struct no_space {
	_Atomic uint64_t ran_out_ns;   /* when space last ran out */
	_Atomic uint64_t announced_ns; /* when an event last said so */
};

/* Notes that something was refused for a member's lack of space, and raises an event. */
void no_space_announce(struct pmraid *vol, const struct member *member);

/* no_space_announce() that also sets the error message. Return: -ENOSPC. */
int no_space_report(struct pmraid *vol, const struct member *member);

/* Whether space has run out at or after a time from monotonic_ns(). */
static inline bool ran_out_of_space_since(const struct no_space *no_space, uint64_t ns)
{
	return atomic_load(&no_space->ran_out_ns) >= ns;
}

#endif
