/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where SQLite's files lie on a volume. The first block is a header that gives their lengths, and
 * the database follows it. The journal or the WAL, of which there is never more than one, grows
 * down from the top in segments.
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

/* Little-endian. It is only ever written atomically. */
struct header {
	char magic[16];
	uint64_t version;
	uint64_t lengths[FILE_KINDS];
};

void header_encode(struct header *header, const uint64_t lengths[FILE_KINDS]);

/* A volume that is `blank` has no header yet, and empty files. Return: an SQLite code. */
int header_read(struct pmraid *vol, uint64_t lengths[FILE_KINDS], bool *blank);

/* Where a byte of a file lies. A block is contiguous. */
uint64_t layout_place(uint64_t volume_bytes, enum file_kind kind, uint64_t offset);

/* What a database and a journal or WAL of these lengths leave free; negative if they do not fit. */
int64_t layout_room(uint64_t volume_bytes, uint64_t database_bytes, uint64_t side_bytes);

#endif
