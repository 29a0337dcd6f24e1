/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/fork.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/error.h"

unsigned fork_generation;

static pthread_mutex_t fork_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, fork_hook) hooks = LIST_HEAD_INITIALIZER(hooks);
static int install_error;

static void take_fork_mutex(void)
{
	pthread_mutex_lock(&fork_mutex);
}

void forks_resume(void)
{
	pthread_mutex_unlock(&fork_mutex);
}

static void start_child(void)
{
	fork_generation++;
	for (struct fork_hook *hook = LIST_FIRST(&hooks); hook; hook = LIST_NEXT(hook, entry)) {
		hook->in_child(hook->context);
		hook->owner = 0;
	}
	forks_resume();
}

static void install_handlers(void)
{
	install_error = pthread_atfork(take_fork_mutex, forks_resume, start_child);
}

void watch_forks(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_handlers);
}

void forks_pause(void)
{
	watch_forks();
	take_fork_mutex();
}

int fork_hook_add(struct fork_hook *hook, void (*in_child)(void *context), void *context)
{
	*hook = (struct fork_hook){ .in_child = in_child, .context = context, .owner = getpid() };
	forks_pause();
	if (!install_error)
		LIST_INSERT_HEAD(&hooks, hook, entry);
	forks_resume();
	return install_error ? no_memory() : 0;
}

void fork_hook_remove(struct fork_hook *hook)
{
	forks_pause();
	LIST_REMOVE(hook, entry);
	forks_resume();
}

bool fork_hook_is_inherited(const struct fork_hook *hook)
{
	return hook->owner != getpid();
}
