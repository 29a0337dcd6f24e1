/* SPDX-License-Identifier: BSD-3-Clause */
/* One copy of a member's superblock, to and from its bytes. See doc/format.md. */
#ifndef FORMAT_SUPERBLOCK_H
#define FORMAT_SUPERBLOCK_H

#include <stddef.h>

#include "format/state.h"

#define FORMAT_VERSION 1
#define SUPERBLOCK_PREFIX_BYTES 64

/* The part that differs between members. */
struct label {
	uint8_t uuid[UUID_BYTES];
	uint64_t
		sequence; /* the copy with the higher one is newer; even in copy 0, odd in copy 1 */
	bool spare;
};

struct superblock {
	struct label label;
	struct state state;
};

/* Fills up to SUPERBLOCK_BYTES, and returns how many: a multiple of 256. */
size_t superblock_encode(char *bytes, const struct label *label, const struct state *state);

/* The length that a copy's prefix claims; -ENODATA without the magic, -EBADMSG if impossible. */
int superblock_length(const char prefix[SUPERBLOCK_PREFIX_BYTES], size_t *len);

/* Sets no message. Return: 0; -ENODATA; -EBADMSG if torn or invalid; -ENOTSUP if newer. */
int superblock_decode(const char *bytes, size_t len, struct superblock *superblock);

/* Recomputes the checksum of an encoded copy. */
void superblock_seal(char *bytes, size_t len);

#endif
