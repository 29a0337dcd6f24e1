/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread that copies a volume's events into the server's log. */
#ifndef PMRAID_BLOCKDEV_EVENTS_H
#define PMRAID_BLOCKDEV_EVENTS_H

#include <libpmraid.h>

#include <pthread.h>

struct event_log {
	struct pmraid *vol;
	int event_fd, stop_fd;
	pthread_t thread;
};

/* Returns 0, or -1 when it has logged why. */
int event_log_start(struct event_log *log, struct pmraid *vol);

/* Logs the events that are left, and stops the thread. */
void event_log_stop(struct event_log *log);

#endif
