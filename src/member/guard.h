/* SPDX-License-Identifier: BSD-3-Clause */
/* Guards, under which a SIGBUS on a member cuts the work short and the process lives. */
#ifndef MEMBER_GUARD_H
#define MEMBER_GUARD_H

#include <signal.h>

#include "base/cancel.h"
#include "member/member.h"

struct fault {
	struct member *member;
	uint64_t offset;     /* from the start of the member */
	uint64_t page_bytes; /* of the page that Linux reported poison in; or 0 */
};

/* What a public call changes in its thread, and puts back. */
struct caller {
	int cancel_state;
	bool blocked;	/* the thread had SIGBUS blocked */
	bool unblocked; /* guard_run() had already unblocked SIGBUS */
};

struct caller caller_enter(void);
void caller_leave(const struct caller *caller);

/*
 * Starts each public call that is off the data path and may make a system call. Until the end of
 * the enclosing block, the thread takes SIGBUS and cannot be cancelled.
 */
#define ENTER_LIBRARY()                                                                            \
	const struct caller caller __attribute__((cleanup(caller_leave), unused)) = caller_enter()

/* Unblocks SIGBUS in this thread. Linux kills a process that faults with it blocked. */
void guard_unblock(void);

/*
 * Runs `work`, which may touch these members. A fault jumps out of `work`, so it must not touch
 * them while it holds a lock that it took itself. A thread's first call unblocks SIGBUS and leaves
 * it so; later calls make no system call.
 * Return: true if `work` finished; false if a fault on one of the members cut it short.
 */
bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault);

/*
 * guard_run() without the rescuer's follow-up, which takes the volume's lock. So the caller may
 * hold a member's own locks, which come after that one; but maps are not moved off poison.
 */
bool guard_probe(struct member *member, void (*work)(void *arg), void *arg, struct fault *fault);

/* For the work that guard_run() runs: from now on it may touch these members instead. */
void guard_move(struct member *const members[], unsigned count);

/* Cuts the guarded work short as a SIGBUS would, for a failure that raises none. */
_Noreturn void guard_escape(const struct fault *fault);

/*
 * These go round a call of the program's SIGBUS handler, which may jump out of the library and
 * leave SIGBUS blocked.
 */
struct guard *guard_suspend(void);
void guard_resume(struct guard *guard);

/* Whether the interrupted instruction caused the signal, and not kill() or an early warning. */
static inline bool is_synchronous(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

/* What a SIGBUS says. */
struct bus_error {
	char *address;
	uint64_t page_bytes; /* of the poisoned page; 0 if `address` is that of the access */
};

/* Callbacks into the maps, which know where else a member's pages are mapped. */
struct rescuer {
	/* Notes poison that nothing has touched yet. No lock. Return: whether a member has it. */
	bool (*warn)(struct bus_error bus_error);
	/* Whether the poison may be on one of these members, though at another address. No lock. */
	bool (*find_alias)(struct bus_error bus_error, struct member *const members[],
			   unsigned count, struct fault *fault);
	/* Runs once poison has cut guarded work short, and finds which suspect has the poison. */
	void (*follow_up)(struct member *const suspects[], unsigned count, struct fault *fault);
	/*
	 * Repairs a fault that no guard caught. Failing that, it may change the address to the one
	 * that the page has in a map.
	 */
	bool (*rescue)(struct bus_error *bus_error);
};

void guard_set_rescuer(const struct rescuer *rescuer);
const struct rescuer *guard_rescuer(void); /* NULL until one is set */

/*
 * For the SIGBUS handler, with the context that it was given or NULL. If the error is on a member
 * that this thread is guarding, the guarded work is cut short and the call does not return.
 */
void guard_catch(struct bus_error bus_error, const void *context);

/* guard_catch() for poison that Linux reported at another mapping. Needs a rescuer. */
void guard_catch_alias(struct bus_error bus_error, const void *context);

#endif
