/* SPDX-License-Identifier: BSD-3-Clause */
#include "store.h"

#include <string.h>

#include "failure.h"
#include "flush.h"
#include "room.h"
#include "search.h"
#include "wal.h"

/* As much of a range as lies in its first `unit`, which is a power of two. */
static size_t part_of(uint64_t offset, uint64_t len, uint64_t unit)
{
	size_t rest = unit - (offset & (unit - 1));

	return len < rest ? (size_t)len : rest;
}

/* As much of a range as lies in its first block. */
static size_t piece_of(uint64_t offset, uint64_t len)
{
	return part_of(offset, len, BLOCK_BYTES);
}

int store_init(struct store *store, struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	pthread_rwlockattr_t attributes;
	uint64_t lengths[FILE_KINDS];
	int rc;

	/* The rest is mostly megabytes of blocks, which a short connection never touches. */
	memset(store, 0, offsetof(struct store, files));
	if (pmraid_get_info(vol, &info))
		return library_failure(SQLITE_CANTOPEN);
	rc = header_read(vol, info.page_bytes, &store->layout, lengths, &store->header_due);
	if (rc)
		return rc;
	store->vol = vol;
	if (info.page_bytes && store->layout.database_at % info.page_bytes == 0)
		store->page_bytes = info.page_bytes;
	store->atomic_max_bytes = info.atomic_max_bytes;
	store->atomic_max_extents = info.atomic_max_extents;
	for (unsigned kind = 0; kind < FILE_KINDS; kind++) {
		store->files[kind].length = store->files[kind].stored_length = lengths[kind];
		store->files[kind].pending.count = 0;
	}
	/* In WAL mode, readers would otherwise keep the writer out for good. */
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&store->lock, &attributes);
	pthread_rwlockattr_destroy(&attributes);
	return SQLITE_OK;
}

void store_destroy(struct store *store)
{
	pthread_rwlock_destroy(&store->lock);
}

static int unlock(struct store *store, int rc)
{
	pthread_rwlock_unlock(&store->lock);
	return rc;
}

int store_check_handle(struct store *store, int code)
{
	pthread_rwlock_rdlock(&store->lock);
	return unlock(store, store->vol ? SQLITE_OK : failure(code, TAKEN_AWAY));
}

uint64_t store_length(struct store *store, enum file_kind kind)
{
	uint64_t length;

	pthread_rwlock_rdlock(&store->lock);
	length = store->files[kind].length;
	pthread_rwlock_unlock(&store->lock);
	return length;
}

static int read_volume(struct store *store, enum file_kind kind, char *buf, size_t len,
		       uint64_t offset)
{
	if (pmraid_read(store->vol, buf, len, layout_place(&store->layout, kind, offset)))
		return library_failure(SQLITE_IOERR_READ);
	return SQLITE_OK;
}

/* How much of a range, whose first block is not pending, one read of the volume can fetch. */
static size_t stored_run(struct store *store, enum file_kind kind, size_t len, uint64_t offset)
{
	uint64_t place = layout_place(&store->layout, kind, offset);
	size_t run = piece_of(offset, len);

	while (run < len && layout_place(&store->layout, kind, offset + run) == place + run &&
	       !overlay_find(&store->files[kind].pending, offset + run))
		run += piece_of(offset + run, len - run);
	return run;
}

int store_read(struct store *store, enum file_kind kind, char *buf, size_t len, uint64_t offset)
{
	struct stored_file *file = &store->files[kind];
	int rc = SQLITE_OK;

	pthread_rwlock_rdlock(&store->lock);
	if (!store->vol)
		rc = failure(SQLITE_IOERR_READ, TAKEN_AWAY);
	while (len && offset < file->length && !rc) {
		size_t rest = len < file->length - offset ? len : file->length - offset;
		const char *block = overlay_find(&file->pending, offset - offset % BLOCK_BYTES);
		size_t piece =
			block ? piece_of(offset, rest) : stored_run(store, kind, rest, offset);

		if (block)
			memcpy(buf, block + offset % BLOCK_BYTES, piece);
		else
			rc = read_volume(store, kind, buf, piece, offset);
		if (!rc && !offset && kind != FILE_DATABASE)
			search_unmark(buf, kind == FILE_WAL);
		buf += piece;
		offset += piece;
		len -= piece;
	}
	pthread_rwlock_unlock(&store->lock);
	if (rc || !len)
		return rc;
	memset(buf, 0, len);
	return SQLITE_IOERR_SHORT_READ;
}

/* A rollback writes back what the volume still has, and must not need room to do so. */
static bool changes_nothing(struct store *store, const char *buf, size_t len, uint64_t offset)
{
	char old[BLOCK_BYTES];

	return offset + len <= store->files[FILE_DATABASE].stored_length &&
	       !read_volume(store, FILE_DATABASE, old, len, offset) && !memcmp(old, buf, len);
}

/* The range lies in one block, which is pending or has room to be. */
static int put_block(struct store *store, enum file_kind kind, const char *buf, size_t len,
		     uint64_t offset)
{
	struct stored_file *file = &store->files[kind];
	uint64_t start = offset - offset % BLOCK_BYTES;
	char *block = overlay_find(&file->pending, start);

	if (!block) {
		block = overlay_add(&file->pending, start);
		if (len < BLOCK_BYTES && start >= file->length) {
			memset(block, 0, BLOCK_BYTES);
		} else if (len < BLOCK_BYTES &&
			   read_volume(store, kind, block, BLOCK_BYTES, start)) {
			file->pending.count--;
			return SQLITE_IOERR_WRITE;
		}
	}
	memcpy(block + (offset - start), buf, len);
	if (!offset && kind != FILE_DATABASE)
		search_mark(block, kind == FILE_WAL);
	file->length = larger(file->length, offset + len);
	return SQLITE_OK;
}

/* Makes room for all the blocks of a range. It sets a bit in `needless` for each that needs none.
 */
static int make_room(struct store *store, enum file_kind kind, const char *buf, size_t len,
		     uint64_t offset, unsigned *needless)
{
	struct stored_file *file = &store->files[kind];
	unsigned blocks = (unsigned)((offset % BLOCK_BYTES + len - 1) / BLOCK_BYTES + 1);
	unsigned needed = 0;

	if (overlay_has_room(&file->pending, blocks))
		return SQLITE_OK;
	for (size_t i = 0, done = 0, piece; done < len; i++, done += piece) {
		uint64_t at = offset + done;

		piece = piece_of(at, len - done);
		if (overlay_find(&file->pending, at - at % BLOCK_BYTES))
			continue;
		if (kind == FILE_DATABASE && at + piece <= file->length &&
		    changes_nothing(store, buf + done, piece, at))
			*needless |= 1U << i;
		else
			needed++;
	}
	return overlay_has_room(&file->pending, needed) ? SQLITE_OK
							: flush_for_room(store, kind, blocks);
}

/*
 * The range lies in one block or one page of the volume, and starts at or before the end of the
 * file. No flush comes between its blocks, since that would store a part of the page.
 */
static int put(struct store *store, enum file_kind kind, const char *buf, size_t len,
	       uint64_t offset)
{
	unsigned needless = 0;
	int rc = make_room(store, kind, buf, len, offset, &needless);

	for (size_t done = 0, piece; done < len && !rc; done += piece, needless >>= 1) {
		piece = piece_of(offset + done, len - done);
		if (!(needless & 1))
			rc = put_block(store, kind, buf + done, piece, offset + done);
	}
	return rc;
}

static int pad_to(struct store *store, enum file_kind kind, uint64_t length)
{
	static const char zeros[BLOCK_BYTES];
	const struct stored_file *file = &store->files[kind];
	int rc = SQLITE_OK;

	while (file->length < length && !rc)
		rc = put(store, kind, zeros, piece_of(file->length, length - file->length),
			 file->length);
	return rc;
}

/* What the journal or WAL takes of the volume. One that is only in DRAM takes nothing. */
static uint64_t side_claim(const struct store *store)
{
	return is_journalled(store) ? claim_of(store, FILE_JOURNAL) + claim_of(store, FILE_WAL) : 0;
}

/* Gets ready for a change that reaches as far as `end`. */
static int admit(struct store *store, enum file_kind kind, uint64_t end)
{
	uint64_t database = claim_of(store, FILE_DATABASE);
	uint64_t claim = larger(claim_of(store, kind), end);

	if (kind == FILE_DATABASE)
		return need_room(store, claim, side_claim(store));
	if (claim_of(store, kind == FILE_WAL ? FILE_JOURNAL : FILE_WAL))
		return failure(SQLITE_IOERR_WRITE,
			       "a volume cannot hold a journal and a WAL at once; "
			       "close the database and open it again");
	return kind == FILE_WAL || is_journalled(store) ? need_room(store, database, claim)
							: SQLITE_OK;
}

int store_write(struct store *store, enum file_kind kind, const char *buf, size_t len,
		uint64_t offset)
{
	uint64_t unit = larger(kind == FILE_DATABASE ? store->page_bytes : 0, BLOCK_BYTES);
	int rc;

	pthread_rwlock_wrlock(&store->lock);
	rc = admit(store, kind, offset + len);
	if (!rc && kind == FILE_WAL)
		rc = wal_admit(store, buf, len, offset);
	if (!rc)
		rc = pad_to(store, kind, offset);
	for (size_t done = 0, piece; done < len && !rc; done += piece) {
		piece = part_of(offset + done, len - done, unit);
		rc = put(store, kind, buf + done, piece, offset + done);
	}
	/* Under the old header, frames that are partly reused would replay only its first commits.
	 */
	if (!rc && kind == FILE_WAL && !offset)
		rc = flush_file(store, kind);
	return unlock(store, rc);
}

static int shrink(struct store *store, enum file_kind kind, uint64_t length)
{
	struct stored_file *file = &store->files[kind];
	bool stored = kind != FILE_DATABASE && is_journalled(store);
	/* The pages are durable before the journal or WAL that could undo or redo them is gone. */
	int rc = stored ? flush_file(store, FILE_DATABASE) : SQLITE_OK;

	if (rc)
		return rc;
	file->length = length;
	overlay_cut(&file->pending, length);
	if (!stored)
		return SQLITE_OK;
	rc = flush_file(store, kind);
	/* A journal that is still on the volume is still hot. */
	if (rc)
		file->length = larger(length, file->stored_length);
	return rc;
}

int store_truncate(struct store *store, enum file_kind kind, uint64_t length)
{
	int rc = SQLITE_OK;

	pthread_rwlock_wrlock(&store->lock);
	if (length < store->files[kind].length) {
		rc = shrink(store, kind, length);
	} else if (length > store->files[kind].length) {
		rc = admit(store, kind, length);
		if (!rc)
			rc = pad_to(store, kind, length);
	}
	return unlock(store, rc);
}

static void forget_changes(struct stored_file *file)
{
	file->pending.count = 0;
	file->length = file->stored_length;
}

int store_sync(struct store *store, enum file_kind kind)
{
	int rc;

	/* A journal is stored when the database needs it, and often never. */
	if (kind == FILE_JOURNAL)
		return SQLITE_OK;
	pthread_rwlock_wrlock(&store->lock);
	rc = flush_file(store, kind);
	/*
	 * The volume has the database as it was. The rollback that follows does not restore free
	 * pages that were taken, so it would find as little room to store them.
	 */
	if (rc == SQLITE_FULL && !is_journalled(store))
		forget_changes(&store->files[kind]);
	return unlock(store, rc);
}

static void end_transaction(struct store *store)
{
	store->batches = 0;
	store->journalled = false;
}

int store_commit(struct store *store)
{
	int rc;

	pthread_rwlock_wrlock(&store->lock);
	rc = flush_file(store, FILE_WAL);
	if (!rc && store->journalled)
		store->journal_commits++;
	else if (!rc && store->batches == 1)
		store->atomic_commits++;
	/* SQLite shortens the file only once the commit is made. */
	if (!rc)
		rc = flush_file(store, FILE_DATABASE);
	end_transaction(store);
	return unlock(store, rc);
}

void store_abandon(struct store *store)
{
	pthread_rwlock_wrlock(&store->lock);
	if (!is_journalled(store))
		for (unsigned kind = 0; kind < FILE_KINDS; kind++)
			forget_changes(&store->files[kind]);
	end_transaction(store);
	pthread_rwlock_unlock(&store->lock);
}

char *store_describe(struct store *store)
{
	static const char *const states[] = { "unknown", "healthy", "degraded", "rebuilding",
					      "failed" };
	struct pmraid_info info = { .sz = sizeof(info) };
	unsigned state = 0;
	char *json;

	pthread_rwlock_rdlock(&store->lock);
	if (!pmraid_get_info(store->vol, &info) && info.state <= PMRAID_STATE_FAILED)
		state = info.state;
	json = sqlite3_mprintf(
		"{\"state\":\"%s\",\"atomic_commits\":%llu,\"journal_commits\":%llu,"
		"\"free_bytes\":%lld}",
		states[state], (sqlite3_uint64)store->atomic_commits,
		(sqlite3_uint64)store->journal_commits,
		(sqlite3_int64)room_left(store, claim_of(store, FILE_DATABASE), side_claim(store)));
	pthread_rwlock_unlock(&store->lock);
	return json;
}
