/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The library's SIGBUS handler, which passes on what is not the library's own.
 *
 * Each handler of the program's that it displaces gets a hook: an entry point that passes signals
 * on to that handler alone. A handler that chains to the one it found, or puts that one back, thus
 * names an older hook, and the chain ends as it would have without the library.
 */
#include "member/sigbus.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"
#include "member/excuse.h"
#include "member/guard.h"

struct hook {
	struct sigaction host; /* constant once `ready` */
	atomic_bool ready;
	atomic_bool spent; /* `host` has SA_RESETHAND, and has run */
};

#define EACH_HOOK(X)                                                                               \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define HOOKS 16

static struct hook hooks[HOOKS];
static atomic_uint hooks_used;

/* A mask of the hooks that have passed on the signal that this thread is handling. */
static _Thread_local unsigned passed STATIC_TLS;

static struct bus_error bus_error_of(const siginfo_t *info)
{
	struct bus_error bus_error = { info->si_addr, 0 };

	if (info->si_code == BUS_MCEERR_AR || info->si_code == BUS_MCEERR_AO)
		bus_error.page_bytes =
			min64(max64(bit((unsigned)info->si_addr_lsb), BLOCK_BYTES), GIB);
	return bus_error;
}

/* Trying the copies may fault again, and the program's handler may have blocked SIGBUS. */
static bool rescue(const struct rescuer *rescuer, struct bus_error *bus_error)
{
	ENTER_LIBRARY();

	return rescuer->rescue(bus_error);
}

static bool handle_fault(siginfo_t *info, const void *context)
{
	const struct rescuer *rescuer = guard_rescuer();
	struct bus_error bus_error = bus_error_of(info);

	guard_catch(bus_error, context);
	if (!rescuer)
		return false;
	guard_catch_alias(bus_error, context);
	if (rescue(rescuer, &bus_error))
		return true;
	/* The address may now be in a map, which is guarded while it is being flushed. */
	guard_catch(bus_error, context);
	info->si_addr = bus_error.address;
	return false;
}

static bool handle_warning(const siginfo_t *info)
{
	DEFER_CANCELLATION();
	const struct rescuer *rescuer = guard_rescuer();

	return info->si_code == BUS_MCEERR_AO &&
	       ((rescuer && rescuer->warn(bus_error_of(info))) || excuse_covers(info->si_addr));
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

/*
 * A handler may end with a jump, so `passed` may be left from an earlier signal. The signal itself
 * is therefore marked, in the padding at the end of its siginfo_t, which Linux zeroes.
 */
static void note_signal(siginfo_t *info)
{
	const uintptr_t mark = (uintptr_t)hooks;
	char *padding = (char *)(info + 1) - sizeof(mark);

	if (memcmp(padding, &mark, sizeof(mark)))
		passed = 0;
	memcpy(padding, &mark, sizeof(mark));
}

/*
 * The program's next handler for this signal. One that was installed twice chains to its own hook,
 * which then stands for the hook before.
 */
static struct sigaction next_host(unsigned from)
{
	for (unsigned i = from + 1; i--;) {
		struct hook *hook = &hooks[i];

		if (passed & bit(i) || !atomic_load(&hook->ready))
			continue;
		passed |= (unsigned)bit(i);
		if ((unsigned)hook->host.sa_flags & SA_RESETHAND &&
		    hook->host.sa_handler != SIG_IGN && atomic_exchange(&hook->spent, true))
			break;
		return hook->host;
	}
	return (struct sigaction){ .sa_handler = SIG_DFL };
}

/* Does what Linux would have done without the library's handler. */
static void deliver(struct sigaction host, siginfo_t *info, void *context)
{
	sigset_t saved;

	if (host.sa_handler == SIG_IGN && !is_synchronous(info))
		return;
	if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
		sigaction(SIGBUS, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		(void)raise(SIGBUS);
		return;
	}
	if (!(host.sa_flags & SA_NODEFER))
		sigaddset(&host.sa_mask, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &host.sa_mask, &saved);
	if (host.sa_flags & SA_SIGINFO)
		host.sa_sigaction(SIGBUS, info, context);
	else
		host.sa_handler(SIGBUS);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

/* `info` is NULL if a handler without SA_SIGINFO has chained to this one. */
static void on_sigbus(unsigned hook, siginfo_t *info, void *context)
{
	siginfo_t unknown = { .si_signo = SIGBUS, .si_code = BUS_ADRERR };
	struct guard *guard;
	unsigned before;

	if (pmraid_handle_sigbus(info, context))
		return;
	if (info)
		note_signal(info);
	before = passed;
	guard = guard_suspend();
	deliver(next_host(hook), info ? info : &unknown, context);
	guard_resume(guard);
	passed = before;
}

#define DEFINE_ENTRY(hook)                                                                         \
	static void enter_##hook(int signo, siginfo_t *info, void *context)                        \
	{                                                                                          \
		(void)signo;                                                                       \
		on_sigbus(hook, info, context);                                                    \
	}
#define NAME_ENTRY(hook) enter_##hook,

EACH_HOOK(DEFINE_ENTRY)
static void (*const entries[HOOKS])(int, siginfo_t *, void *) = { EACH_HOOK(NAME_ENTRY) };

/* The hook that an action enters; HOOKS if the handler is not the library's. */
static unsigned hook_of(const struct sigaction *action)
{
	unsigned hook = 0;

	while (hook < HOOKS && action->sa_sigaction != entries[hook])
		hook++;
	return hook;
}

static bool is_same_action(const struct sigaction *a, const struct sigaction *b)
{
	for (int signo = 1; signo < NSIG; signo++)
		if (sigismember(&a->sa_mask, signo) != sigismember(&b->sa_mask, signo))
			return false;
	return a->sa_handler == b->sa_handler && a->sa_flags == b->sa_flags;
}

/* Finds or makes the hook for a handler of the program's. Return: HOOKS if none is left. */
static unsigned hook_for(const struct sigaction *host)
{
	unsigned hook;

	for (hook = 0; hook < HOOKS; hook++) {
		if (atomic_load(&hooks[hook].ready) && is_same_action(&hooks[hook].host, host)) {
			atomic_store(&hooks[hook].spent, false);
			return hook;
		}
	}
	hook = atomic_load(&hooks_used) < HOOKS ? atomic_fetch_add(&hooks_used, 1) : HOOKS;
	if (hook >= HOOKS)
		return HOOKS;
	hooks[hook].host = *host;
	atomic_store(&hooks[hook].ready, true);
	return hook;
}

bool sigbus_is_installed(void)
{
	struct sigaction present;

	sigaction(SIGBUS, NULL, &present);
	return hook_of(&present) < HOOKS && present.sa_flags & SA_SIGINFO;
}

/* A program that puts our handler back with signal() drops its flags, so those are set again. */
void sigbus_install(void)
{
	struct sigaction ours = { .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART };
	struct sigaction present;
	unsigned hook;

	sigaction(SIGBUS, NULL, &present);
	hook = hook_of(&present);
	if (hook < HOOKS && present.sa_flags & SA_SIGINFO)
		return;
	if (hook == HOOKS)
		hook = hook_for(&present);
	if (hook == HOOKS)
		return;
	ours.sa_sigaction = entries[hook];
	sigaction(SIGBUS, &ours, NULL);
}
