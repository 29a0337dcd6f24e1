/* SPDX-License-Identifier: BSD-3-Clause */
/* The volumes that this process has open. A volume has one handle, which its connections share. */
#ifndef SQLITE_SHARED_H
#define SQLITE_SHARED_H

#include <sys/queue.h>
#include <sys/types.h>

#include "locks.h"
#include "store.h"

struct shared_volume {
	LIST_ENTRY(shared_volume) link;
	pid_t owner; /* a forked child has no use for its parent's */
	unsigned users;
	bool writable;
	struct locks locks;
	struct store store;
};

/*
 * `name` is the database's, with its URI parameters. `writable` is cleared if the members can only
 * be read. Return: an SQLite code.
 */
int shared_open(const char *name, bool *writable, struct shared_volume **shared);
int shared_close(struct shared_volume *shared);

#endif
