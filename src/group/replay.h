/* SPDX-License-Identifier: BSD-3-Clause */
/* What a group's `replay` operation is built from. */
#ifndef GROUP_REPLAY_H
#define GROUP_REPLAY_H

#include "group/log.h"
#include "group/span.h"

/*
 * Reads the record in a position's copy of the current cell.
 * Return: whether there is a whole record there that fits the group.
 */
bool replay_read(struct recovery *recovery, unsigned position, struct record *record,
		 char *payload);

/* The part of a record's range that is being replayed: one block, or less. */
struct replaying {
	struct recovery *recovery;
	const struct record *record;
	struct span span;
	uint64_t usable; /* the positions that can be read in `span` */
};

/*
 * Calls `replay` with a struct replaying for each block of the record's range. The call is guarded,
 * and is made again after a fault, with `usable` brought up to date.
 */
void replay_blocks(struct recovery *recovery, const struct record *record, void (*replay)(void *));

/* Has recovery's last fence make a holder's bytes durable as they are. */
static inline void replay_keep(const struct replaying *replaying, unsigned position)
{
	struct recovery *recovery = replaying->recovery;

	span_flush(recovery->group, recovery->set->holder[position], replaying->span,
		   &recovery->pending);
}

/* Gives a holder new bytes, which recovery's last fence makes durable. */
static inline void replay_store(const struct replaying *replaying, unsigned position,
				const char *src)
{
	struct recovery *recovery = replaying->recovery;

	span_store(recovery->group, recovery->set->holder[position], replaying->span, src,
		   &recovery->pending);
}

#endif
