/* SPDX-License-Identifier: BSD-3-Clause */
/* Views: the ranges that pmraid_map() stitches together from the members. */
#ifndef VOLUME_VIEW_H
#define VOLUME_VIEW_H

#include "volume/volume.h"

/* Moves the views off a mirror's copies that are not among `roster`'s holders. Needs `membership`.
 */
void views_follow(struct pmraid *vol, const struct group *group, const struct roster *roster);

void views_close(struct pmraid *vol);

#endif
