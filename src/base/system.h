/* SPDX-License-Identifier: BSD-3-Clause */
/* Small services of the process and the operating system. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <stdint.h>

/* Never 0. */
uint64_t random_id(void);

uint64_t monotonic_ns(void);

/* Non-blocking, and never one of the standard three. Return: it, or -errno with a message. */
int make_eventfd(unsigned initial);

/* Differs between a process and its forked child, once watch_forks() has been called. */
extern unsigned fork_generation;
void watch_forks(void);

#endif
