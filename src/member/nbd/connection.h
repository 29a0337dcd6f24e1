/* SPDX-License-Identifier: BSD-3-Clause */
/* An NBD member's one connection to its server, which all threads share. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include <sys/queue.h>
#include <sys/types.h>

#include "base/fork.h"
#include "member/backend.h"

#define EDGE_LOCKS 16

struct connection {
	struct damage *damage;
	uint64_t timeout_ns;
	size_t least_bytes, most_bytes,
		most_zero_bytes; /* of one request; the last is 0 if unused */
	bool fua, can_flush, multi_conn, tls;
	int socket, wake_fd;
	ino_t socket_inode;
	struct fork_hook fork_hook;
	_Atomic uint64_t heard_ns; /* when the first read was answered, or 0 */
	atomic_size_t early_bytes; /* of the reads that are started and not finished */
	/* For partly written blocks, which are read, patched and written back. Before `mutex`. */
	pthread_mutex_t edges[EDGE_LOCKS];

	pthread_mutex_t mutex;	   /* for what follows, and for every call of libnbd */
	struct nbd_handle *handle; /* NULL once it is closed */
	TAILQ_HEAD(, request) requests;
	TAILQ_HEAD(, sleeper) sleepers;
	bool polling;
	bool unanswered;		     /* the connection ended with a write in flight */
	uint64_t last_ticket, write_ticket;  /* of the last request, and of the last write */
	size_t count, bytes;		     /* in flight */
	uint64_t flush_ticket, flush_covers; /* the last flush, and the last ticket it covers */
};

static inline struct connection *connection_of(const struct member *member)
{
	return member->backend_data;
}

/* Each connection_NAME() is the operation NAME of struct member_ops. */

/* connect.c */

int connection_open(struct member *member, const struct connect_opts *how);
void connection_close(struct member *member);

/* transfer.c */

bool connection_read(const struct member *member, uint64_t offset, void *buf, size_t len);
void *connection_read_start(const struct member *member, uint64_t offset, size_t len);
bool connection_read_finish(const struct member *member, void *sent, uint64_t offset, void *buf,
			    size_t len);
uint64_t connection_write(struct member *member, uint64_t offset, const void *src, size_t len);
bool connection_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site);
void connection_await_late_writes(struct member *member, const atomic_bool *cancel);
enum drain_result connection_drain(struct member *member, uint64_t wait_ms);

#endif
