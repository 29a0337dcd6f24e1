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

/* What a SIGBUS says. */
struct blame {
	char *address;
	uint64_t span; /* of the page with the poison; 0 if the address is that of the access */
};

/* The layer above, which knows where else a member's pages are mapped. */
struct rescuer {
	/* Notes poison that nothing has touched yet, without a lock. Return: whether it is ours. */
	bool (*warn)(struct blame blame);
	/* Whether the poison may be on one of these members, though at another address. No lock. */
	bool (*find_alias)(struct blame blame, struct member *const members[], unsigned count,
			   struct fault *fault);
	/* Runs once poison has cut guarded work short, and settles which suspect has it. */
	void (*follow_up)(struct member *const suspects[], unsigned count, struct fault *fault);
	/* Mends a fault outside any guard. Failing that, it may make the address a view's. */
	bool (*rescue)(struct blame *blame);
};

void guard_set_rescuer(const struct rescuer *rescuer);

#endif
