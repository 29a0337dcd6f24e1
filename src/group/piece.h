/* SPDX-License-Identifier: BSD-3-Clause */
/* A piece: the part of a write that lies in one row, and where its bytes come from. */
#ifndef GROUP_PIECE_H
#define GROUP_PIECE_H

#include "group/layout.h"

/* On a plain group, a piece that is written without a lock may have any length. */
struct piece {
	struct group *group;
	const struct member_set *set; /* as it is under the row's lock */
	uint64_t row;
	uint64_t offset; /* a group offset */
	size_t len;
	uint64_t volume_offset;

	/* The bytes are at `src`, or spread over the buffers of `extents`, or else are zeros. */
	const char *src;
	const struct pmraid_iov *extents; /* each starts where the one before it ends; or NULL */
	size_t extent_count;

	uint64_t note; /* for whoever is writing the piece, between the phases of a round */
};

/* Sets a piece's row, and shortens the piece if it runs past the end of that row. */
static inline void piece_clip_to_row(struct piece *piece)
{
	const struct group *group = piece->group;

	piece->row = row_of(group, piece->offset);
	piece->len = min64(piece->len, (piece->row + 1) * group->row_bytes - piece->offset);
}

/* How far into its row a piece starts. */
static inline uint64_t piece_from(const struct piece *piece)
{
	return piece->offset - piece->row * piece->group->row_bytes;
}

/* The member offsets that a piece may change. */
static inline struct span piece_span(const struct piece *piece)
{
	const struct group *group = piece->group;
	uint64_t chunk = bit(group->row_shift);
	uint64_t start = row_offset(group, piece->row);
	uint64_t column = piece->offset & (chunk - 1);

	if (has_strips(group)) {
		uint64_t from = piece_from(piece);
		uint64_t last = strip_offset(group, piece->row, from + piece->len - 1);

		start = strip_offset(group, piece->row, from);
		return (struct span){ start, last + group->strips.fragment_bytes - start };
	}
	if (column + piece->len > chunk)
		return (struct span){ start, chunk };
	return (struct span){ start + column, piece->len };
}

/* Copies `len` bytes from `at` bytes into a piece. At most ZEROS_BYTES. */
void piece_copy(const struct piece *piece, size_t at, size_t len, char *out);

const char *piece_gather(const struct piece *piece, size_t at, size_t len, char *block);

/*
 * The address of `len` bytes from `at` bytes into a piece, at most ZEROS_BYTES. If they are
 * in several buffers, they are gathered into `block`, which has room for them.
 */
static inline const char *piece_bytes(const struct piece *piece, size_t at, size_t len, char *block)
{
	if (unlikely(piece->extents))
		return piece_gather(piece, at, len, block);
	return piece->src ? piece->src + at : zeros;
}

#endif
