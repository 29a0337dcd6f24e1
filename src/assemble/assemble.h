/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The life of a volume's handle below the API: making or assembling the volume, recovering it, and
 * stopping it. "Assemble" and "stop" mean what they do to mdadm.
 */
#ifndef ASSEMBLE_ASSEMBLE_H
#define ASSEMBLE_ASSEMBLE_H

#include "volume/volume.h"

/* create.c */
int volume_create(const char *const names[], size_t count, const struct pmraid_create_opts *opts,
		  struct pmraid **made);

/* Removes the files that volume_create() made. */
void volume_unmake(struct pmraid *vol);

/* assemble.c: opens the members, and decides from their superblocks who is in each slot. */
int volume_assemble(const char *const names[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **made);

/* sparse.c: kills the members that have holes where the others have data. */
void volume_check_holes(struct pmraid *vol);

/*
 * recover.c: for a volume just opened for writing, reserves its space, recovers it after a crash,
 * and ends a split brain whose winner was named.
 */
int volume_recover(struct pmraid *vol);

/* stop.c */

/* Finishes what is half done, and marks the volume clean, if this handle wrote to it. */
int volume_stop(struct pmraid *vol);

/* Closes the members and frees the handle, storing nothing. Accepts NULL. */
void volume_discard(struct pmraid *vol);

#endif
