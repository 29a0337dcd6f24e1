/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's two superblock copies, on the media. */
#ifndef VOLUME_LABEL_H
#define VOLUME_LABEL_H

#include "format/superblock.h"
#include "member/media.h"

/* Offset of the copy that holds a sequence number. */
static inline uint64_t superblock_offset(uint64_t sequence)
{
	return (sequence & 1) * SUPERBLOCK_BYTES;
}

/*
 * Reads the newer valid copy, and gives the member its UUID and sequence.
 * Return: the number of valid copies; -ENODATA, -EBADMSG, -ENOTSUP or -ENOMEM, or -ENXIO if a
 * remote member died, with a message.
 */
int label_read(struct member *member, struct superblock *found);

/* The same, but it leaves the member as it is. */
int label_peek(struct member *member, struct superblock *found);

/* Overwrites the older copy. `scratch` has SUPERBLOCK_BYTES. */
void label_write(struct member *member, const struct state *state, char *scratch,
		 struct batch *batch);

/* Has the next fence make the newer copy durable. */
void label_flush(struct member *member, struct batch *batch);

/* Whether anything but zeros is in the first or the last MiB. */
bool member_holds_data(struct member *member);

#endif
