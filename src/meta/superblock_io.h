/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's two superblock copies, on the media. */
#ifndef META_SUPERBLOCK_IO_H
#define META_SUPERBLOCK_IO_H

#include "format/superblock.h"
#include "member/media.h"

/*
 * Reads the newer valid copy, and gives the member its UUID, sequence and fingerprints.
 * Return: the number of valid copies; -ENODATA, -EBADMSG, -ENOTSUP or -ENOMEM, or -ENXIO if a
 * remote member died, with a message.
 */
int superblock_read(struct member *member, struct superblock *found);

/* Whether the copy that was not read has lost its magic, which no torn write takes away. */
bool superblock_was_erased(struct member *member);

/* Overwrites the older copy, or one that is bad. `scratch` has SUPERBLOCK_BYTES. */
void superblock_write(struct member *member, const struct state *state, char *scratch,
		      struct pending *pending);

/*
 * Writes the committed state over a verified member's bad copy, durably. Every member has that
 * epoch's proposal, so this needs no new one. Needs `membership`. Return: whether both are good.
 */
bool superblock_repair(struct member *member, const struct state *state, char *scratch);

/* Has the next fence make the newer copy durable. */
void superblock_flush(struct member *member, struct pending *pending);

/* Whether anything but zeros is in the first or the last MiB. */
bool member_holds_data(struct member *member);

#endif
