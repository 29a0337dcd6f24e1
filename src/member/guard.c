/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/guard.h"

#include <setjmp.h>
#include <ucontext.h>

#include "base/bits.h"

/* What cut guarded work short. */
enum cause {
	CAUSE_ACCESS = 1, /* the fault's offset is exact */
	CAUSE_POISON,	  /* poison, somewhere in a page of the member named */
	CAUSE_ALIAS	  /* poison, in that page of one of the guarded members */
};

/*
 * Stores that follow a fence queue up behind it. Once the CPU's store queue is full, the next write
 * can no longer overlap the last one's drain, so a guard makes as few as it can: gcc's own setjmp
 * saves three words. Sanitizers have to see the C library's.
 */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) &&                \
	!defined(__SANITIZE_THREAD__)
typedef void *escape_buf[5];
#define SET_ESCAPE(buf) __builtin_setjmp(buf)
#define TAKE_ESCAPE(buf) __builtin_longjmp(buf, 1)
#else
typedef sigjmp_buf escape_buf;
#define SET_ESCAPE(buf) sigsetjmp(buf, 0)
#define TAKE_ESCAPE(buf) siglongjmp(buf, 1)
#endif

struct guard {
	escape_buf escape;
	struct member *const *members;
	unsigned count;
	volatile enum cause cause;
	struct fault *fault;
	struct guard *outer;
};

static _Thread_local struct guard *volatile innermost STATIC_TLS;
/* The library has unblocked SIGBUS in this thread. Only a system call could tell if it still is. */
static _Thread_local volatile bool unblocked STATIC_TLS;
static _Thread_local bool probing STATIC_TLS; /* within guard_probe() */
static const struct rescuer *_Atomic the_rescuer;

/* Return: whether SIGBUS was blocked before. */
static bool mask_sigbus(int how)
{
	sigset_t before;
	sigset_t bus;

	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	pthread_sigmask(how, &bus, &before);
	return sigismember(&before, SIGBUS);
}

void guard_unblock(void)
{
	(void)mask_sigbus(SIG_UNBLOCK);
}

struct caller caller_enter(void)
{
	struct caller caller = { .cancel_state = cancel_disable(), .unblocked = unblocked };

	caller.blocked = mask_sigbus(SIG_UNBLOCK);
	unblocked = true;
	return caller;
}

/* A thread often opens a volume and only then blocks signals, so its first I/O must still check. */
void caller_leave(const struct caller *caller)
{
	unblocked = caller->unblocked && !caller->blocked;
	if (caller->blocked)
		(void)mask_sigbus(SIG_BLOCK);
	cancel_restore(&caller->cancel_state);
}

static __attribute__((cold, noinline)) void land(const struct guard *guard)
{
	DEFER_CANCELLATION();
	const struct rescuer *rescuer = atomic_load(&the_rescuer);

	innermost = guard->outer;
	if (rescuer && !probing && guard->cause != CAUSE_ACCESS)
		rescuer->follow_up(guard->members, guard->cause == CAUSE_ALIAS ? guard->count : 0,
				   guard->fault);
}

static __attribute__((noinline)) bool run(struct member *const members[], unsigned count,
					  void (*work)(void *arg), void *arg, struct fault *fault)
{
	struct guard guard;

	guard.members = members;
	guard.count = count;
	guard.fault = fault;
	guard.outer = innermost;
	if (SET_ESCAPE(guard.escape)) {
		land(&guard);
		return false;
	}
	innermost = &guard;
	work(arg);
	innermost = guard.outer;
	return true;
}

static __attribute__((cold, noinline)) bool unblock_and_run(struct member *const members[],
							    unsigned count, void (*work)(void *arg),
							    void *arg, struct fault *fault)
{
	guard_unblock();
	unblocked = true;
	return run(members, count, work, arg, fault);
}

/* Both branches are tail calls, so the arguments stay in their registers. */
bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault)
{
	return likely(unblocked) ? run(members, count, work, arg, fault)
				 : unblock_and_run(members, count, work, arg, fault);
}

bool guard_probe(struct member *member, void (*work)(void *arg), void *arg, struct fault *fault)
{
	bool was_probing = probing;
	bool finished;

	probing = true;
	finished = guard_run(&member, 1, work, arg, fault);
	probing = was_probing;
	return finished;
}

void guard_move(struct member *const members[], unsigned count)
{
	struct guard *guard = innermost;

	guard->members = members;
	guard->count = count;
}

static _Noreturn void jump(enum cause cause)
{
	struct guard *guard = innermost;

	guard->cause = cause;
	TAKE_ESCAPE(guard->escape);
}

/* The jump does not restore the signal mask, and the program's handler may have blocked SIGBUS. */
static _Noreturn void escape(enum cause cause, const ucontext_t *context)
{
	if (context)
		pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
	else
		guard_unblock();
	jump(cause);
}

void guard_escape(const struct fault *fault)
{
	*innermost->fault = *fault;
	jump(CAUSE_ACCESS);
}

void guard_set_rescuer(const struct rescuer *rescuer)
{
	atomic_store(&the_rescuer, rescuer);
}

const struct rescuer *guard_rescuer(void)
{
	return atomic_load(&the_rescuer);
}

void guard_catch(struct bus_error bus_error, const void *context)
{
	const struct guard *guard = innermost;
	uintptr_t unit = max64(bus_error.page_bytes, 1);
	uintptr_t start = round_down((uintptr_t)bus_error.address, unit);

	for (unsigned i = 0; guard && i < guard->count; i++) {
		struct member *member = guard->members[i];
		uintptr_t base = (uintptr_t)member->base;

		if (!base || start >= base + member->bytes || start + unit <= base)
			continue;
		*guard->fault =
			(struct fault){ member, max64((uintptr_t)bus_error.address, base) - base,
					bus_error.page_bytes };
		escape(bus_error.page_bytes ? CAUSE_POISON : CAUSE_ACCESS, context);
	}
}

void guard_catch_alias(struct bus_error bus_error, const void *context)
{
	const struct guard *guard = innermost;

	if (guard && bus_error.page_bytes &&
	    guard_rescuer()->find_alias(bus_error, guard->members, guard->count, guard->fault))
		escape(CAUSE_ALIAS, context);
}

struct guard *guard_suspend(void)
{
	struct guard *guard = innermost;

	innermost = NULL;
	unblocked = false;
	return guard;
}

void guard_resume(struct guard *guard)
{
	innermost = guard;
}
