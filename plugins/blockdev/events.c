// SPDX-License-Identifier: BSD-3-Clause
#include "events.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "log.h"

/* A type that we do not know may well be bad news. */
static bool is_routine(const struct pmraid_event *event)
{
	switch (event->type) {
	case PMRAID_EVENT_REBUILD_STARTED:
	case PMRAID_EVENT_REBUILD_FINISHED:
	case PMRAID_EVENT_GROWN:
	case PMRAID_EVENT_SLOT_ATTACHED:
	case PMRAID_EVENT_SLOT_DETACHED:
	case PMRAID_EVENT_SCRUB_STARTED:
		return true;
	case PMRAID_EVENT_SCRUB_FINISHED:
		return !event->len;
	default:
		return false;
	}
}

static void log_pending(struct pmraid *vol)
{
	struct pmraid_event event = { .sz = sizeof(event) };

	while (!pmraid_event_next(vol, &event)) {
		const char *colon = event.path[0] ? ": " : "";

		if (is_routine(&event))
			log_routine("%s%s%s", event.path, colon, event.message);
		else
			log_trouble("%s%s%s", event.path, colon, event.message);
	}
}

static void *follow(void *arg)
{
	const struct event_log *log = arg;
	struct pollfd fds[] = { { .fd = log->stop_fd, .events = POLLIN },
				{ .fd = log->event_fd, .events = POLLIN } };

	while (!fds[0].revents) {
		if (TEMP_FAILURE_RETRY(poll(fds, 2, -1)) < 0) {
			log_trouble("the volume's events are no longer logged: %s",
				    strerror(errno));
			break;
		}
		log_pending(log->vol);
	}
	return NULL;
}

int event_log_start(struct event_log *log, struct pmraid *vol)
{
	int error;

	log->vol = vol;
	log->event_fd = pmraid_event_fd(vol);
	if (log->event_fd < 0) {
		log_trouble("%s", pmraid_errormsg());
		return -1;
	}
	log->stop_fd = eventfd(0, EFD_CLOEXEC);
	error = log->stop_fd < 0 ? errno : pthread_create(&log->thread, NULL, follow, log);
	if (!error)
		return 0;
	log_trouble("cannot follow the volume's events: %s", strerror(error));
	if (log->stop_fd >= 0)
		(void)close(log->stop_fd);
	return -1;
}

void event_log_stop(struct event_log *log)
{
	(void)eventfd_write(log->stop_fd, 1);
	(void)pthread_join(log->thread, NULL);
	(void)close(log->stop_fd);
}
