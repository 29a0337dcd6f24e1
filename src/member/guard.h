/* SPDX-License-Identifier: BSD-3-Clause */
/* Surviving a SIGBUS on a member. */
#ifndef MEMBER_GUARD_H
#define MEMBER_GUARD_H

#include <signal.h>

#include "base/cancel.h"
#include "member/member.h"

struct fault {
	struct member *member;
	uint64_t offset; /* from the start of the member */
	uint64_t span;	 /* the size of the page that the kernel blamed */
};

/* What a public call changes in its thread, and puts back. */
struct caller {
	int cancel_state;
	bool blocked;	/* SIGBUS was, in the thread's mask */
	bool unblocked; /* guard_run() had seen to that */
};

struct caller caller_enter(void);
void caller_leave(const struct caller *caller);

/*
 * Starts each public call that is off the data path and may make a system call. Until the end of
 * the enclosing block, the thread takes SIGBUS and cannot be cancelled.
 */
#define ENTER_LIBRARY()                                                                            \
	const struct caller caller __attribute__((cleanup(caller_leave), unused)) = caller_enter()

/* Unblocks SIGBUS in this thread. The kernel kills a process that faults with it blocked. */
void guard_unblock(void);

/*
 * Runs `work`, which may touch these members, though not while it holds a lock that it took.
 * A thread's first call unblocks SIGBUS and leaves it so; later ones make no system call.
 * Return: true if it finished; false if it was cut short by a fault on one of them.
 */
bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault);

/*
 * The same without the rescuer's follow-up, which takes the volume's lock. So the caller may hold a
 * member's own locks, which come after that one; but poison in a map is not moved out of its way.
 */
bool guard_probe(struct member *member, void (*work)(void *arg), void *arg, struct fault *fault);

/* Cuts the guarded work short as a fault would: a remote member has no SIGBUS to do it. */
_Noreturn void guard_escape(const struct fault *fault);

/* Around a handler of the program's, which may jump out of our call and leave SIGBUS blocked. */
struct guard *guard_suspend(void);
void guard_resume(struct guard *guard);

/* Whether the interrupted instruction caused it, as opposed to kill() or an early warning. */
static inline bool is_synchronous(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

/* What a SIGBUS says. */
struct bus_error {
	char *address;
	uint64_t span; /* of the page with the poison; 0 if the address is that of the access */
};

/* The layer above, which knows where else a member's pages are mapped. */
struct rescuer {
	/* Notes poison that nothing has touched yet, without a lock. Return: whether it is ours. */
	bool (*warn)(struct bus_error bus_error);
	/* Whether the poison may be on one of these members, though at another address. No lock. */
	bool (*find_alias)(struct bus_error bus_error, struct member *const members[],
			   unsigned count, struct fault *fault);
	/* Runs once poison has cut guarded work short, and settles which suspect has it. */
	void (*follow_up)(struct member *const suspects[], unsigned count, struct fault *fault);
	/* Mends a fault outside any guard. Failing that, it may make the address a map's. */
	bool (*rescue)(struct bus_error *bus_error);
};

void guard_set_rescuer(const struct rescuer *rescuer);
const struct rescuer *guard_rescuer(void); /* NULL until one is set */

/*
 * For the SIGBUS handler, with the context that it was given or NULL. If the error is on a member
 * that this thread is guarding, the guarded work is cut short and the call does not return.
 */
void guard_catch(struct bus_error bus_error, const void *context);

/* guard_catch() for poison that the kernel reported at another mapping. Needs a rescuer. */
void guard_catch_alias(struct bus_error bus_error, const void *context);

#endif
