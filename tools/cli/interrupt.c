/* SPDX-License-Identifier: BSD-3-Clause */
#include "interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "command.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;

static void note_signal(int number)
{
	caught = number;
}

void interrupt_defer(void)
{
	const struct sigaction action = { .sa_handler = note_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		/* A signal that nohup(1) has us ignore stays ignored. */
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

bool interrupted(void)
{
	return caught != 0;
}

bool interrupt_poll(int fd, int timeout_ms)
{
	const struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	sigset_t blocked;
	sigset_t usual;

	/* Blocked outside ppoll(), no signal can slip in between the test and the wait. */
	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&blocked, signals[i]);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	while (!caught && ppoll(&wanted, 1, timeout_ms < 0 ? NULL : &timeout, &usual) < 0 &&
	       errno == EINTR)
		;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return !caught;
}

bool interrupt_wait_readable(int fd)
{
	return interrupt_poll(fd, -1);
}

void interrupt_deliver(void)
{
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}

int interrupt_descriptor(void)
{
	struct sigaction hangup;
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN) /* as under nohup */
		sigaddset(&stops, SIGHUP);
	(void)sigprocmask(SIG_BLOCK, &stops, NULL);
	return signalfd(-1, &stops, SFD_CLOEXEC);
}
