/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The address table: where a handle's members are mapped, for a signal handler that may take no
 * lock.
 *
 * The table holds numbers and no pointer to a member, so members may be closed at any time. What
 * the handler learns from it is checked against the member set before any member is touched.
 */
#ifndef MAP_ADDRESS_TABLE_H
#define MAP_ADDRESS_TABLE_H

#include "base/pool.h"
#include "map/warnings.h"
#include "meta/membership.h"

/* Room for holders, joiners, as many again that are leaving, and spares. */
#define MOST_ENTRIES (4 * MAX_SLOTS + MAX_SPARES)

struct address_table {
	struct pool_entry in_pool;
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	atomic_uint visitors; /* signal handlers at work; `vol` and its eventfd must outlast them */
	uint8_t uuid[UUID_BYTES]; /* of the volume */

	struct entry {
		_Atomic uintptr_t start, end; /* `start` is 0 while the entry is free */
		atomic_uint slot;
	} entries[MOST_ENTRIES];

	struct warnings warnings;
};

int address_table_open(struct pmraid *vol);
/* Accepts a handle that has no table. */
void address_table_close(struct pmraid *vol);

/* Updates the table for the members that have come and gone. Pins the membership to do so. */
void address_table_refresh(struct pmraid *vol);

/* Sets the eventfd that a warning wakes, or -1. The earlier one may then be closed. */
void address_table_set_wake_fd(struct pmraid *vol, int fd);

/* The calls below are safe in a signal handler. */

/* Calls `visit` for each handle of the process until it returns true. Return: whether it did. */
bool handles_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg);

/* Finds the member that is mapped at an address. Its slot may be PMRAID_NO_SLOT. */
bool address_table_find(const struct pmraid *vol, const void *address, unsigned *slot,
			uint64_t *offset);

#endif
