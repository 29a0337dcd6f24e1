/* SPDX-License-Identifier: BSD-3-Clause */
/* The volumes that this process has open. A volume has one handle, which its connections share. */
#ifndef SQLITE_SHARED_H
#define SQLITE_SHARED_H

#include <sys/queue.h>

#include "locks.h"
#include "request.h"
#include "store.h"

struct shared_volume {
	LIST_ENTRY(shared_volume) link;
	struct request *first; /* what its first connection asked for */
	unsigned users;
	bool writable;
	struct locks locks;
	struct store store;
};

/*
 * `writable` is cleared if the members can only be read. Return: an SQLite code; SQLITE_BUSY, which
 * is not logged, if another process has the volume.
 */
int shared_open(const struct request *request, bool *writable, struct shared_volume **opened);
int shared_close(struct shared_volume *shared);

#endif
