/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The messages between an initiator and a target, once both have proved the key; doc/format.md has
 * their bytes. A hello gets a welcome. Then requests are numbered from 1, and a reply answers all
 * up to its number. Every decoder takes any bytes.
 */
#ifndef FABRIC_WIRE_H
#define FABRIC_WIRE_H

#include <stddef.h>

#include "format/reservation.h"

/* The most requests that may be unanswered. Each end has one buffer more, for a parting reply. */
#define WINDOW 32
#define RING (WINDOW + 1)

#define HEADER_BYTES 16 /* of a request, an op or a reply */
#define MOST_DATA_BYTES (16 * KIB)
#define MOST_OPS 16
#define MESSAGE_BYTES (MOST_DATA_BYTES + 512)
#define MOST_ZERO_BYTES MIB

enum role {
	ROLE_INSPECT = 1,
	ROLE_READ,
	ROLE_WRITE,
	ROLE_TAKE_OVER
};

struct hello {
	enum role role;
	bool appliance;
	struct reservation claim; /* with the tenure of the handle's last connection, if any */
};

/* Why a target refuses a hello, or ends a connection. */
enum wire_status {
	STATUS_OK,
	STATUS_BUSY,
	STATUS_RESERVED,
	STATUS_SUPERSEDED,
	STATUS_NO_VOLUME,
	STATUS_MEMBER_LOST,
	STATUS_POISON,
	STATUS_NO_SPACE,
	STATUS_PAGE_CACHE,
	STATUS_DDIO,
	STATUS_CANNOT_REGISTER,
	STATUS_MEMLOCK,
	STATUS_BAD_REQUEST,
	STATUS_UNREADABLE, /* of one read; the connection goes on */
	STATUS_COUNT
};

enum member_flags {
	FLAG_DRAM = 1 << 0,    /* tmpfs or a memmap= region */
	FLAG_FRAIL = 1 << 1,   /* it only passes for persistent memory */
	FLAG_DELETED = 1 << 2, /* its file has no name left */
	FLAG_HAS_READER = 1 << 3,
	FLAG_HAS_WRITER = 1 << 4,
	FLAG_POISONED = 1 << 5, /* it has bad blocks, which only the target can clear */
	FLAG_WAS_LOST = 1 << 6	/* the target has opened it again, and no epoch has come since */
};

/* A target's member, as RDMA writes and reads name it. */
struct window {
	uint64_t address;
	uint32_t key;
};

struct welcome {
	enum wire_status status;
	unsigned flags;
	uint64_t bytes;
	struct window window; /* for the appliance method */
	struct reservation reservation;
};

/* Only writes may share a request. */
enum op_kind {
	OP_WRITE = 1,
	OP_ZERO,
	OP_FLUSH, /* of what an earlier target left in the page cache */
	OP_READ
};

struct wire_op {
	enum op_kind kind;
	uint32_t len;
	uint64_t offset;
	const char *data; /* of a write */
};

struct wire_request {
	uint64_t number;
	unsigned count;
	struct wire_op ops[MOST_OPS];
};

struct reply {
	uint64_t number;
	enum wire_status status;
	unsigned flags;
	const char *data; /* of a read */
	size_t len;
};

/* Each encoder returns the message's length. */
size_t hello_encode(char *message, const struct hello *hello);
bool hello_decode(const char *message, size_t len, struct hello *hello);

size_t welcome_encode(char *message, const struct welcome *welcome);
bool welcome_decode(const char *message, size_t len, struct welcome *welcome);

/* Fills in the headers. Each write's data must be in place, straight after that of its op. */
size_t request_encode(char *message, const struct wire_request *request);

/* Checks every op against a member of `member_bytes`. */
bool request_decode(const char *message, size_t len, uint64_t member_bytes,
		    struct wire_request *request);

/* A read's data must be in place, after the header. */
size_t reply_encode(char *message, const struct reply *reply);
bool reply_decode(const char *message, size_t len, struct reply *reply);

#endif
