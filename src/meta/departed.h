/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Members that have left the volume. I/O with an older member set may still be using one, so it is
 * first released, once no write can reach it, and freed only after a grace period. Every call needs
 * the repair lock, and no lane or row's lock may be held.
 */
#ifndef META_DEPARTED_H
#define META_DEPARTED_H

#include "volume/volume.h"

/* Lets go of the departed members' files and locks, and sets their `released`. */
void meta_release_departed(struct pmraid *vol);

/* The last member at this path to have left, if it is of a kind that reconnects; or NULL. */
struct member *meta_find_departed(struct pmraid *vol, const char *path);

/* Whether the caller still points to a departed member. The function may not call into meta/. */
typedef bool still_needed_fn(const struct member *member, const void *arg);

/*
 * Frees the members and member sets that no call can be using. It never waits for a grace period,
 * so call it again later.
 */
void meta_reclaim(struct pmraid *vol, still_needed_fn *still_needed, const void *arg);

#endif
