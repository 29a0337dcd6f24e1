/* SPDX-License-Identifier: BSD-3-Clause */
/* A handle's recent events, for any number of readers that each keep their own cursor. */
#ifndef VOLUME_EVENT_H
#define VOLUME_EVENT_H

#include <libpmraid.h>
#include <pthread.h>
#include <stdbool.h>

#define KEPT_EVENTS 128

struct member;

struct events {
	pthread_mutex_t mutex; /* last in the lock order */
	uint64_t count;	       /* how many events were ever raised */
	uint64_t first_kept;
	struct pmraid_event *ring;
	uint64_t taken; /* the application's cursor */
	int fd;		/* the application's eventfd, or -1 */
	int wake_fd;	/* the service thread's eventfd, or -1 */
};

/* What an event is about. `member` may be NULL. */
struct subject {
	unsigned slot;
	const struct member *member;
	uint64_t offset, len;
};

void events_init(struct events *events);
void events_destroy(struct events *events);

/* Fills in an event with the current time and no message. */
void event_init(struct pmraid_event *event, enum pmraid_event_type type, struct subject subject);

void event_raise(struct events *events, enum pmraid_event_type type, struct subject subject,
		 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Has the service thread, if there is one, look for work. */
void events_wake(const struct events *events);

/* The cursor that comes after the newest event. */
uint64_t events_end(struct events *events);

/* Gives the event at `*cursor`, or PMRAID_EVENT_MISSED, and advances. False if there is none. */
bool events_read(struct events *events, uint64_t *cursor, struct pmraid_event *event);

/* These two serve pmraid_event_fd() and pmraid_event_next(), with the application's cursor. */
int events_fd(struct events *events);
int events_take(struct events *events, struct pmraid_event *event);

#endif
