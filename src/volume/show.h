/* SPDX-License-Identifier: BSD-3-Clause */
/* Which copy of a mirror a view shows. All of it needs `membership`. */
#ifndef VOLUME_SHOW_H
#define VOLUME_SHOW_H

#include "volume/view.h"

/* Maps the members under a new view, and from then on mends its faults. Sets no message. */
int view_show(const struct pmraid *vol, const struct view *view);

/* Moves the views to the nearest copies in a group's next roster, before writes pass the others by.
 */
void views_follow(struct pmraid *vol, const struct group *group, const struct roster *next);

/* Chooses anew for a range of the volume: a copy that is not bad, or a fault if it is lost. */
void views_refresh(struct pmraid *vol, struct range range);

bool views_are_writable(const struct pmraid *vol);

#endif
