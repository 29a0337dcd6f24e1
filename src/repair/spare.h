/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Hot spares: adding, removing and checking them, and giving them to failed slots. Every call needs
 * the repair lock.
 */
#ifndef REPAIR_SPARE_H
#define REPAIR_SPARE_H

#include "repair/repair.h"

int spare_add(struct pmraid *vol, const char *path, bool force);
int spare_remove(struct pmraid *vol, const char *path);

/* Takes the spare at a path for a group. `*member` is NULL if there is no such spare. */
int spare_take(struct pmraid *vol, const struct group *group, const char *path,
	       struct member **member);

/* Drops the spares that have been deleted, cut short or overwritten, each with an event. */
void spares_verify(struct pmraid *vol);

/* Whether some failed slot is waiting for a spare that suits it. */
bool spare_is_due(const struct repair *repair);
void spares_activate(struct repair *repair);

#endif
