/* SPDX-License-Identifier: BSD-3-Clause */
/* The control socket, over which tools reach the handle that is writing to a volume. */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include "control/request.h"
#include "volume/event.h"

struct control_server;

/* Listens under a name made from `token`. */
int control_listen(uint64_t token, struct control_server **server);

/*
 * Waits until `wake_fd` is readable, a client needs something or `timeout_ms` has passed; then runs
 * the requests that have come, and sends subscribers the events that they lack. It never blocks on
 * a client, and does not read `wake_fd`. One thread calls it. With a NULL server it only waits.
 */
void control_serve(struct control_server *server, struct pmraid *vol, struct events *events,
		   int wake_fd, int timeout_ms);

/* Accepts NULL. With `forked`, it only closes this process's copies of the descriptors. */
void control_stop(struct control_server *server, struct events *events, bool forked);

struct control_client; /* any number of threads may share one */

/* Return: 0; -ECONNREFUSED; -EACCES for another user's writer; -ETIMEDOUT if it does not answer. */
int control_connect(uint64_t token, struct control_client **client);

/* Return: the call's result, with its message; -ENOTCONN or -ETIMEDOUT if there is no answer. */
int control_call(struct control_client *client, const struct request *request,
		 union answer *answer);

/* As pmraid_event_fd() and pmraid_event_next(). The first use of either subscribes. */
int control_event_fd(struct control_client *client);
int control_event_next(struct control_client *client, struct pmraid_event *event);

/* Accepts NULL. Safe in a forked child, where it leaves the parent's connection alone. */
void control_disconnect(struct control_client *client);

#endif
