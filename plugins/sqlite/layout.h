/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where SQLite's files lie on a volume. The first block, or the first page of page strips if that
 * is larger, is a header that gives their lengths, and the database follows it. The journal or the
 * WAL, of which there is never more than one, grows down from the top in segments.
 */
#ifndef SQLITE_LAYOUT_H
#define SQLITE_LAYOUT_H

#include <libpmraid.h>
#include <stdbool.h>

enum file_kind {
	FILE_DATABASE,
	FILE_JOURNAL,
	FILE_WAL,
	FILE_KINDS
};

struct layout {
	uint64_t volume_bytes;
	uint64_t database_at;
};

/* Little-endian. It is only ever written atomically. */
struct header {
	char magic[16];
	uint64_t version;
	uint64_t lengths[FILE_KINDS];
	uint64_t database_at; /* only in version 2 */
};

/* How much of a header is stored. */
size_t header_bytes(const struct layout *layout);
void header_encode(struct header *header, const struct layout *layout,
		   const uint64_t lengths[FILE_KINDS]);

/*
 * A volume that is `blank` has no header yet, and empty files. Its layout is chosen to suit
 * `page_bytes`, which is 0 without page strips. Return: an SQLite code.
 */
int header_read(struct pmraid *vol, uint64_t page_bytes, struct layout *layout,
		uint64_t lengths[FILE_KINDS], bool *blank);

/* Where a byte of a file lies. A block is contiguous. */
uint64_t layout_place(const struct layout *layout, enum file_kind kind, uint64_t offset);

/* What a database and a journal or WAL of these lengths leave free; negative if they do not fit. */
int64_t layout_room(const struct layout *layout, uint64_t database_bytes, uint64_t side_bytes);

#endif
