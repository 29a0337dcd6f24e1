/* SPDX-License-Identifier: BSD-3-Clause */
#include "layout.h"

#include <endian.h>
#include <string.h>

#include "failure.h"
#include "overlay.h"

#define VERSION 1
#define SEGMENT_BYTES (UINT64_C(256) << 10)
#define PROBE_BYTES (UINT64_C(1) << 20)

static const char magic[16] = "pmraid sqlite";

void header_encode(struct header *header, const uint64_t lengths[FILE_KINDS])
{
	memcpy(header->magic, magic, sizeof(magic));
	header->version = htole64(VERSION);
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		header->lengths[kind] = htole64(lengths[kind]);
}

static int check_blank(struct pmraid *vol, uint64_t start)
{
	static const char zeros[BLOCK_BYTES];
	char block[BLOCK_BYTES];

	for (uint64_t at = start; at < start + PROBE_BYTES; at += sizeof(block)) {
		if (pmraid_read(vol, block, sizeof(block), at))
			return library_failure(SQLITE_IOERR_READ);
		if (memcmp(block, zeros, sizeof(block)) != 0)
			return failure(SQLITE_NOTADB,
				       "the volume holds something other than this VFS's database; "
				       "use a new volume, and .restore to copy a database into it");
	}
	return SQLITE_OK;
}

static bool lengths_fit(uint64_t volume_bytes, const uint64_t lengths[FILE_KINDS])
{
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		if (lengths[kind] > volume_bytes)
			return false;
	return !(lengths[FILE_JOURNAL] && lengths[FILE_WAL]) &&
	       layout_room(volume_bytes, lengths[FILE_DATABASE],
			   lengths[FILE_JOURNAL] + lengths[FILE_WAL]) >= 0;
}

int header_read(struct pmraid *vol, uint64_t lengths[FILE_KINDS], bool *blank)
{
	struct header header;
	int rc;

	if (pmraid_read(vol, &header, sizeof(header), 0))
		return library_failure(SQLITE_IOERR_READ);
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		lengths[kind] = le64toh(header.lengths[kind]);
	*blank = memcmp(header.magic, magic, sizeof(magic)) != 0;
	if (*blank) {
		rc = check_blank(vol, 0);
		return rc ? rc : check_blank(vol, pmraid_size(vol) - PROBE_BYTES);
	}
	if (le64toh(header.version) != VERSION)
		return failure(SQLITE_NOTADB,
			       "the database's header is not of version %d; upgrade libpmraid",
			       VERSION);
	if (!lengths_fit(pmraid_size(vol), lengths))
		return failure(SQLITE_CORRUPT,
			       "the header's lengths do not fit the volume; copy the database out "
			       "with 'pmraid read --offset %d'",
			       BLOCK_BYTES);
	return SQLITE_OK;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
	return (bytes + unit - 1) / unit * unit;
}

static uint64_t top_of(uint64_t volume_bytes)
{
	return volume_bytes / SEGMENT_BYTES * SEGMENT_BYTES;
}

uint64_t layout_place(uint64_t volume_bytes, enum file_kind kind, uint64_t offset)
{
	if (kind == FILE_DATABASE)
		return BLOCK_BYTES + offset;
	return top_of(volume_bytes) - round_up(offset + 1, SEGMENT_BYTES) + offset % SEGMENT_BYTES;
}

int64_t layout_room(uint64_t volume_bytes, uint64_t database_bytes, uint64_t side_bytes)
{
	return (int64_t)(top_of(volume_bytes) - round_up(side_bytes, SEGMENT_BYTES)) -
	       (int64_t)(BLOCK_BYTES + round_up(database_bytes, BLOCK_BYTES));
}
