/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the files of meta/ share, and no other file may include. The mutex of meta/ is here, so no
 * other folder can take it. Every call below needs it held.
 */
#ifndef META_PRIVATE_H
#define META_PRIVATE_H

#include <pthread.h>

#include "format/shape_change.h"
#include "format/superblock.h"
#include "meta/maps.h"

struct meta {
	struct pmraid *vol;
	const struct meta_observer *observer; /* or NULL */

	pthread_mutex_t mutex; /* guards `now`, and all from there to `recovery` */
	struct membership *now;
	struct member_set *reserves[MAX_SLOTS]; /* allocated for each group's next change */
	uint64_t token;				/* of the control socket, or 0 */
	struct map_hold *holds;			/* a list, with one for each writable map */
	struct ranges stale;			/* see maps.h */
	bool trim_due;
	unsigned waiting_batches; /* atomic writes that are half done, and lack only space */
	bool beyond_resuming;	  /* an atomic write is half done for some other reason */
	bool superseded;	  /* a member was taken over, so the handle has stopped for good */
	bool superblocks_durable; /* no superblock is left unfenced by a killed process */
	struct recovery_report recovery;

	/* `heartbeat` and `reclaim` are guarded by the repair lock. */
	struct heartbeat {
		bool uneven;	 /* some member lacks the last count, so it is stored again */
		bool owed;	 /* a pair of beats is due, or half done */
		bool mapped;	 /* there was a writable map since the last pair; needs `mutex` */
		uint64_t writes; /* the count of writes when the last pair began */
	} heartbeat;
	struct {
		bool waiting; /* a grace period began when the two below were newest */
		const struct member *departed;
		struct member_set *sets[MAX_SLOTS];
	} reclaim;

	/* Scratch for the epoch that is being made. It starts uninitialised, and needs `mutex`. */
	struct state next;
	struct pending pending; /* stores that the epoch's first fence makes durable */
	char encoded[SUPERBLOCK_BYTES];
};

static inline void meta_lock(struct meta *meta)
{
	pthread_mutex_lock(&meta->mutex);
}

static inline void meta_unlock(struct meta *meta)
{
	pthread_mutex_unlock(&meta->mutex);
}

/* epoch.c */

/*
 * Changes the next state, whose epoch id is already chosen. It is run again if a member dies before
 * the epoch is committed. Return: 0; or an error with a message, which abandons the epoch with
 * nothing changed.
 */
typedef int epoch_edit_fn(struct meta *meta, struct state *next, void *arg);

/*
 * Starts an epoch: proposed on every survivor, then committed on every survivor, then published to
 * the groups. The epoch says that the volume is in use, records how far each joiner is filled, and
 * records absent and dead members as failed. `edit` may be NULL.
 *
 * Return: 0; -EIO if more have failed than a group tolerates, and then the groups that lost a
 * member are blocked.
 */
int epoch_commit(struct meta *meta, epoch_edit_fn *edit, void *arg);

/* An epoch that changes the volume's shape. */
struct reshaping {
	const struct shape_change *change;
	struct member *const *members; /* for the slots that it adds */
	struct state reshaped;	       /* scratch */
};

/*
 * Makes one attempt at such an epoch. `edit` and the committed state still have the old shape and
 * numbers, and nothing is published: all that is left to the caller.
 *
 * Return: 0 if it is committed, though a member may have died meanwhile; or an error.
 */
int epoch_reshape(struct meta *meta, epoch_edit_fn *edit, void *arg, struct reshaping *reshaping);

/* Writes the superblocks of a new volume. */
int epoch_first(struct meta *meta);

/* publish.c */

/* Allocates what publish() needs, so that nothing can fail once an epoch is committed. */
int publish_reserve(struct meta *meta);

/* The same for a geometry that the volume is yet to have. */
int publish_reserve_for(struct meta *meta, const struct geometry *geometry);

/* Scales the lost map to the volume's size. Nobody may be reading it, and publish() must follow. */
void publish_size(struct meta *meta);

/*
 * Gives each group the member set that the committed state calls for, and updates the lost map.
 * With `drop_dead`, dead members leave their sets even though the state does not record it.
 */
void publish(struct meta *meta, bool drop_dead);

/* Tells the observer that a range of the volume has changed. */
void publish_range(struct meta *meta, struct range range);

/* Moves a slot's holder or joiner to the departed. Threads with an older set may still use it. */
void depart(struct meta *meta, struct member **member);

/* Whether a group's dirty map is being kept. */
bool state_tracks(const struct state *state, const struct group *group);

/* slots.c */

/* An edit that fails the holder in the slot at `arg`, or else drops its joiner. */
int record_failure(struct meta *meta, struct state *next, void *arg);

/* maps.c */

/* Refuses a successor for a slot whose holder a writable map shows. */
int check_slot_is_not_mapped(const struct meta *meta, unsigned slot);

/* primaries.c */

void stale_add(struct meta *meta, struct range range);
uint64_t stale_bytes(const struct meta *meta);

/*
 * A group's primary: the recorded one, unless it is not among the holders, or is remote while
 * another is local. Each of these is a mask.
 */
uint64_t choose_primary(uint64_t recorded, uint64_t holders, uint64_t local);

/* Gives the next state's map records new primaries where they need them, which makes them stale. */
void record_primaries(struct meta *meta, const struct member_list *survivors);

/* reserve.c */

/* Allocates file space for the members' metadata, as an epoch cannot stop halfway. */
int reserve_metadata(struct meta *meta);

#endif
