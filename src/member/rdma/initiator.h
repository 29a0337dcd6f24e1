/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An RDMA member's one connection to its target, which all threads share. It has no thread of its
 * own: those that wait for an answer take the completions for all.
 */
#ifndef MEMBER_RDMA_INITIATOR_H
#define MEMBER_RDMA_INITIATOR_H

#include "fabric/fabric.h"
#include "fabric/spin.h"
#include "member/backend.h"

/* Bytes that have been asked for. The requests point to it until they are answered. */
struct fetch {
	uint64_t last; /* the number of its last request */
	bool failed;
	char bytes[];
};

struct flight {
	bool is_put; /* it is answered by its completion, and not by the target's program */
	uint64_t deadline_ns;
	struct fetch *fetch; /* of a read, which has `len` bytes for `place` */
	char *place;
	size_t len;
};

struct initiator {
	struct damage *damage;
	atomic_bool *needs_full_copy; /* the member's */
	uint64_t timeout_ns;
	unsigned generation; /* the fork_generation that opened it */
	bool appliance;
	struct window window;
	atomic_uint flags;	   /* enum member_flags, as the target last gave them */
	atomic_size_t early_bytes; /* of the reads that are started and not finished */
	struct spin spin;
	char caveat[PMRAID_MESSAGE_BYTES]; /* the member's, if it is reserved for another */

	pthread_mutex_t mutex; /* for what follows */
	pthread_cond_t progress;
	struct link *link; /* NULL once the member is dead, and no thread sleeps on it */
	bool sleeping; /* one thread polls the link's descriptors; the rest wait for `progress` */

	/* Requests have numbers from 1. The hello and the welcome count as 0, in both rings. */
	struct completions completions;
	uint64_t posted;
	uint64_t replied;  /* the number in the last reply */
	uint64_t answered; /* up to here, all have been carried out and are durable */
	uint64_t taken;	   /* how many replies have been dealt with */
	struct flight flights[RING];

	/* Request `posted + 1`, while writes are gathered in it. */
	struct wire_request draft;
	size_t draft_bytes; /* of data */
};

static inline struct initiator *initiator_of(const struct member *member)
{
	return member->backend_data;
}

/* login.c: `open` and `close` of struct member_ops. */

int initiator_open(struct member *member, const struct connect_opts *how);
void initiator_close(struct member *member);

/* flights.c. These need `mutex`, and those that wait drop it meanwhile. */

/* Kills the member, and ends the connection. */
void flights_abandon(struct initiator *initiator, const char *cause);

/* Waits until a further request can be drafted or posted. Return: false if the member is dead. */
bool flights_await_room(struct initiator *initiator);

/* Posts `draft`, with what is in its flight, and empties it. */
void flights_post(struct initiator *initiator);

/*
 * Waits for the answers up to a request that has been posted. Return: false if the member is dead.
 */
bool flights_await(struct initiator *initiator, uint64_t number);

/* transfer.c: the operations of struct member_ops with those names. */

bool initiator_read(const struct member *member, uint64_t offset, void *buf, size_t len);
void *initiator_read_start(const struct member *member, uint64_t offset, size_t len);
bool initiator_read_finish(const struct member *member, void *sent, uint64_t offset, void *buf,
			   size_t len);
uint64_t initiator_write(struct member *member, uint64_t offset, const void *src, size_t len);
bool initiator_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site);

#endif
