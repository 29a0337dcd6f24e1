/* SPDX-License-Identifier: BSD-3-Clause */
/* Turning the committed state and the seats into each group's member set. All needs `membership`.
 */
#ifndef META_PUBLISH_H
#define META_PUBLISH_H

#include "volume/volume.h"

/* Allocates what rosters_publish() needs, which cannot fail once an epoch is committed. */
int rosters_reserve(struct pmraid *vol);

/* With `drop_dead`, dead members leave even though the state does not record it. */
void rosters_publish(struct pmraid *vol, bool drop_dead);

/* Empties a seat. Threads with an older member set may still use its member, until
 * meta_release_departed(). */
void roster_retire(struct pmraid *vol, struct member **member);

/* Whether a group's dirty map is being kept. */
bool state_tracks(const struct state *state, const struct group *group);

/* -EIO, with a message, if a group has more failed or unseated slots than it tolerates. */
int rosters_check_tolerance(const struct pmraid *vol, const struct state *state);

#endif
