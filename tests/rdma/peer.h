/* SPDX-License-Identifier: BSD-3-Clause */
/* An initiator that does each step of the protocol by hand, so that a test can get one wrong. */
#ifndef RDMA_PEER_H
#define RDMA_PEER_H

#include "rig.h"

struct peer {
	struct address address;
	struct key key;
	struct greeting proof; /* as it was sent */
	struct link *link;
	struct completions completions;
	uint64_t sent, taken;
	struct welcome welcome;
};

void peer_init(struct peer *peer, const struct far *far);
void peer_leave(struct peer *peer);

/* Makes one call. Return: the kind of the answer, which is left in @greeting. */
enum greeting_kind peer_call(struct peer *peer, struct greeting *greeting);
/* Asks for a challenge, and answers it with the peer's key. Return: as peer_call(). */
enum greeting_kind peer_prove(struct peer *peer);
/* Does it all up to the welcome, as "near". Return: its status. */
enum wire_status peer_log_in(struct peer *peer, const struct far *far, enum role role);

void peer_send(struct peer *peer, const void *message, size_t len);
/* Return: the next message's length; 0 if the link has ended instead. */
size_t peer_receive(struct peer *peer, const char **message);
/* Sends a message, and takes its reply. */
struct reply peer_exchange(struct peer *peer, const void *message, size_t len);

/* Fills in a request of one op, with 0x77 for a write's data. Return: its length. */
size_t make_request(char message[MESSAGE_BYTES], uint64_t number, struct wire_op op);

#endif
