/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The requests in flight on a link. Private to the files that implement link.h.
 *
 * No thread belongs to a link: of those that wait for an answer, one polls the socket for all.
 */
#ifndef MEMBER_NBD_QUEUE_H
#define MEMBER_NBD_QUEUE_H

#include <signal.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "member/damage.h"
#include "member/nbd/libnbd.h"
#include "member/nbd/link.h"

#define EDGE_LOCKS 16
#define MS_NS UINT64_C(1000000)

enum request_kind {
	REQUEST_READ,
	REQUEST_WRITE,
	REQUEST_ZERO,
	REQUEST_FLUSH
};

/* It holds its own bytes, since libnbd may need them long after a caller has given up. */
struct request {
	TAILQ_ENTRY(request) entry;
	struct link *link;
	enum request_kind kind;
	uint64_t offset;
	size_t len;
	uint64_t ticket, deadline_ns;
	bool in_flight;
	bool wanted; /* by a reader, who will free it */
	int error;
	char data[];
};

struct link {
	struct damage *damage;
	uint64_t timeout_ns;
	size_t least_bytes, most_bytes, most_zero_bytes; /* of one request; the last may be 0 */
	bool fua, can_flush, multi_conn, tls;
	int socket, wake_fd;
	ino_t socket_inode;
	_Atomic uint64_t heard_ns; /* when the first read was answered, or 0 */
	/* For blocks that are read, patched and written back. Taken before `mutex`. */
	pthread_mutex_t edges[EDGE_LOCKS];

	pthread_mutex_t mutex;	   /* for what follows, and for every call of libnbd */
	struct nbd_handle *handle; /* NULL once it is closed */
	TAILQ_HEAD(, request) requests;
	TAILQ_HEAD(, sleeper) sleepers;
	bool polling;
	bool unanswered;		     /* the connection ended with a write in flight */
	uint64_t last_ticket, write_ticket;  /* of the last request, and of the last write */
	size_t count, bytes;		     /* in flight */
	uint64_t flush_ticket, flush_covers; /* the last flush, and the last ticket before it */
};

/* Not every libnbd has GnuTLS write with MSG_NOSIGNAL, so it runs between these. */
void sigpipe_hold(sigset_t *saved);
void sigpipe_drop(const sigset_t *saved, bool may_be_pending);

/* NULL if the member is dead. It does not need `mutex`; all the others do. */
struct request *queue_new_request(struct link *link, enum request_kind kind, uint64_t offset,
				  size_t len);

/* Takes over the request, unless it is `wanted`. Return: its ticket; 0 if the member is dead. */
uint64_t queue_send(struct link *link, struct request *request);

/* Waits for the answers to all requests up to `ticket`. Return: false if the member is dead. */
bool queue_await(struct link *link, uint64_t ticket);

/* The ticket up to which every request has been answered. */
uint64_t queue_answered(const struct link *link);

/* Moves the connection on, unless another thread is doing so. Return: false if nothing came. */
bool queue_poll(struct link *link, uint64_t deadline_ns);

/*
 * Closes the connection and the link's descriptors. If the connection is sound, the server is told,
 * and given until then to close it. No other thread may be polling.
 */
void queue_hang_up(struct link *link, uint64_t deadline_ns);

#endif
