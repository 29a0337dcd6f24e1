/* SPDX-License-Identifier: BSD-3-Clause */
/* Blocks of one file that have been written but are not on the volume yet. */
#ifndef SQLITE_OVERLAY_H
#define SQLITE_OVERLAY_H

#include <stdbool.h>
#include <stdint.h>

#define BLOCK_BYTES 4096
#define OVERLAY_BLOCKS 256

struct overlay {
	unsigned count;
	uint64_t starts[OVERLAY_BLOCKS]; /* offsets in the file */
	char blocks[OVERLAY_BLOCKS][BLOCK_BYTES];
};

static inline bool overlay_has_room(const struct overlay *overlay, unsigned blocks)
{
	return overlay->count + blocks <= OVERLAY_BLOCKS;
}

/* The bytes of a block; NULL if the overlay does not hold it. */
char *overlay_find(struct overlay *overlay, uint64_t start);

/* The overlay is not full, and does not hold the block. Its contents are the caller's to set. */
char *overlay_add(struct overlay *overlay, uint64_t start);

/* Forgets the blocks that start at or after `offset`. */
void overlay_cut(struct overlay *overlay, uint64_t offset);

#endif
