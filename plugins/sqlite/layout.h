/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where SQLite's files lie on a volume. The first block, or the first page of page strips if that
 * is larger, is a header that gives their lengths, and the database follows it. The journal or the
 * WAL, of which there is never more than one, grows down from a top in segments. That top
 * is the volume's, or one that the volume had before it grew.
 */
#ifndef SQLITE_LAYOUT_H
#define SQLITE_LAYOUT_H

#include <libpmraid.h>
#include <stdbool.h>

#define SEGMENT_BYTES (UINT64_C(256) << 10)

enum file_kind {
	FILE_DATABASE,
	FILE_JOURNAL,
	FILE_WAL,
	FILE_KINDS
};

struct layout {
	uint64_t database_at;
	uint64_t top;
	/* A journal or WAL that is being moved up has its first `moved_bytes` under `next_top`. */
	uint64_t next_top, moved_bytes;
};

/* Little-endian. It is only ever written atomically. What its version lacks is ignored. */
struct header {
	char magic[16];
	uint64_t version;
	uint64_t lengths[FILE_KINDS];
	uint64_t database_at;		     /* from version 2 */
	uint64_t top, next_top, moved_bytes; /* from version 3 */
};

void header_encode(struct header *header, const struct layout *layout,
		   const uint64_t lengths[FILE_KINDS]);

/*
 * The header is `due` to be written if it does not record the top of its journal or WAL, or if the
 * volume is blank. A blank volume has empty files, and its layout is chosen to suit `page_bytes`,
 * which is 0 without page strips. Return: an SQLite code.
 */
int header_read(struct pmraid *vol, uint64_t page_bytes, struct layout *layout,
		uint64_t lengths[FILE_KINDS], bool *due);

static inline uint64_t volume_top(const struct pmraid *vol)
{
	return pmraid_size(vol) / SEGMENT_BYTES * SEGMENT_BYTES;
}

static inline void layout_set_top(struct layout *layout, uint64_t top)
{
	layout->top = layout->next_top = top;
	layout->moved_bytes = 0;
}

/* Where a byte of a file lies. A block is contiguous. */
uint64_t layout_place(const struct layout *layout, enum file_kind kind, uint64_t offset);

/* What a database and a journal or WAL of these lengths leave free; negative if they do not fit. */
int64_t layout_room(const struct layout *layout, uint64_t database_bytes, uint64_t side_bytes);

#endif
