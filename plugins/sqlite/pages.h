/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fitting the database's changes to page strips. The changes in one page of the volume are stored
 * together: as that whole page, which is atomic in place, or else in one atomic batch. New blocks
 * are written fresh, but no length takes them in until they are durable.
 *
 * Changes are in the order of their offsets, with the header last. Where the store has no
 * `page_bytes`, these calls change and bind nothing.
 */
#ifndef SQLITE_PAGES_H
#define SQLITE_PAGES_H

#include "extents.h"
#include "store.h"

/* Whether a change and the next must be in one batch. */
bool pages_bind(const struct store *store, const struct pmraid_iov *change,
		const struct pmraid_iov *next);

/* If a commit's changes are all in one page, and it pays, puts that whole page in their place. */
void pages_widen_lone(struct store *store, struct extents *changes);

/* Moves the changes that are best written as whole pages to `pages`. */
void pages_take_whole(struct store *store, struct extents *changes, struct extents *pages);

#endif
