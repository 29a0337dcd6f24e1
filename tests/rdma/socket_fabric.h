/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * fabric/fabric.h over Unix socket pairs, for hosts that have no RDMA. A thread for each link plays
 * the adapter: it reads an outbox only when it sends it, acknowledges what it receives, carries out
 * puts without the program, and breaks the link on a message that finds no inbox.
 *
 * An address is only a name, so tests that run side by side give hosts of their own.
 */
#ifndef SOCKET_FABRIC_H
#define SOCKET_FABRIC_H

#include "fabric/fabric.h"

/* What a test may look at and set, for the links of its own process. */
extern struct socket_fabric {
	atomic_uint links;		   /* that are not yet freed */
	atomic_uint registered;		   /* regions, ever */
	atomic_uint sends, puts;	   /* ever */
	_Atomic uint64_t posted_bytes;	   /* in those */
	void (*_Atomic before_post)(void); /* is called for each of them, if it is set */
	atomic_int expose_error;	   /* link_expose() gives this, if it is not 0 */
	atomic_bool cut_off;		   /* no frame or call passes, and neither end is told */
} socket_fabric;

/* `cut_off` for one link, and for good: as when its host has lost power. */
void link_freeze(struct link *link);

#endif
