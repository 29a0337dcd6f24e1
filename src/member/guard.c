/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/guard.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "base/bits.h"

/* What cut guarded work short. */
enum cause {
	CAUSE_ACCESS = 1, /* the fault is exact */
	CAUSE_POISON,	  /* it is somewhere in a span of the member named */
	CAUSE_ALIAS	  /* it is in that span of one of the members */
};

struct guard {
	sigjmp_buf escape;
	struct member *const *members;
	unsigned count;
	volatile enum cause cause;
	struct fault *fault;
	struct guard *outer;
};

/* The initial-exec model never allocates, so the handler may read it. */
static _Thread_local struct guard *volatile innermost __attribute__((tls_model("initial-exec")));
static const struct rescuer *_Atomic the_rescuer;
static struct sigaction host_action;

static __attribute__((cold, noinline)) void land(const struct guard *guard)
{
	const struct rescuer *rescuer = atomic_load(&the_rescuer);

	innermost = guard->outer;
	if (rescuer && guard->cause != CAUSE_ACCESS)
		rescuer->follow_up(guard->members, guard->cause == CAUSE_ALIAS ? guard->count : 0,
				   guard->fault);
}

bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault)
{
	struct guard guard;

	guard.members = members;
	guard.count = count;
	guard.fault = fault;
	guard.outer = innermost;
	if (sigsetjmp(guard.escape, 0)) {
		land(&guard);
		return false;
	}
	innermost = &guard;
	work(arg);
	innermost = guard.outer;
	return true;
}

/* The jump does not restore the mask, and a host's handler may have SIGBUS blocked. */
static _Noreturn void escape(enum cause cause, const ucontext_t *context)
{
	struct guard *guard = innermost;

	guard->cause = cause;
	if (context)
		pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
	siglongjmp(guard->escape, 1);
}

void guard_escape(const struct fault *fault)
{
	*innermost->fault = *fault;
	escape(CAUSE_ACCESS, NULL);
}

void guard_set_rescuer(const struct rescuer *rescuer)
{
	atomic_store(&the_rescuer, rescuer);
}

static void escape_if_guarded(struct blame blame, const ucontext_t *context)
{
	const struct guard *guard = innermost;
	uintptr_t span = max64(blame.span, 1);
	uintptr_t start = round_down((uintptr_t)blame.address, span);

	for (unsigned i = 0; guard && i < guard->count; i++) {
		struct member *member = guard->members[i];
		uintptr_t base = (uintptr_t)member->base;

		if (!base || start >= base + member->bytes || start + span <= base)
			continue;
		*guard->fault =
			(struct fault){ member, max64((uintptr_t)blame.address, base) - base,
					blame.span };
		escape(blame.span ? CAUSE_POISON : CAUSE_ACCESS, context);
	}
}

/* Whether the interrupted instruction caused it, as opposed to kill() or an early warning. */
static bool is_synchronous(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

static struct blame blame_of(const siginfo_t *info)
{
	struct blame blame = { info->si_addr, 0 };

	if (info->si_code == BUS_MCEERR_AR || info->si_code == BUS_MCEERR_AO)
		blame.span = min64(max64(bit((unsigned)info->si_addr_lsb), BLOCK_BYTES), GIB);
	return blame;
}

/* Trying the copies may fault again, and a host's handler may have that blocked. */
static bool rescue(const struct rescuer *rescuer, struct blame *blame)
{
	sigset_t saved;
	sigset_t bus;
	bool mended;

	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &bus, &saved);
	mended = rescuer->rescue(blame);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return mended;
}

static bool handle_fault(siginfo_t *info, const ucontext_t *context)
{
	const struct rescuer *rescuer = atomic_load(&the_rescuer);
	const struct guard *guard = innermost;
	struct blame blame = blame_of(info);

	escape_if_guarded(blame, context);
	if (!rescuer)
		return false;
	if (guard && blame.span &&
	    rescuer->find_alias(blame, guard->members, guard->count, guard->fault))
		escape(CAUSE_ALIAS, context);
	if (rescue(rescuer, &blame))
		return true;
	/* The address may now be in a view, which is guarded while it is being flushed. */
	escape_if_guarded(blame, context);
	info->si_addr = blame.address;
	return false;
}

static bool handle_warning(const siginfo_t *info)
{
	const struct rescuer *rescuer = atomic_load(&the_rescuer);

	return info->si_code == BUS_MCEERR_AO && rescuer && rescuer->warn(blame_of(info));
}

int pmraid_handle_sigbus(void *siginfo, void *context)
{
	siginfo_t *info = siginfo;
	int saved = errno;
	bool handled;

	if (!info || info->si_signo != SIGBUS)
		return 0;
	handled = is_synchronous(info) ? handle_fault(info, context) : handle_warning(info);
	errno = saved;
	return handled;
}

static void restore_default(void)
{
	struct sigaction action = { .sa_handler = SIG_DFL };

	sigaction(SIGBUS, &action, NULL);
}

/* Does what would have happened without us. */
static void pass_to_host(int signo, siginfo_t *info, void *context)
{
	struct sigaction host = host_action;

	if (host.sa_handler == SIG_IGN && !is_synchronous(info))
		return;
	if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
		restore_default();
		(void)raise(signo);
		return;
	}
	if ((unsigned)host.sa_flags & SA_RESETHAND)
		host_action.sa_handler = SIG_DFL;
	if (!(host.sa_flags & SA_NODEFER))
		sigaddset(&host.sa_mask, signo);
	pthread_sigmask(SIG_BLOCK, &host.sa_mask, NULL);
	if (host.sa_flags & SA_SIGINFO)
		host.sa_sigaction(signo, info, context);
	else
		host.sa_handler(signo);
}

static void on_sigbus(int signo, siginfo_t *info, void *context)
{
	struct guard *guard = innermost;

	if (pmraid_handle_sigbus(info, context))
		return;
	innermost = NULL; /* the host's handler may jump out of our call */
	pass_to_host(signo, info, context);
	innermost = guard;
}

static void install(void)
{
	struct sigaction action = { .sa_sigaction = on_sigbus,
				    .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART };

	sigaction(SIGBUS, NULL, &host_action);
	sigaction(SIGBUS, &action, NULL);
}

void guard_install(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}
