/* SPDX-License-Identifier: BSD-3-Clause */
#include "layout.h"

#include <endian.h>
#include <stddef.h>
#include <string.h>

#include "failure.h"
#include "overlay.h"

/* Version 2 is used only where the database does not start at the second block. */
#define NEWEST_VERSION 2
#define LARGEST_PAGE_BYTES (UINT64_C(64) << 10)
#define SEGMENT_BYTES (UINT64_C(256) << 10)
#define PROBE_BYTES (UINT64_C(1) << 20)

static const char magic[16] = "pmraid sqlite";

static unsigned version_of(const struct layout *layout)
{
	return layout->database_at == BLOCK_BYTES ? 1 : 2;
}

size_t header_bytes(const struct layout *layout)
{
	return version_of(layout) == 1 ? offsetof(struct header, database_at)
				       : sizeof(struct header);
}

void header_encode(struct header *header, const struct layout *layout,
		   const uint64_t lengths[FILE_KINDS])
{
	memcpy(header->magic, magic, sizeof(magic));
	header->version = htole64(version_of(layout));
	header->database_at = htole64(layout->database_at);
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

static bool lengths_fit(const struct layout *layout, const uint64_t lengths[FILE_KINDS])
{
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		if (lengths[kind] > layout->volume_bytes)
			return false;
	return !(lengths[FILE_JOURNAL] && lengths[FILE_WAL]) &&
	       layout_room(layout, lengths[FILE_DATABASE],
			   lengths[FILE_JOURNAL] + lengths[FILE_WAL]) >= 0;
}

static int decode_start(const struct header *header, struct layout *layout)
{
	uint64_t version = le64toh(header->version), at = le64toh(header->database_at);

	if (!version || version > NEWEST_VERSION)
		return failure(
			SQLITE_NOTADB,
			"the database's header is of version %llu, and only 1 to %d are known; "
			"upgrade libpmraid",
			(unsigned long long)version, NEWEST_VERSION);
	if (version == 2 && (at <= BLOCK_BYTES || at > LARGEST_PAGE_BYTES || at & (at - 1)))
		return failure(
			SQLITE_CORRUPT,
			"the header does not say where the database starts; copy it out with "
			"'pmraid read', from where the volume has \"SQLite format 3\"");
	layout->database_at = version == 1 ? BLOCK_BYTES : at;
	return SQLITE_OK;
}

int header_read(struct pmraid *vol, uint64_t page_bytes, struct layout *layout,
		uint64_t lengths[FILE_KINDS], bool *blank)
{
	struct header header;
	int rc;

	if (pmraid_read(vol, &header, sizeof(header), 0))
		return library_failure(SQLITE_IOERR_READ);
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		lengths[kind] = le64toh(header.lengths[kind]);
	*blank = memcmp(header.magic, magic, sizeof(magic)) != 0;
	layout->volume_bytes = pmraid_size(vol);
	if (*blank) {
		layout->database_at = page_bytes > BLOCK_BYTES ? page_bytes : BLOCK_BYTES;
		rc = check_blank(vol, 0);
		return rc ? rc : check_blank(vol, pmraid_size(vol) - PROBE_BYTES);
	}
	rc = decode_start(&header, layout);
	if (rc)
		return rc;
	if (!lengths_fit(layout, lengths))
		return failure(SQLITE_CORRUPT,
			       "the header's lengths do not fit the volume; copy the database out "
			       "with 'pmraid read --offset %d'",
			       (int)layout->database_at);
	return SQLITE_OK;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
	return (bytes + unit - 1) / unit * unit;
}

static uint64_t top_of(const struct layout *layout)
{
	return layout->volume_bytes / SEGMENT_BYTES * SEGMENT_BYTES;
}

uint64_t layout_place(const struct layout *layout, enum file_kind kind, uint64_t offset)
{
	if (kind == FILE_DATABASE)
		return layout->database_at + offset;
	return top_of(layout) - round_up(offset + 1, SEGMENT_BYTES) + offset % SEGMENT_BYTES;
}

int64_t layout_room(const struct layout *layout, uint64_t database_bytes, uint64_t side_bytes)
{
	return (int64_t)(top_of(layout) - round_up(side_bytes, SEGMENT_BYTES)) -
	       (int64_t)(layout->database_at + round_up(database_bytes, BLOCK_BYTES));
}
