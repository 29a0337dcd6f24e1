/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/guard.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "base/bits.h"

struct guard {
	sigjmp_buf escape;
	struct member *const *members;
	unsigned count;
	struct fault *fault;
	struct guard *outer;
};

/* The initial-exec model never allocates, so the handler may read it. */
static _Thread_local struct guard *volatile innermost __attribute__((tls_model("initial-exec")));
static bool (*_Atomic rescue)(void *address);
static struct sigaction host_action;

bool guard_run(struct member *const members[], unsigned count, void (*work)(void *arg), void *arg,
	       struct fault *fault)
{
	struct guard guard;

	guard.members = members;
	guard.count = count;
	guard.fault = fault;
	guard.outer = innermost;
	if (sigsetjmp(guard.escape, 0)) {
		innermost = guard.outer;
		return false;
	}
	innermost = &guard;
	work(arg);
	innermost = guard.outer;
	return true;
}

void guard_escape(const struct fault *fault)
{
	struct guard *guard = innermost;

	*guard->fault = *fault;
	siglongjmp(guard->escape, 1);
}

void guard_set_rescuer(bool (*rescuer)(void *address))
{
	atomic_store(&rescue, rescuer);
}

static void escape_if_guarded(const siginfo_t *info, const ucontext_t *context)
{
	struct guard *guard = innermost;

	for (unsigned i = 0; guard && i < guard->count; i++) {
		struct member *member = guard->members[i];
		uint64_t offset = (uintptr_t)info->si_addr - (uintptr_t)member->base;

		if (!member->base || offset >= member->bytes)
			continue;
		guard->fault->member = member;
		guard->fault->offset = offset;
		guard->fault->span =
			info->si_code == BUS_MCEERR_AR ? bit((unsigned)info->si_addr_lsb) : 0;
		/* The jump does not restore the mask, and a host's handler may have SIGBUS blocked.
		 */
		if (context)
			pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
		siglongjmp(guard->escape, 1);
	}
}

/* Whether the interrupted instruction caused it, as opposed to kill() or an early warning. */
static bool is_synchronous(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

int pmraid_handle_sigbus(void *siginfo, void *context)
{
	bool (*rescuer)(void *) = atomic_load(&rescue);
	const siginfo_t *info = siginfo;
	int saved = errno;
	bool mended;

	if (!info || info->si_signo != SIGBUS || !is_synchronous(info))
		return 0;
	escape_if_guarded(info, context);
	mended = rescuer && rescuer(info->si_addr);
	errno = saved;
	return mended;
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
