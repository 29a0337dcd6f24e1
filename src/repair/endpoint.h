/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Endpoints: the URIs that callers have given this handle, and what it knows of the member at each.
 * No other URI is ever connected to. repair/reconnect.h does the connecting. Every call needs the
 * repair lock.
 */
#ifndef REPAIR_ENDPOINT_H
#define REPAIR_ENDPOINT_H

#include <pthread.h>

#include "repair/last_connection.h"
#include "repair/repair.h"

struct endpoint {
	struct endpoint *next;
	struct repair *repair;
	char *uri;
	bool forgotten; /* the URI is not to be tried */
	struct last_connection last;
	uint64_t due_ns;     /* when the URI may next be tried */
	uint64_t delay_ms;   /* doubles with each attempt */
	uint64_t penalty_ms; /* doubles with each join that does not last */
	int refusal;	     /* the last error that an event reported */

	/*
	 * An attempt to connect can take the whole timeout, so it runs in a thread of its own if
	 * the handle has a service thread.
	 */
	bool connecting;
	pthread_t thread;
	atomic_bool done, cancel;
	bool unsure;	      /* writes of the last connection may still land */
	struct tenure tenure; /* of the last connection */
	bool taken_over;      /* the attempt found that a takeover has ended that tenure */
	bool overtaken;	      /* a caller's own connection joined the volume meanwhile */
	bool has_rival;	      /* the attempt found another initiator writing to the member `uuid` */
	uint8_t uuid[UUID_BYTES];
	int result;
	struct member *member;
	char message[ERROR_BYTES];
};

/* Has a name reconnected from now on, if it is of a kind that reconnects. */
int endpoint_remember(struct repair *repair, const char *name);

/* Calls off the attempt to connect that is under way, if any, and closes what it has opened. */
void endpoint_call_off(struct endpoint *endpoint);

/* endpoint_call_off() for a name, if it has an endpoint. */
void endpoint_make_way(struct repair *repair, const char *name);

/* Notes that a member, of any kind, is about to join a slot. Return: 0 or -ENOMEM. */
int endpoint_note_join(struct repair *repair, struct member *member, unsigned slot);

/* Closes a member that was opened to join a slot, and will not. */
void endpoint_discard(struct repair *repair, struct member *member);

/* What this handle knows of a member from its last connection, or NULL. */
const struct last_connection *endpoint_last_connection(struct repair *repair,
						       const struct member *member);

/* The slot that the endpoint's member was last in, or was offered for; or PMRAID_NO_SLOT. */
unsigned endpoint_slot(const struct endpoint *endpoint);

/* Whether a slot is vacant, and the endpoint's member may belong there. */
bool endpoint_may_fill(const struct endpoint *endpoint, unsigned slot);

/* Whether a vacant slot is being kept for a member that may reconnect, so no spare may take it. */
bool endpoints_await(const struct repair *repair, unsigned slot);

/*
 * Whether an endpoint still points to a departed member. Each points to at most one, until its
 * server has answered or its connection has ended. This does not call into meta/.
 */
bool endpoints_still_need(const struct repair *repair, const struct member *member);

#endif
