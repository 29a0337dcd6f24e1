/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What crosses the control socket. A packet is a header and a body, in the machine's byte order.
 * The sender leaves out the body's trailing zeros and the receiver fills with zeros, so a struct
 * can grow without a new version.
 */
#ifndef CONTROL_WIRE_H
#define CONTROL_WIRE_H

#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "control/request.h"

#define WIRE_MAGIC 0x43524d50 /* "PMRC" */
#define WIRE_VERSION 1

/* These numbers never change. */
enum wire_type {
	WIRE_HELLO = 1,
	WIRE_REQUEST,
	WIRE_SUBSCRIBE,
	WIRE_ANSWER,  /* to each of the above; with an error, the body is the message */
	WIRE_EVENT,   /* with the result -EUSERS, the subscriber is dropped as stalled */
	WIRE_EVICTED, /* a request with no answer was not run: connect again */
	WIRE_BACKUP, /* starts one, for as long as the connection lasts; its answer passes memory */
	WIRE_BACKUP_STEP
};

/* How many struct parcel that memory holds. */
#define WIRE_PARCELS 2

struct wire_backup {
	uint64_t flags;
	uint64_t bytes;	 /* for a step to read; in the first answer, the image's size */
	uint64_t parcel; /* for a step to fill */
};

struct wire_header {
	uint32_t magic;
	uint16_t version, type;
	int32_t result;
	uint32_t body_bytes;
};

struct packet {
	struct wire_header header;
	union {
		struct request request;
		union answer answer;
		struct pmraid_event event;
		struct wire_backup backup;
		char message[ERROR_BYTES];
	} body;
};

/* The calls below return -errno without a message, and never block. */

socklen_t wire_address(uint64_t token, struct sockaddr_un *address);

int wire_peer(int fd, struct ucred *peer);

int wire_send(int fd, enum wire_type type, int result, const void *body, size_t bytes);

/* wire_send() that also passes a descriptor, unless that is negative. */
int wire_send_descriptor(int fd, enum wire_type type, int result, const void *body, size_t bytes,
			 int passed);

/*
 * Cuts a body that is too long; the header keeps its length. Passed descriptors are discarded.
 * Return: 0; -EAGAIN; -ENOTCONN at the end; -EPROTO; -EPROTONOSUPPORT for another version.
 */
int wire_receive(int fd, struct packet *packet);

/* wire_receive() that keeps one descriptor in `*passed`, if that is not NULL and holds none yet. */
int wire_receive_descriptor(int fd, struct packet *packet, int *passed);

#endif
