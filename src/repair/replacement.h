/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preparing a replacement: opening a member that is offered to a volume, checking it and zeroing
 * its metadata. The calls need the repair lock, unless they say otherwise.
 */
#ifndef REPAIR_REPLACEMENT_H
#define REPAIR_REPLACEMENT_H

#include "repair/at_path.h"
#include "repair/repair.h"

int replacement_check_size(const struct group *group, const struct member *member);

/* Opens or makes a member that suits the group, and prepares it. A refusal changes nothing. */
int replacement_acquire(struct pmraid *vol, const struct group *group, const char *path, bool force,
			struct member **member);

/* replacement_acquire(), but a file that is made takes after the members of `like`. */
int replacement_acquire_like(struct pmraid *vol, const struct group *group,
			     const struct group *like, const char *path, bool force,
			     struct member **member);

/*
 * Checks that an open member may be overwritten and suits the group, and zeroes its metadata. The
 * member stays the caller's.
 */
int replacement_prepare(struct pmraid *vol, const struct group *group, struct member *member,
			bool force);

/* The first and last steps of that, for a grow. The last leaves empty logs, no superblock and a new
 * UUID. */
int replacement_check(struct pmraid *vol, struct member *member, bool force);
int replacement_zero_for_grow(struct pmraid *vol, struct member *member);

/* Refuses a member that is no longer as replacement_zero_for_grow() left it. */
int replacement_verify(const struct pmraid *vol, struct member *member);

/* Opens a file, device or URI for writing, once this handle has let go of it. */
int replacement_open(struct pmraid *vol, const char *path, struct member **member);

/*
 * Opens a member for writing. With `unsure`, waits for late writes of an earlier connection to
 * land. Needs no lock.
 */
int replacement_connect(const char *uri, const struct connect_opts *how, bool unsure,
			struct member **member);

#endif
