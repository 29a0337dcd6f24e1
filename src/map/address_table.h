/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The address table: where a handle's members are mapped, for a signal handler that may take no
 * lock. It also queues the warnings of poison that the handler leaves for later.
 *
 * The table holds numbers and no pointer to a member, so members may be closed at any time. What
 * the handler learns from it is checked against the member set before any member is touched.
 */
#ifndef MAP_ADDRESS_TABLE_H
#define MAP_ADDRESS_TABLE_H

#include "meta/membership.h"

/* Room for holders, joiners, as many again that are leaving, and spares. */
#define MOST_ENTRIES (4 * MAX_SLOTS + MAX_SPARES)
#define MOST_WARNINGS 64

/* A range in which Linux has reported poison. It lies on one of several members of a group. */
struct suspect {
	uint64_t slots;	      /* a mask; empty for a member that has no slot */
	uint64_t offset, len; /* from the start of the member */
};

struct address_table {
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	atomic_bool taken;
	atomic_uint visitors; /* signal handlers at work; `vol` and `wake_fd` must outlast them */
	atomic_int wake_fd;
	unsigned generation;
	struct address_table *next;
	uint8_t uuid[UUID_BYTES]; /* of the volume */

	struct entry {
		_Atomic uintptr_t start, end; /* `start` is 0 while the entry is free */
		atomic_uint slot;
	} entries[MOST_ENTRIES];

	struct warning {
		atomic_int state;
		struct suspect suspect;
	} warnings[MOST_WARNINGS];
};

int address_table_open(struct pmraid *vol);
/* Accepts a handle that has no table. */
void address_table_close(struct pmraid *vol);

/* Updates the table for the members that have come and gone. Pins the membership to do so. */
void address_table_refresh(struct pmraid *vol);

/* Sets the eventfd that a warning wakes, or -1. The earlier one may then be closed. */
void poison_set_wake_fd(struct pmraid *vol, int fd);

bool poison_has_warnings(const struct pmraid *vol);
/* Takes one warning. Return: false if there is none. */
bool poison_take_warning(struct pmraid *vol, struct suspect *suspect);

/* The calls below are safe in a signal handler. */

/* Calls `visit` for each handle of the process until it returns true. Return: whether it did. */
bool handles_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg);

/* Finds the member that is mapped at an address. Its slot may be PMRAID_NO_SLOT. */
bool address_table_find(const struct pmraid *vol, const void *address, unsigned *slot,
			uint64_t *offset);

/*
 * Queues a suspect range to be probed later. If the queue is full, the poison is left for an access
 * to find.
 */
void poison_add_warning(struct pmraid *vol, const struct suspect *suspect);

#endif
