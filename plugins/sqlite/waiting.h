/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A connection that was opened while another process had its volume. SQLite calls a busy handler
 * only for a lock, so the open succeeds and the volume is taken with the first lock.
 */
#ifndef SQLITE_WAITING_H
#define SQLITE_WAITING_H

#include "shared.h"

struct waiting {
	struct request request;
	/* Inspects the local members, to know later whether the names still lead to them. */
	struct pmraid *witness;
	uint64_t page_bytes; /* of the volume's page strips, or 0 */
	bool logged;	     /* SQLite's log has said that the volume is busy */
};

/*
 * Takes over the request if it succeeds. It fails for what can be seen to be wrong without the
 * volume's lock. Return: an SQLite code.
 */
int waiting_start(const struct request *request, struct waiting **started);

/* shared_open(), which also fails if the volume is not the one that was there at the start. */
int waiting_try(struct waiting *waiting, bool *writable, struct shared_volume **shared);

/* Accepts NULL. */
void waiting_end(struct waiting *waiting);

#endif
