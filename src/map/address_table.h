/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An atlas says where a handle's members are mapped, to a signal handler that may take no lock.
 *
 * It holds numbers and no pointer to a member, so members may be closed at any time. What the
 * handler learns from it is checked against the member set before any member is touched.
 */
#ifndef MAP_ADDRESS_TABLE_H
#define MAP_ADDRESS_TABLE_H

#include "meta/membership.h"

/* Holders, joiners, as many again that are leaving, and spares. */
#define MOST_ENTRIES (4 * MAX_SLOTS + MAX_SPARES)
#define MOST_WARNINGS 64

/* Bytes that the kernel has blamed, which lie on one of several members of a group. */
struct suspect {
	uint64_t slots;	      /* a mask; empty for a member that has no slot */
	uint64_t offset, len; /* from the start of the member */
};

struct address_table {
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	atomic_bool taken;
	atomic_uint visitors; /* signal handlers, which the handle and `wake_fd` must outlast */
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
/* Takes a handle that has no atlas. */
void address_table_close(struct pmraid *vol);

/* Catches up with the members that have come and gone. */
void address_table_refresh(struct pmraid *vol);

/* Names the eventfd that a warning wakes, or -1. The earlier one may then be closed. */
void poison_set_wake_fd(struct pmraid *vol, int fd);

bool poison_has_warnings(const struct pmraid *vol);
/* Takes one warning. Return: false if there is none. */
bool poison_take_warning(struct pmraid *vol, struct suspect *suspect);

/* The rest is safe in a signal handler. */

/* Calls `visit` for each of the process's handles, until it returns true. Return: whether it did.
 */
bool handles_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg);

/* Finds the member that is mapped at an address. Its slot may be PMRAID_NO_SLOT. */
bool address_table_find(const struct pmraid *vol, const void *address, unsigned *slot,
			uint64_t *offset);

/* Leaves a suspect range to be probed later. With too many waiting, it is left for an access to
 * find. */
void poison_add_warning(struct pmraid *vol, const struct suspect *suspect);

#endif
