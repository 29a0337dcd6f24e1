/* SPDX-License-Identifier: BSD-3-Clause */
/* Which copy of a mirror a view shows. All but the two searches need `membership`. */
#ifndef MAP_REMAP_H
#define MAP_REMAP_H

#include "map/map.h"

/* Maps the members under a new view. Sets no message. */
int view_show(const struct pmraid *vol, const struct view *view);

/* Moves the views to the nearest copies in a group's next roster, before writes pass the others by.
 */
void views_follow(struct pmraid *vol, const struct group *group, const struct roster *next);

/* Chooses anew for a range of the volume: a copy that is not bad, or a fault if it is lost. */
void views_refresh(struct pmraid *vol, struct range range);

/* Takes the listed bad blocks in a span of a group's data out of the views. */
void views_avoid(struct pmraid *vol, const struct group *group, struct span span);

/* Finds a copy that can be read for the byte of a view that faulted. False if there is none. */
bool views_rescue(struct pmraid *vol, const void *address);

/* The view that holds an address, and the volume's offset there; or NULL. It takes no lock. */
const struct view *views_find(const struct pmraid *vol, const void *address, uint64_t *offset);

/* An address at which some view shows part of a group's span; or NULL. It takes no lock. */
char *views_showing(const struct pmraid *vol, const struct group *group, struct span span);

bool views_are_writable(const struct pmraid *vol);

#endif
