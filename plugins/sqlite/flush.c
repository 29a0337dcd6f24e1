/* SPDX-License-Identifier: BSD-3-Clause */
#include "flush.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "pages.h"
#include "room.h"

#define LINE_BYTES 64

static void encode_lengths(const struct store *store, enum file_kind changed, struct header *header)
{
	uint64_t lengths[FILE_KINDS];

	for (unsigned kind = 0; kind < FILE_KINDS; kind++)
		lengths[kind] = kind == changed ? store->files[kind].length
						: store->files[kind].stored_length;
	header_encode(header, &store->layout, lengths);
}

/* Blocks past the stored length mean nothing until the header takes them in, so need no log. */
static int write_new_blocks(struct store *store, enum file_kind kind)
{
	struct stored_file *file = &store->files[kind];
	struct pmraid_iov runs[OVERLAY_BLOCKS];
	struct pmraid_iov *last = NULL;
	size_t count = 0;
	/* The header goes first, or what a crash leaves of a first transaction would look foreign.
	 */
	int rc = store->header_due ? record_layout(store, &store->layout) : SQLITE_OK;

	if (rc)
		return rc;
	for (unsigned i = 0; i < file->pending.count; i++) {
		uint64_t offset = layout_place(&store->layout, kind, file->pending.starts[i]);
		const char *block = file->pending.blocks[i];

		if (file->pending.starts[i] < file->stored_length)
			continue;
		if (!last || last->offset + last->len != offset ||
		    (const char *)last->buf + last->len != block) {
			last = &runs[count++];
			*last = (struct pmraid_iov){ offset, block, 0 };
		}
		last->len += BLOCK_BYTES;
	}
	if (count && pmraid_writev(store->vol, runs, count, PMRAID_WRITE_FRESH))
		return library_failure(SQLITE_IOERR_WRITE);
	overlay_cut(&file->pending, file->stored_length);
	return SQLITE_OK;
}

/* Lists a block from its first changed line to its last. Without `old`, it is all new. */
static void list_change(struct extents *changes, uint64_t offset, const char *block,
			const char *old)
{
	size_t start = 0, end = BLOCK_BYTES;

	while (old && start < end && !memcmp(block + start, old + start, LINE_BYTES))
		start += LINE_BYTES;
	while (old && start < end &&
	       !memcmp(block + end - LINE_BYTES, old + end - LINE_BYTES, LINE_BYTES))
		end -= LINE_BYTES;
	if (start < end)
		extents_add(changes, offset + start, block + start, end - start);
}

/* Compares pending blocks, from number `first`, with the volume. One that is unreadable is new. */
static void list_some_changes(struct store *store, enum file_kind kind, unsigned first,
			      struct extents *changes)
{
	const struct overlay *pending = &store->files[kind].pending;
	struct pmraid_read_iov old[COMPARED_BLOCKS];
	unsigned count = 0;
	bool all_read;

	for (; count < COMPARED_BLOCKS && first + count < pending->count; count++)
		old[count] = (struct pmraid_read_iov){ layout_place(&store->layout, kind,
								    pending->starts[first + count]),
						       store->compared[count], BLOCK_BYTES };
	all_read = !pmraid_readv(store->vol, old, count);
	for (unsigned i = 0; i < count; i++) {
		bool read =
			all_read || !pmraid_read(store->vol, old[i].buf, old[i].len, old[i].offset);

		list_change(changes, old[i].offset, pending->blocks[first + i],
			    read ? old[i].buf : NULL);
	}
}

static int by_offset(const void *a, const void *b)
{
	const struct pmraid_iov *one = a, *other = b;

	return (one->offset > other->offset) - (one->offset < other->offset);
}

static void sort_extents(struct extents *list)
{
	for (size_t i = 1; i < list->count; i++)
		if (list->at[i].offset < list->at[i - 1].offset) {
			qsort(list->at, list->count, sizeof(list->at[0]), by_offset);
			return;
		}
}

/*
 * The library joins neighbours only if they follow each other in a batch. A journal or WAL is
 * written in order, but a cache spill or a rollback writes the database's pages in any.
 */
static void list_changes(struct store *store, enum file_kind kind, struct extents *changes)
{
	changes->count = 0;
	changes->bytes = 0;
	for (unsigned first = 0; first < store->files[kind].pending.count; first += COMPARED_BLOCKS)
		list_some_changes(store, kind, first, changes);
	if (kind == FILE_DATABASE)
		sort_extents(changes);
}

/*
 * Even under a journal the batches are atomic. On levels 0 and linear, what a killed plain write
 * leaves can be visible and not durable, and list_changes() would then take it for stored.
 */
static int write_batches(struct store *store, const struct extents *changes)
{
	size_t count;

	for (size_t first = 0; first < changes->count; first += count) {
		const struct pmraid_iov *batch = &changes->at[first];
		uint64_t bytes = 0;

		for (count = 0;
		     first + count < changes->count && count < store->atomic_max_extents &&
		     bytes + batch[count].len <= store->atomic_max_bytes;
		     count++)
			bytes += batch[count].len;
		while (first + count < changes->count &&
		       pages_bind(store, &batch[count - 1], &batch[count]))
			count--;
		if (pmraid_writev(store->vol, batch, count, PMRAID_WRITE_ATOMIC))
			return library_failure(SQLITE_IOERR_WRITE);
		store->batches++;
	}
	return SQLITE_OK;
}

/* For changes that need not land together. Whole pages are atomic without the library's log. */
static int write_whole_pages(struct store *store, struct extents *changes)
{
	struct extents pages;

	pages_take_whole(store, changes, &pages);
	if (!pages.count)
		return SQLITE_OK;
	if (pmraid_writev(store->vol, pages.at, pages.count, 0))
		return library_failure(SQLITE_IOERR_WRITE);
	store->batches += (unsigned)(pages.bytes / store->page_bytes);
	return SQLITE_OK;
}

static bool is_stored(const struct stored_file *file)
{
	return !file->pending.count && file->length == file->stored_length;
}

/* Stores what is new, and lists the rest. The header comes last: a length never shows garbage. */
static int prepare(struct store *store, enum file_kind kind, struct extents *changes,
		   struct header *header)
{
	const struct stored_file *file = &store->files[kind];
	int rc = write_new_blocks(store, kind);

	if (rc)
		return rc;
	list_changes(store, kind, changes);
	if (file->length != file->stored_length)
		extents_add(changes, 0, (const char *)header, sizeof(*header));
	return SQLITE_OK;
}

static int finish(struct store *store, enum file_kind kind, const struct extents *changes,
		  struct header *header)
{
	struct stored_file *file = &store->files[kind];
	int rc;

	encode_lengths(store, kind, header);
	rc = write_batches(store, changes);
	if (rc)
		return rc;
	file->pending.count = 0;
	file->stored_length = file->length;
	return SQLITE_OK;
}

static int flush_side(struct store *store, enum file_kind kind)
{
	struct extents changes;
	struct header header;
	int rc;

	if (is_stored(&store->files[kind]))
		return SQLITE_OK;
	rc = need_room(store, claim_of(store, FILE_DATABASE), claim_of(store, kind));
	if (!rc)
		rc = prepare(store, kind, &changes, &header);
	if (!rc)
		rc = finish(store, kind, &changes, &header);
	store->journalled |= !rc;
	return rc;
}

static int flush_database(struct store *store, bool consistent)
{
	struct extents changes;
	struct header header;
	int rc;

	if (is_stored(&store->files[FILE_DATABASE]))
		return SQLITE_OK;
	rc = prepare(store, FILE_DATABASE, &changes, &header);
	if (rc)
		return rc;
	if (!consistent || is_journalled(store) || changes.count > store->atomic_max_extents ||
	    changes.bytes > store->atomic_max_bytes) {
		/*
		 * The journal or WAL, which can undo or redo a page, is durable before the page
		 * changes.
		 */
		rc = flush_side(store, FILE_JOURNAL);
		if (!rc)
			rc = flush_side(store, FILE_WAL);
		if (!rc)
			rc = write_whole_pages(store, &changes);
	} else {
		pages_widen_lone(store, &changes);
	}
	return rc ? rc : finish(store, FILE_DATABASE, &changes, &header);
}

int flush_file(struct store *store, enum file_kind kind)
{
	return kind == FILE_DATABASE ? flush_database(store, true) : flush_side(store, kind);
}

int flush_for_room(struct store *store, enum file_kind kind, unsigned blocks)
{
	int rc;

	if (kind != FILE_DATABASE)
		return flush_side(store, kind);
	/* A transaction that mostly appends can be of any size and still end in one batch. */
	rc = write_new_blocks(store, kind);
	if (rc || overlay_has_room(&store->files[kind].pending, blocks))
		return rc;
	return flush_database(store, false);
}
