/* SPDX-License-Identifier: BSD-3-Clause */
/* The member that a target serves, and its reservation. */
#ifndef TARGET_SERVED_H
#define TARGET_SERVED_H

#include "fabric/wire.h"
#include "member/pending.h"

struct served {
	char *path;
	const struct kernel *kernel;
	struct member *member; /* NULL while it cannot be opened */
	struct reservation reservation;
	uint64_t marks[2]; /* each superblock's checksum and length, as last seen or stored */
	bool deleted;
	bool was_lost; /* since it was last given a superblock */
	bool unfenced;
	bool cleared; /* poison has been, which may have given the member other pages */
	struct pending pending;
};

/* Opens and locks the member. Return: 0, or an error with a message. */
int served_open(struct served *served);
void served_close(struct served *served);

/* Looks whether the member has been cut short, overwritten or deleted, or has gone. */
void served_check(struct served *served);

/* The part of that which needs no system call. */
void served_check_marks(struct served *served);

bool served_is_lost(const struct served *served);

/*
 * Carries out an op that is not a read, for a writer of this name. It is durable after the next
 * fence.
 */
enum wire_status served_store(struct served *served, const struct wire_op *op,
			      const char *initiator);
enum wire_status served_fence(struct served *served);

/* What it gives is durable, and so are the stores before it. */
enum wire_status served_read(struct served *served, uint64_t offset, char *buf, size_t len);

#endif
