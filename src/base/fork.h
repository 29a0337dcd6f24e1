/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's one set of fork() handlers, and the hooks that they run in the child. */
#ifndef BASE_FORK_H
#define BASE_FORK_H

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Differs between a process and its forked child, once watch_forks() has been called. */
extern unsigned fork_generation;

/* Installs the handlers. Safe to repeat. */
void watch_forks(void);

/*
 * Between these two calls no other thread can fork(), or pause forks itself. So a child never finds
 * a descriptor, a mapping or a library's state half made. Pauses do not nest.
 */
void forks_pause(void);
void forks_resume(void);

/* Something that a forked child must let go of, such as a lock's descriptor. */
struct fork_hook {
	void (*in_child)(void *context); /* runs in the child, and again in that one's children */
	void *context;
	pid_t owner; /* the process that added the hook; 0 once the hook has run */
	LIST_ENTRY(fork_hook) entry;
};

/* Return: 0, or -ENOMEM with a message. */
int fork_hook_add(struct fork_hook *hook, void (*in_child)(void *context), void *context);
void fork_hook_remove(struct fork_hook *hook);

/* Whether the hook was added by an ancestor of this process. */
bool fork_hook_is_inherited(const struct fork_hook *hook);

#endif
