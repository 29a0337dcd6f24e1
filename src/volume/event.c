/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/event.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/probe.h"
#include "base/system.h"
#include "member/member.h"

void events_init(struct events *events)
{
	*events = (struct events){ .fd = -1, .wake_fd = -1 };
	pthread_mutex_init(&events->mutex, NULL);
}

void events_destroy(struct events *events)
{
	if (events->fd >= 0)
		close(events->fd);
	free(events->ring);
}

void event_init(struct pmraid_event *event, enum pmraid_event_type type, struct subject subject)
{
	memset(event, 0, sizeof(*event));
	event->sz = sizeof(*event);
	event->type = type;
	event->slot = subject.slot;
	event->time_ns = realtime_ns();
	event->offset = subject.offset;
	event->len = subject.len;
	if (subject.member)
		(void)snprintf(event->path, sizeof(event->path), "%s", subject.member->path);
}

void event_raise(struct events *events, enum pmraid_event_type type, struct subject subject,
		 const char *format, ...)
{
	DEFER_CANCELLATION();
	va_list args;

	pthread_mutex_lock(&events->mutex);
	if (!events->ring) {
		events->ring = malloc(KEPT_EVENTS * sizeof(*events->ring));
		events->first_kept = events->count + !events->ring;
	}
	if (events->ring) {
		struct pmraid_event *event = &events->ring[events->count % KEPT_EVENTS];

		event_init(event, type, subject);
		va_start(args, format);
		(void)vsnprintf(event->message, sizeof(event->message), format, args);
		va_end(args);
		PROBE(event, (int)type, subject.slot, subject.offset, subject.len,
		      (const char *)event->message);
	}
	if (++events->count > events->first_kept + KEPT_EVENTS)
		events->first_kept++;
	if (events->fd >= 0)
		eventfd_write(events->fd, 1);
	events_wake(events);
	pthread_mutex_unlock(&events->mutex);
}

void events_wake(const struct events *events)
{
	if (events->wake_fd >= 0)
		eventfd_write(events->wake_fd, 1);
}

uint64_t events_end(struct events *events)
{
	uint64_t end;

	pthread_mutex_lock(&events->mutex);
	end = events->count;
	pthread_mutex_unlock(&events->mutex);
	return end;
}

static bool read_locked(const struct events *events, uint64_t *cursor, struct pmraid_event *event)
{
	if (*cursor >= events->count)
		return false;
	if (*cursor >= events->first_kept) {
		*event = events->ring[(*cursor)++ % KEPT_EVENTS];
		return true;
	}
	event_init(event, PMRAID_EVENT_MISSED,
		   (struct subject){ .slot = PMRAID_NO_SLOT, .len = events->first_kept - *cursor });
	(void)snprintf(event->message, sizeof(event->message),
		       "%" PRIu64 " events were not taken in time; see pmraid detail", event->len);
	*cursor = events->first_kept;
	return true;
}

bool events_read(struct events *events, uint64_t *cursor, struct pmraid_event *event)
{
	bool found;

	pthread_mutex_lock(&events->mutex);
	found = read_locked(events, cursor, event);
	pthread_mutex_unlock(&events->mutex);
	return found;
}

int events_fd(struct events *events)
{
	int fd;

	pthread_mutex_lock(&events->mutex);
	fd = events->fd >= 0 ? events->fd : make_eventfd(events->taken < events->count);
	events->fd = fd < 0 ? -1 : fd;
	pthread_mutex_unlock(&events->mutex);
	return fd;
}

int events_take(struct events *events, struct pmraid_event *event)
{
	eventfd_t raised;
	bool found;

	pthread_mutex_lock(&events->mutex);
	found = read_locked(events, &events->taken, event);
	if (events->fd >= 0 && events->taken == events->count)
		eventfd_read(events->fd, &raised);
	pthread_mutex_unlock(&events->mutex);
	return found ? 0
		     : refuse(-EAGAIN, "there is no event; poll pmraid_event_fd() for the next");
}
