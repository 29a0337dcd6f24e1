/* SPDX-License-Identifier: BSD-3-Clause */
#include "wal.h"

#include <endian.h>
#include <string.h>

#include "failure.h"
#include "flush.h"
#include "room.h"

/* From SQLite's file format. */
#define WAL_HEADER_BYTES 32
#define WAL_PAGE_SIZE_AT 8
#define FRAME_HEADER_BYTES 24
#define FRAME_PAGE_AT 0
#define FRAME_PAGE_COUNT_AT 4

static int read_stored(struct store *store, char *buf, size_t len, uint64_t offset)
{
	if (pmraid_read(store->vol, buf, len, layout_place(&store->layout, FILE_WAL, offset)))
		return library_failure(SQLITE_IOERR_READ);
	return SQLITE_OK;
}

static uint64_t big_endian_at(const char *buf)
{
	uint32_t value;

	memcpy(&value, buf, sizeof(value));
	return be32toh(value);
}

/* How long the frame with this header makes the database. */
static uint64_t reach_of(const char *frame, uint64_t page_bytes)
{
	return page_bytes * larger(big_endian_at(frame + FRAME_PAGE_AT),
				   big_endian_at(frame + FRAME_PAGE_COUNT_AT));
}

/* For a WAL that was found on the volume: learns its page size, and how far its frames reach. */
static int survey(struct store *store)
{
	uint64_t length = store->files[FILE_WAL].stored_length, page_bytes, database = 0;
	char bytes[FRAME_PAGE_COUNT_AT + 4];
	int rc = read_stored(store, bytes, sizeof(bytes), WAL_PAGE_SIZE_AT);

	page_bytes = rc ? 0 : big_endian_at(bytes);
	/* A frame starts at a multiple of 8, so these bytes lie in one segment. */
	for (uint64_t at = WAL_HEADER_BYTES; page_bytes && !rc && at + sizeof(bytes) <= length;
	     at += FRAME_HEADER_BYTES + page_bytes) {
		rc = read_stored(store, bytes, sizeof(bytes), at);
		database = larger(database, reach_of(bytes, page_bytes));
	}
	if (!rc) {
		/* Frames that are no longer valid count too, but none adds more than a page. */
		uint64_t most = claim_of(store, FILE_DATABASE) + length;

		store->wal_page_bytes = page_bytes;
		store->wal_database_bytes = database < most ? database : most;
	}
	return rc;
}

int wal_admit(struct store *store, const char *buf, size_t len, uint64_t offset)
{
	uint64_t database;
	/* A checkpoint that was not synced goes before the frames that it copied are reused. */
	int rc = flush_file(store, FILE_DATABASE);

	if (!rc && offset && !store->wal_page_bytes)
		rc = survey(store);
	if (rc)
		return rc;
	database = store->wal_database_bytes;
	if (!offset && len == WAL_HEADER_BYTES) {
		store->wal_page_bytes = big_endian_at(buf + WAL_PAGE_SIZE_AT);
		database = 0;
	} else if (len == FRAME_HEADER_BYTES) {
		database = larger(database, reach_of(buf, store->wal_page_bytes));
	}
	rc = need_room(store, database, larger(claim_of(store, FILE_WAL), offset + len));
	if (!rc)
		store->wal_database_bytes = database;
	return rc;
}
