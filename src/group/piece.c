/* SPDX-License-Identifier: BSD-3-Clause */
/* Gathering the bytes of a piece that joins several extents. */
#include "group/piece.h"

/* The extent that has the byte at a volume offset. */
static const struct pmraid_iov *extent_at(const struct piece *piece, uint64_t offset)
{
	const struct pmraid_iov *extent = piece->extents;

	for (size_t left = piece->extent_count; left > 1; left -= left / 2)
		extent += left / 2 * (offset >= extent[left / 2].offset);
	return extent;
}

static void gather(const struct piece *piece, const struct pmraid_iov *extent, size_t skip,
		   size_t len, char *out)
{
	for (size_t done = 0, part; done < len; done += part, extent++, skip = 0) {
		part = min64(extent->len - skip, len - done);
		piece->group->key.kernel->load(out + done, (const char *)extent->buf + skip, part);
	}
}

const char *piece_gather(const struct piece *piece, size_t at, size_t len, char *block)
{
	const struct pmraid_iov *extent = extent_at(piece, piece->volume_offset + at);
	size_t skip = piece->volume_offset + at - extent->offset;

	if (len <= extent->len - skip)
		return (const char *)extent->buf + skip;
	gather(piece, extent, skip, len, block);
	return block;
}

void piece_copy(const struct piece *piece, size_t at, size_t len, char *out)
{
	const struct pmraid_iov *extent;

	if (!piece->extents) {
		piece->group->key.kernel->load(out, piece->src ? piece->src + at : zeros, len);
		return;
	}
	extent = extent_at(piece, piece->volume_offset + at);
	gather(piece, extent, piece->volume_offset + at - extent->offset, len, out);
}
