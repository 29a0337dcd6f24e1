/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume's membership, as plain data: what its superblocks record, and which members are open.
 *
 * Assembly fills one in and hands it to meta_open(). From then on only meta/ changes it.
 */
#ifndef META_MEMBERSHIP_H
#define META_MEMBERSHIP_H

#include "volume/volume.h"

#define MAX_SPARES 8

/* The members that are open in one slot, and what is known of those that were turned away. */
struct slot_members {
	struct member *holder, *joiner;
	_Atomic uint64_t filled; /* the member offset up to which the joiner is durably filled */

	bool stale;	    /* assembly found an old copy of the holder */
	bool loser;	    /* that copy is on the losing side of a split brain */
	bool lagging;	    /* that copy is of the right epoch, but its heartbeat is behind */
	uint32_t heartbeat; /* the lagging copy's count */
	bool cut;	    /* the holder has been seen cut short, so it needs a full copy */

	bool announced;	   /* an event has said that the holder failed */
	char *last_path;   /* of the last holder or the old copy, for reports */
	char *refill_path; /* of a holder that the open failed, to rebuild in place */
};

struct spare_list {
	unsigned count;
	struct member *at[MAX_SPARES];
};

struct membership {
	struct state state; /* as of the committed epoch */
	struct slot_members slots[MAX_SLOTS];
	struct spare_list spares;
	struct member *departed; /* members that have left and are not yet freed, newest first */

	/* The epochs on the losing side of a split brain, which the next epoch supersedes. */
	unsigned loser_count;
	struct epoch losers[MAX_SLOTS];

	/* The highest heartbeat count that a member may have in one epoch. */
	uint64_t heartbeat_epoch_id;
	uint32_t heartbeat;

	bool held_elsewhere; /* this handle only inspects, and another has the volume open */
	bool unrecovered;    /* the volume is being salvaged after a crash, without recovery */
	bool may_reconnect;  /* the caller has named a member that can come back by itself */
};

/* Closes the members too. Accepts NULL. */
void membership_free(struct membership *membership);

/* The highest heartbeat count that a member may have in the committed epoch. */
static inline uint32_t heartbeat_count(const struct membership *membership)
{
	return membership->heartbeat_epoch_id == membership->state.epoch_id ? membership->heartbeat
									    : 0;
}

/* Accepts NULL. */
static inline bool is_alive(const struct member *member)
{
	return member && !damage_is_fatal(&member->damage);
}

/* The holders and joiners that are not dead, in the order of their slots. */
void membership_list_alive(const struct membership *membership, struct member_list *list);

/*
 * Whether every group has enough holders, if `state` were the committed one.
 * Return: 0; -EIO, with a message that lists the lost slots.
 */
int membership_check_tolerance(const struct membership *membership, const struct state *state,
			       const struct geometry *geometry);

#endif
