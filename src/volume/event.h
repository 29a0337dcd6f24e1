/* SPDX-License-Identifier: BSD-3-Clause */
/* A handle's recent events, for any number of readers that each keep their own place. */
#ifndef VOLUME_EVENT_H
#define VOLUME_EVENT_H

#include <libpmraid.h>
#include <pthread.h>
#include <stdbool.h>

#define KEPT_EVENTS 128

struct member;

struct events {
	pthread_mutex_t mutex; /* taken last of all */
	uint64_t count;	       /* ever raised */
	uint64_t first_kept;
	struct pmraid_event *ring;
	uint64_t taken; /* the application's place */
	int fd;		/* the application's eventfd, or -1 */
	int wake_fd;	/* the service thread's, or -1 */
};

/* What an event is about. `member` may be NULL. */
struct subject {
	unsigned slot;
	const struct member *member;
	uint64_t offset, len;
};

void events_init(struct events *events);
void events_destroy(struct events *events);

/* An event of this moment, with no message yet. */
void event_init(struct pmraid_event *event, enum pmraid_event_type type, struct subject subject);

void event_raise(struct events *events, enum pmraid_event_type type, struct subject subject,
		 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The place after the newest event. */
uint64_t events_end(struct events *events);

/* Gives the event at `*place`, or PMRAID_EVENT_MISSED, and moves on. False if there is none. */
bool events_read(struct events *events, uint64_t *place, struct pmraid_event *event);

/* For the application. */
int events_fd(struct events *events);
int events_take(struct events *events, struct pmraid_event *event);

#endif
