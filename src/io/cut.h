/* SPDX-License-Identifier: BSD-3-Clause */
/* Cutting a batch into pieces: at the ends of rows, but not between extents that are neighbours. */
#ifndef IO_CUT_H
#define IO_CUT_H

#include "volume/volume.h"

/* What is left of a batch. An extent with a NULL buffer is zeros. */
struct cursor {
	const struct pmraid_iov *extent, *end;
	size_t done; /* bytes of `extent` that are already in pieces */
};

/* Moves past extents that have no bytes left. Return: false at the end of the batch. */
static inline bool cursor_has_more(struct cursor *cursor)
{
	for (; cursor->extent < cursor->end; cursor->extent++, cursor->done = 0)
		if (cursor->done < cursor->extent->len)
			return true;
	return false;
}

/* Whether the next extent goes on where the cursor's ends. Zeros are joined to nothing. */
static inline bool has_neighbour(const struct cursor *cursor)
{
	const struct pmraid_iov *extent = cursor->extent;

	return extent + 1 < cursor->end && extent[1].offset == extent->offset + extent->len &&
	       extent->buf && extent[1].buf;
}

/* Lengthens a piece that has the end of its extent, with the next ones, up to `most` bytes. */
static inline void join_neighbours(struct cursor *cursor, struct piece *piece, size_t most)
{
	const struct pmraid_iov *first = cursor->extent;
	bool one_buffer = true;

	do {
		cursor->extent++;
		one_buffer &= cursor->extent->buf == piece->src + piece->len;
		cursor->done = min64(cursor->extent->len, most - piece->len);
		piece->len += cursor->done;
	} while (piece->len < most && has_neighbour(cursor));
	if (one_buffer)
		return;
	piece->src = NULL;
	piece->extents = first;
	piece->extent_count = (size_t)(cursor->extent - first) + 1;
}

/* Makes the next piece, all but its `set`. Call cursor_has_more() first. */
static inline __attribute__((always_inline)) void
cut_piece(const struct pmraid *vol, struct cursor *cursor, struct piece *piece)
{
	const struct pmraid_iov *extent = cursor->extent;
	struct place place = volume_place(vol, extent->offset + cursor->done);
	size_t most;

	piece->group = place.group;
	piece->offset = place.offset;
	piece->len = place.len;
	piece->volume_offset = extent->offset + cursor->done;
	piece->src = extent->buf ? (const char *)extent->buf + cursor->done : NULL;
	piece->extents = NULL;
	/* A plain group takes any length at once, but there are only a row's worth of zeros. */
	if (place.group->tolerance || !extent->buf)
		piece_clip_to_row(piece);
	most = piece->len;
	piece->len = min64(most, extent->len - cursor->done);
	cursor->done += piece->len;
	if (unlikely(has_neighbour(cursor)) && piece->len < most)
		join_neighbours(cursor, piece, most);
}

#endif
