/* SPDX-License-Identifier: BSD-3-Clause */
#include "layout.h"

#include <endian.h>
#include <string.h>

#include "failure.h"
#include "overlay.h"
#include "search.h"

#define NEWEST_VERSION 3
#define LARGEST_PAGE_BYTES (UINT64_C(64) << 10)
#define PROBE_BYTES (UINT64_C(1) << 20)

static const char magic[16] = "pmraid sqlite";

static uint64_t side_length(const uint64_t lengths[FILE_KINDS])
{
	return lengths[FILE_JOURNAL] | lengths[FILE_WAL];
}

/*
 * The oldest that cannot be misread. A VFS that knows no version 3 looks for a journal or WAL at
 * the volume's top, and would take it for empty after a grow, which may come when no VFS is
 * running.
 */
static unsigned version_of(const struct layout *layout, const uint64_t lengths[FILE_KINDS])
{
	if (side_length(lengths))
		return 3;
	return layout->database_at == BLOCK_BYTES ? 1 : 2;
}

void header_encode(struct header *header, const struct layout *layout,
		   const uint64_t lengths[FILE_KINDS])
{
	unsigned version = version_of(layout, lengths);

	*header = (struct header){ .version = htole64(version) };
	memcpy(header->magic, magic, sizeof(magic));
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		header->lengths[kind] = htole64(lengths[kind]);
	if (version >= 2)
		header->database_at = htole64(layout->database_at);
	if (version >= 3) {
		header->top = htole64(layout->top);
		header->next_top = htole64(layout->next_top);
		header->moved_bytes = htole64(layout->moved_bytes);
	}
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
		if (lengths[kind] > layout->top)
			return false;
	return !(lengths[FILE_JOURNAL] && lengths[FILE_WAL]) &&
	       layout_room(layout, lengths[FILE_DATABASE], side_length(lengths)) >= 0;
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
	if (version >= 2 && (at < BLOCK_BYTES || at > LARGEST_PAGE_BYTES || at & (at - 1) ||
			     (version == 2 && at == BLOCK_BYTES)))
		return failure(
			SQLITE_CORRUPT,
			"the header does not say where the database starts; copy it out with "
			"'pmraid read', from where the volume has \"SQLite format 3\"");
	layout->database_at = version == 1 ? BLOCK_BYTES : at;
	return SQLITE_OK;
}

/* `layout` comes with the volume's top. */
static int decode_tops(const struct header *header, struct layout *layout)
{
	uint64_t highest = layout->top;

	layout->top = le64toh(header->top);
	layout->next_top = le64toh(header->next_top);
	layout->moved_bytes = le64toh(header->moved_bytes);
	if ((layout->top | layout->next_top | layout->moved_bytes) % SEGMENT_BYTES ||
	    layout->next_top > highest || layout->top > layout->next_top ||
	    layout->moved_bytes > layout->top)
		return failure(
			SQLITE_CORRUPT,
			"the header puts the journal or WAL where the volume cannot have it; "
			"if this is a copy, make it again on a volume as large as the first");
	return SQLITE_OK;
}

/* Lowers the top to that of a journal or WAL which an older VFS left. The lengths fit. */
static int find_top(struct pmraid *vol, struct layout *layout, const uint64_t lengths[FILE_KINDS])
{
	uint64_t room = (uint64_t)layout_room(layout, lengths[FILE_DATABASE], side_length(lengths));
	uint64_t top = layout->top;
	int rc = search_top(vol, lengths[FILE_WAL] != 0, top - room, &top);

	layout_set_top(layout, top);
	return rc;
}

int header_read(struct pmraid *vol, uint64_t page_bytes, struct layout *layout,
		uint64_t lengths[FILE_KINDS], bool *due)
{
	struct header header;
	bool has_tops;
	int rc;

	if (pmraid_read(vol, &header, sizeof(header), 0))
		return library_failure(SQLITE_IOERR_READ);
	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		lengths[kind] = le64toh(header.lengths[kind]);
	layout_set_top(layout, volume_top(vol));
	if (memcmp(header.magic, magic, sizeof(magic)) != 0) {
		*due = true;
		layout->database_at = page_bytes > BLOCK_BYTES ? page_bytes : BLOCK_BYTES;
		rc = check_blank(vol, 0);
		return rc ? rc : check_blank(vol, pmraid_size(vol) - PROBE_BYTES);
	}
	has_tops = le64toh(header.version) >= 3;
	rc = decode_start(&header, layout);
	if (!rc && has_tops)
		rc = decode_tops(&header, layout);
	if (rc)
		return rc;
	if (!lengths_fit(layout, lengths))
		return failure(SQLITE_CORRUPT,
			       "the header's lengths do not fit the volume; copy the database out "
			       "with 'pmraid read --offset %d'",
			       (int)layout->database_at);
	*due = !has_tops && side_length(lengths);
	return *due ? find_top(vol, layout, lengths) : SQLITE_OK;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
	return (bytes + unit - 1) / unit * unit;
}

uint64_t layout_place(const struct layout *layout, enum file_kind kind, uint64_t offset)
{
	uint64_t top = offset < layout->moved_bytes ? layout->next_top : layout->top;

	if (kind == FILE_DATABASE)
		return layout->database_at + offset;
	return top - round_up(offset + 1, SEGMENT_BYTES) + offset % SEGMENT_BYTES;
}

int64_t layout_room(const struct layout *layout, uint64_t database_bytes, uint64_t side_bytes)
{
	return (int64_t)(layout->top - round_up(side_bytes, SEGMENT_BYTES)) -
	       (int64_t)(layout->database_at + round_up(database_bytes, BLOCK_BYTES));
}
