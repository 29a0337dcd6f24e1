/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An atlas says where a handle's members are mapped, to a signal handler that may take no lock.
 *
 * It holds numbers and no pointer to a member, so members may be closed at any time. What the
 * handler learns from it is checked against the roster before any member is touched.
 */
#ifndef MAP_ADDRESS_TABLE_H
#define MAP_ADDRESS_TABLE_H

#include "volume/volume.h"

/* Holders, joiners, as many again that are leaving, and spares. */
#define MOST_TRACTS (4 * MAX_SLOTS + MAX_SPARES)
#define MOST_WARNINGS 64

/* Bytes that the kernel has blamed, which lie on one of several members of a group. */
struct site {
	uint64_t slots;	      /* a mask; empty for a member that has no slot */
	uint64_t offset, len; /* from the start of the member */
};

struct atlas {
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	atomic_bool taken;
	atomic_uint visitors; /* signal handlers, which the handle and `wake_fd` must outlast */
	atomic_int wake_fd;
	unsigned generation;
	struct atlas *next;
	uint8_t uuid[UUID_BYTES]; /* of the volume */

	struct tract {
		_Atomic uintptr_t start, end; /* `start` is 0 while the entry is free */
		atomic_uint slot;
	} tracts[MOST_TRACTS];

	struct warning {
		atomic_int state;
		struct site site;
	} warnings[MOST_WARNINGS];
};

int atlas_open(struct pmraid *vol);
/* Takes a handle that has no atlas. */
void atlas_close(struct pmraid *vol);

/* Catches up with the members that have come and gone. It needs `membership`. */
void atlas_refresh(struct pmraid *vol);

/* Names the eventfd that a warning wakes, or -1. The earlier one may then be closed. */
void atlas_set_wake_fd(struct pmraid *vol, int fd);

bool atlas_has_warnings(const struct pmraid *vol);
/* Takes one warning. Return: false if there is none. */
bool atlas_take_warning(struct pmraid *vol, struct site *site);

/* The rest is safe in a signal handler. */

/* Calls `visit` for each of the process's handles, until it returns true. Return: whether it did.
 */
bool atlases_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg);

/* Finds the member that is mapped at an address. Its slot may be PMRAID_NO_SLOT. */
bool atlas_find(const struct pmraid *vol, const void *address, unsigned *slot, uint64_t *offset);

/* Leaves a site to be probed later. With too many waiting, it is left for an access to find. */
void atlas_warn(struct pmraid *vol, const struct site *site);

#endif
