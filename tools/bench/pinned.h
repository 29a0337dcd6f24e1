/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that stay on one CPU. A pass is over before the scheduler would spread new threads. */
#ifndef BENCH_PINNED_H
#define BENCH_PINNED_H

#include <pthread.h>

/* How many CPUs this process may use; 0 if the system does not say. */
unsigned pinned_cpu_count(void);

/* pthread_create() on the @index-th of those CPUs, counting round and round. */
int pinned_start(pthread_t *thread, unsigned index, void *(*run)(void *), void *arg);

#endif
