/* SPDX-License-Identifier: BSD-3-Clause */
/* RDMA targets in the place of NBD servers. Each is a child process, killed and frozen alike. */
#ifndef CHAOS_TARGETS_H
#define CHAOS_TARGETS_H

#include "../member/nbd/server.h"

/* Follows server_init(). It makes a key, and gives the server a URI with the shape's method. */
void target_init(struct server *server);

/* The URI of a far copy, for the initiator that does not usually have it. */
struct path target_uri_for_another(unsigned slot);

/* Returns once the target listens. The caller must have no other threads. */
void target_start(struct server *server);

#endif
