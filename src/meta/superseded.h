/* SPDX-License-Identifier: BSD-3-Clause */
/* Stopping a handle for good, once it learns that one of its members was taken over. */
#ifndef META_SUPERSEDED_H
#define META_SUPERSEDED_H

#include "volume/volume.h"

/* For a member that has left, and whose target now says so. */
void meta_supersede(struct pmraid *vol, unsigned slot, const char *path);

/* Return: 0, or -ESTALE if the handle has stopped. */
int meta_check_not_superseded(struct pmraid *vol);

/*
 * Needs the mutex. It comes before any epoch, which would have the old primary go on alone and
 * part from the new one. Return: 0 or -ESTALE.
 */
int check_not_superseded(struct meta *meta);

#endif
