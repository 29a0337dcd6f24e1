/* SPDX-License-Identifier: BSD-3-Clause */
/* Surviving a SIGBUS on a member. */
#ifndef MEMBER_GUARD_H
#define MEMBER_GUARD_H

#include "member/member.h"

struct fault {
	struct member *member;
	uint64_t offset; /* from the start of the member */
	uint64_t span;	 /* the size of the page that the kernel blamed */
};

/* Installs the process's SIGBUS handler, once. It passes on the faults that are not ours. */
void guard_install(void);

/*
 * Runs `work`, which may touch these members, though not while it holds a lock that it took.
 * Return: true if it finished; false if it was cut short by a fault on one of them.
 */
bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault);

/* Cuts the guarded work short as a fault would: a remote member has no SIGBUS to do it. */
_Noreturn void guard_escape(const struct fault *fault);

/* Names a function, safe in a signal handler, that may mend a fault outside any guard. */
void guard_set_rescuer(bool (*rescuer)(void *address));

#endif
