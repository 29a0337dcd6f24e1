/* SPDX-License-Identifier: BSD-3-Clause */
/* One copy of a member's superblock, to and from its bytes. See doc/format.md. */
#ifndef FORMAT_SUPERBLOCK_H
#define FORMAT_SUPERBLOCK_H

#include <stddef.h>

#include "format/state.h"

#define FORMAT_VERSION 1
#define SUPERBLOCK_MAGIC "PMRAIDSB"
#define SUPERBLOCK_PREFIX_BYTES 64
#define SUPERBLOCK_CRC_OFFSET 8
#define SUPERBLOCK_MEMBER_UUID_OFFSET 48

/* The part of a superblock that differs between members. */
struct superblock_owner {
	uint8_t uuid[UUID_BYTES];
	uint64_t sequence; /* higher in the newer copy; even in copy 0, odd in copy 1 */
	bool spare;
};

struct superblock {
	struct superblock_owner owner;
	struct state state;
};

/* Offset of the copy that holds a sequence number. */
static inline uint64_t superblock_offset(uint64_t sequence)
{
	return (sequence & 1) * SUPERBLOCK_BYTES;
}

/* Fills up to SUPERBLOCK_BYTES, and returns how many: a multiple of 256. */
size_t superblock_encode(char *bytes, const struct superblock_owner *owner,
			 const struct state *state);

/* The length that a copy's prefix claims; -ENODATA without the magic, -EBADMSG if impossible. */
int superblock_length(const char prefix[SUPERBLOCK_PREFIX_BYTES], size_t *len);

/*
 * Sets no message. Return: 0; -ENODATA without the magic; -EBADMSG if torn or invalid; -ENOTSUP for
 * a newer version or an unknown incompatible feature.
 */
int superblock_decode(const char *bytes, size_t len, struct superblock *superblock);

/*
 * Says why superblock_decode() gave -ENOTSUP for these bytes, as the rest of a sentence that starts
 * with the member's path: "uses the feature page-strips, and so is in a newer format than...".
 * The text is printable ASCII, and is never cut short if `room` is UNSUPPORTED_TEXT_BYTES.
 */
#define UNSUPPORTED_TEXT_BYTES (FEATURE_LIST_BYTES + 96)
void superblock_describe_unsupported(const char *bytes, size_t len, char *text, size_t room);

/*
 * The checksum of a copy that is read in parts. The first call has `so_far` and `offset` 0, and at
 * least SUPERBLOCK_PREFIX_BYTES.
 */
uint32_t superblock_checksum(uint32_t so_far, const char *part, size_t offset, size_t len);

/* Recomputes the checksum of an encoded copy. */
void superblock_seal(char *bytes, size_t len);

#endif
