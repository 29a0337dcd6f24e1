/* SPDX-License-Identifier: BSD-3-Clause */
/* Which copy of a mirror a view shows. All of it needs `membership`. */
#ifndef VOLUME_SHOW_H
#define VOLUME_SHOW_H

#include "volume/view.h"

/* Maps the members under a new view, and from then on mends its faults. Sets no message. */
int view_show(const struct pmraid *vol, const struct view *view);

/* Moves the views off the copies that a group's next roster lacks, before writes pass those by. */
void views_follow(struct pmraid *vol, const struct group *group, const struct roster *next);

/* Moves the views off the copies that are bad at a member offset, before those are cleared. */
void views_avoid(struct pmraid *vol, const struct group *group, uint64_t offset);

#endif
