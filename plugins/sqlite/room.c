/* SPDX-License-Identifier: BSD-3-Clause */
#include "room.h"

#include "failure.h"
#include "search.h"

int record_layout(struct store *store, const struct layout *layout)
{
	uint64_t lengths[FILE_KINDS];
	struct header header;

	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		lengths[kind] = store->files[kind].stored_length;
	header_encode(&header, layout, lengths);
	/* A write that fails may land all the same, and the volume then has the other layout. */
	store->header_due = true;
	if (pmraid_write(store->vol, &header, sizeof(header), 0, PMRAID_WRITE_ATOMIC))
		return library_failure(SQLITE_IOERR_WRITE);
	store->header_due = false;
	store->layout = *layout;
	return SQLITE_OK;
}

int64_t room_left(const struct store *store, uint64_t database_bytes, uint64_t side_bytes)
{
	struct layout grown = store->layout;
	uint64_t top = volume_top(store->vol);

	if (top > grown.top)
		layout_set_top(&grown, top);
	return layout_room(&grown, database_bytes, side_bytes);
}

/* A flush that failed may have left blocks there that no stored length takes in. */
static bool is_on_volume(const struct stored_file *file)
{
	return file->stored_length || file->length > (uint64_t)file->pending.count * BLOCK_BYTES;
}

/* Copies the first segment that is still under the old top. `moved` has it under the new one. */
static int copy_segment(struct store *store, enum file_kind kind, const struct layout *moved)
{
	const size_t len = sizeof(store->compared);

	_Static_assert(SEGMENT_BYTES % sizeof(store->compared) == 0, "a piece is in one segment");
	for (uint64_t at = store->layout.moved_bytes;
	     at < moved->moved_bytes && at < claim_of(store, kind); at += len) {
		if (pmraid_read(store->vol, store->compared, len,
				layout_place(&store->layout, kind, at)))
			return library_failure(SQLITE_IOERR_READ);
		if (!at)
			search_mark(store->compared[0], kind == FILE_WAL);
		if (pmraid_write(store->vol, store->compared, len, layout_place(moved, kind, at),
				 PMRAID_WRITE_FRESH))
			return library_failure(SQLITE_IOERR_WRITE);
	}
	return SQLITE_OK;
}

/*
 * Moves the journal or WAL up to `top`, or finishes a move that was cut short. A segment may land
 * on the old place of the one before it, so the header records each before the next is copied.
 */
static int move_up(struct store *store, uint64_t top)
{
	enum file_kind kind = claim_of(store, FILE_WAL) ? FILE_WAL : FILE_JOURNAL;
	struct layout next = store->layout;
	int rc;

	if (!next.moved_bytes)
		next.next_top = top;
	/* The old top is on record before a copy of the first segment could be taken for it. */
	rc = record_layout(store, &next);
	while (!rc && next.moved_bytes < claim_of(store, kind)) {
		next.moved_bytes += SEGMENT_BYTES;
		rc = copy_segment(store, kind, &next);
		if (!rc)
			rc = record_layout(store, &next);
	}
	layout_set_top(&next, next.next_top);
	return rc ? rc : record_layout(store, &next);
}

int need_room(struct store *store, uint64_t database_bytes, uint64_t side_bytes)
{
	uint64_t top = volume_top(store->vol);
	int rc = SQLITE_OK;

	if (top > store->layout.top && !is_on_volume(&store->files[FILE_JOURNAL]) &&
	    !is_on_volume(&store->files[FILE_WAL]))
		layout_set_top(&store->layout, top);
	while (!rc && layout_room(&store->layout, database_bytes, side_bytes) < 0) {
		if (top <= store->layout.top)
			return failure(SQLITE_FULL,
				       "the volume has no room for the database and its journal; "
				       "delete rows in small transactions, or run 'pmraid grow'");
		rc = move_up(store, top);
	}
	return rc;
}
