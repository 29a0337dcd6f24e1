/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Observing the membership. Maps hand out pointers into members, so they must change in the same
 * step as the members do. meta/ knows the maps only as an observer.
 */
#ifndef META_OBSERVER_H
#define META_OBSERVER_H

#include "meta/meta.h"

/* Proof that the membership is pinned: it cannot change until the function given this returns. */
struct pinned {
	struct pmraid *vol;
	const struct membership *membership;
};

/* Of the calls in meta/, these may make only those that take a `pin`. */
struct meta_observer {
	/* A group is about to get a new member set, after which writes miss whoever has left it. */
	void (*members_changing)(const struct pinned *pin, const struct group *group,
				 const struct member_set *next);
	/* A range of the volume has become bad on some copy, or lost, or is no longer lost. */
	void (*range_changed)(const struct pinned *pin, struct range range);

	/* An earlier write is about to land on a range, over any stores that were made since. */
	void (*range_overtaken)(const struct pinned *pin, struct range range);
};

/* Sets the observer. Call it before any other thread has the handle. */
void meta_observe(struct pmraid *vol, const struct meta_observer *observer);

/*
 * Tells the observer that these positions have a span that maps can no longer show as they do: it
 * is about to be repaired, or is in a bounce page or a stand-in that is out of step.
 */
void meta_announce_bad(struct pmraid *vol, const struct group *group, uint64_t positions,
		       struct span span);

/* Tells the observer of an atomic write that has waited for space, and is about to be finished. */
void meta_announce_late_write(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

/*
 * Runs `work` as the observer's functions are run: alone, and with the membership pinned. Return:
 * false, without running it, in a SIGBUS handler that has interrupted meta/ or pinned work.
 */
bool meta_pin(struct pmraid *vol, void (*work)(const struct pinned *pin, void *arg), void *arg);

#endif
