/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The requests in flight on a connection.
 *
 * A connection has no thread of its own: of those that wait for an answer, one polls the socket for
 * all.
 */
#ifndef MEMBER_NBD_QUEUE_H
#define MEMBER_NBD_QUEUE_H

#include <signal.h>

#include "base/system.h"
#include "member/nbd/connection.h"
#include "member/nbd/libnbd.h"

enum request_kind {
	REQUEST_READ,
	REQUEST_WRITE,
	REQUEST_ZERO,
	REQUEST_FLUSH
};

/* A request holds its own bytes, since libnbd may need them long after a caller has given up. */
struct request {
	TAILQ_ENTRY(request) entry;
	struct connection *conn;
	enum request_kind kind;
	uint64_t offset;
	size_t len;
	uint64_t ticket, deadline_ns;
	bool in_flight;
	bool wanted; /* a reader is waiting for it, and will free it */
	int error;
	struct request *next_part; /* of a read that takes several requests */
	char data[];
};

/* Not every libnbd has GnuTLS write with MSG_NOSIGNAL, so its calls are made between these two. */
void sigpipe_hold(sigset_t *saved);
void sigpipe_drop(const sigset_t *saved, bool may_be_pending);

/* Return: NULL if the member is dead. Every call after this one needs the connection's `mutex`. */
struct request *queue_new_request(struct connection *conn, enum request_kind kind, uint64_t offset,
				  size_t len);

/* Takes over the request, unless it is `wanted`. Return: its ticket; 0 if the member is dead. */
uint64_t queue_send(struct connection *conn, struct request *request);

/* Waits for the answers to all requests up to `ticket`. Return: false if the member is dead. */
bool queue_await(struct connection *conn, uint64_t ticket);

/* The ticket up to which every request has been answered. */
uint64_t queue_answered(const struct connection *conn);

/* Moves the connection on, unless another thread is doing so. Return: false if nothing came. */
bool queue_poll(struct connection *conn, uint64_t deadline_ns);

/*
 * Closes the connection and its descriptors. If the connection is sound, the server is told, and
 * has until the deadline to close its end. No other thread may be polling.
 */
void queue_hang_up(struct connection *conn, uint64_t deadline_ns);

#endif
