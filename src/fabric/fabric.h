/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reliable connections that can send, receive, and write to the other end's memory. In the library
 * they are verbs. A test that defines these calls itself, as over a socket pair, links no verbs.
 *
 * No call waits, except link_connect(). A link is for one thread at a time.
 */
#ifndef FABRIC_FABRIC_H
#define FABRIC_FABRIC_H

#include <poll.h>
#include <stdatomic.h>

#include "fabric/address.h"
#include "fabric/handshake.h"
#include "fabric/wire.h"

struct link;
struct listener;

#define LINK_FDS 2

/* RING messages to send, and then RING to receive. Each ring is used in order, from 0. */
#define LINK_BUFFER_BYTES (2 * RING * MESSAGE_BYTES)

struct dial {
	const struct address *address;
	uint64_t deadline_ns;
	const atomic_bool *cancel; /* may be NULL */
	bool puts;		   /* link_put() will be called */
};

/*
 * Calls a listener with `*greeting`, and replaces that with the answer.
 * Return: 0; -ECONNREFUSED, with no message, if the listener rejected the call; -ENXIO if it cannot
 * be reached; -ENOTSUP if this host has no RDMA; or an error of the process's own.
 */
int link_connect(const struct dial *dial, struct greeting *greeting, struct link **link);

/* Return: 0, or an error with a message. */
int listener_open(const struct address *address, struct listener **listener);
void listener_close(struct listener *listener);

/* It polls readable when there may be a call. */
int listener_fd(const struct listener *listener);

/*
 * Takes a call, which must then be rejected or accepted.
 * Return: 0; -EAGAIN if there is none; -ENODEV, with a message, if none can come any more.
 */
int listener_next(struct listener *listener, struct greeting *greeting,
		  char peer[ADDRESS_TEXT_BYTES]);
void listener_reject(struct listener *listener, const struct greeting *answer);

/*
 * Gives a link that is equipped. Return: 0; else an error with a message, and the caller has been
 * sent `failure`.
 */
int listener_accept(struct listener *listener, const struct greeting *answer,
		    const struct greeting *failure, struct link **link);

/*
 * Registers the buffers, and offers all those for receiving. Return: 0, or an error with a message.
 */
int link_equip(struct link *link);
char *link_buffers(const struct link *link);

static inline char *link_outbox(const struct link *link, uint64_t count)
{
	return link_buffers(link) + count % RING * MESSAGE_BYTES;
}

static inline char *link_inbox(const struct link *link, uint64_t count)
{
	return link_buffers(link) + (RING + count % RING) * MESSAGE_BYTES;
}

/*
 * Lets the other end write and read this memory, until the link is freed. Sets no message.
 * Return: 0; -ENOMEM for the limit on locked memory; or another error.
 */
int link_expose(struct link *link, char *base, size_t bytes, struct window *window);

/* Each of these returns false if the link is broken. */
bool link_offer(struct link *link, char *inbox);
bool link_send(struct link *link, const char *outbox, size_t len);

/*
 * RDMA writes of the request's ops, whose data is in `outbox`. A read of the last word then pushes
 * them all out of the other end's adapter. No aligned word is split between two packets.
 */
bool link_put(struct link *link, char *outbox, const struct wire_request *request,
	      struct window window);

/* Asks whether the other end's adapter still has the connection. One probe at a time. */
bool link_probe(struct link *link);

/* Counts of what has completed since the link was made. Each kind completes in order. */
struct completions {
	uint64_t sent; /* sends and puts */
	uint64_t received;
	uint64_t probes;
	uint32_t lengths[RING]; /* of what each inbox has */
	bool broken;		/* nothing more will complete */
};

/* Brings the counts up to date. Return: whether any has changed. */
bool link_poll(struct link *link, struct completions *completions);

/*
 * To sleep: arm the link, link_poll() once more, poll() the descriptors, and call link_wake(). They
 * poll readable at the next completion, or when the link breaks.
 */
void link_arm(struct link *link);
void link_fds(const struct link *link, struct pollfd fds[LINK_FDS]);
void link_wake(struct link *link);

/* Ends the connection, and wakes a thread that is asleep on it. */
void link_break(struct link *link);

/* After this the other end can change no memory here. In a forked child it does nothing. */
void link_free(struct link *link);

#endif
