/* SPDX-License-Identifier: BSD-3-Clause */
#include "file.h"

#include <stdatomic.h>
#include <string.h>

#include "pragma.h"

#define JOURNAL_HEADER_BYTES 28
#define DATABASE_HEADER_BYTES 100

static pthread_rwlock_t list_lock = PTHREAD_RWLOCK_INITIALIZER;
static LIST_HEAD(, file) databases;

static struct file *file_of(sqlite3_file *base)
{
	return (struct file *)base;
}

static struct store *store_of(sqlite3_file *base)
{
	return &file_of(base)->shared->store;
}

static struct locks *locks_of(sqlite3_file *base)
{
	return &file_of(base)->shared->locks;
}

int file_take_volume(struct file *file)
{
	int rc;

	if (file->shared)
		return SQLITE_OK;
	rc = waiting_try(file->waiting, &file->writable, &file->shared);
	if (!rc) {
		waiting_end(file->waiting);
		file->waiting = NULL;
	}
	return rc;
}

/*
 * SQLite reads the header once in its open, with no lock, to guess the page size. It reads it again
 * under the first lock, so only this read may find a busy database empty.
 */
static bool is_guess(const struct file *file, int len, sqlite3_int64 offset)
{
	return file->waiting && !file->header_withheld && !offset && len == DATABASE_HEADER_BYTES;
}

static int file_read(sqlite3_file *base, void *buf, int len, sqlite3_int64 offset)
{
	struct file *file = file_of(base);
	int rc;

	if (is_guess(file, len, offset)) {
		file->header_withheld = true;
		memset(buf, 0, (size_t)len);
		return SQLITE_IOERR_SHORT_READ;
	}
	rc = file_take_volume(file);
	return rc ? rc : store_read(store_of(base), file->kind, buf, (size_t)len, (uint64_t)offset);
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 length)
{
	int rc = file_take_volume(file_of(base));

	return rc ? rc : store_truncate(store_of(base), file_of(base)->kind, (uint64_t)length);
}

/* Whether a write zeroes a journal's header, which is how SQLite ends one whose file it keeps. */
static bool blanks_header(const void *buf, int len, sqlite3_int64 offset)
{
	static const char zeros[JOURNAL_HEADER_BYTES];

	return offset == 0 && len == sizeof(zeros) && !memcmp(buf, zeros, sizeof(zeros));
}

/*
 * The mark that makes a journal depend on a super-journal. Another database, recovered without this
 * VFS, cannot see our journal and would delete the super-journal, which says "committed" to a
 * database that is half written. Without the mark, the journal is rolled back by itself.
 */
static bool names_super_journal(const void *buf, int len, sqlite3_int64 offset)
{
	static const unsigned char mark[] = { 0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7 };

	return offset > 0 && len == sizeof(mark) && !memcmp(buf, mark, sizeof(mark));
}

static int file_write(sqlite3_file *base, const void *buf, int len, sqlite3_int64 offset)
{
	enum file_kind kind = file_of(base)->kind;
	int rc = file_take_volume(file_of(base));

	if (rc)
		return rc;
	if (kind == FILE_JOURNAL && blanks_header(buf, len, offset))
		return file_truncate(base, 0);
	if (kind == FILE_JOURNAL && names_super_journal(buf, len, offset))
		return SQLITE_OK;
	return store_write(store_of(base), kind, buf, (size_t)len, (uint64_t)offset);
}

static int file_sync(sqlite3_file *base, int flags)
{
	(void)flags;
	return file_of(base)->waiting ? SQLITE_OK : store_sync(store_of(base), file_of(base)->kind);
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
	int rc = file_take_volume(file_of(base));

	if (!rc)
		*size = (sqlite3_int64)store_length(store_of(base), file_of(base)->kind);
	return rc;
}

static int file_lock(sqlite3_file *base, int level)
{
	int rc = file_take_volume(file_of(base));

	if (rc)
		return rc;
	/*
	 * Refused on a read-only volume, or the last reader to close would start to checkpoint a
	 * WAL.
	 */
	if (level > SQLITE_LOCK_SHARED && !file_of(base)->writable)
		return SQLITE_READONLY;
	rc = locks_raise(locks_of(base), &file_of(base)->owner, level);
	if (!rc)
		file_of(base)->header_withheld = false;
	return rc;
}

static int file_unlock(sqlite3_file *base, int level)
{
	struct lock_owner *owner = &file_of(base)->owner;

	if (file_of(base)->waiting)
		return SQLITE_OK;
	if (owner->level > SQLITE_LOCK_SHARED)
		store_abandon(store_of(base));
	locks_lower(locks_of(base), owner, level);
	return SQLITE_OK;
}

static int file_check_reserved(sqlite3_file *base, int *reserved)
{
	*reserved = file_of(base)->waiting || locks_are_reserved(locks_of(base));
	return SQLITE_OK;
}

static int file_control(sqlite3_file *base, int operation, void *arg)
{
	switch (operation) {
	case SQLITE_FCNTL_SYNC: /* comes even with synchronous=OFF */
		return file_sync(base, 0);
	case SQLITE_FCNTL_COMMIT_PHASETWO:
		return file_of(base)->waiting ? SQLITE_OK : store_commit(store_of(base));
	case SQLITE_FCNTL_PRAGMA:
		return pragma_answer(file_of(base), arg);
	case SQLITE_FCNTL_PDB:
		file_of(base)->db = arg;
		return SQLITE_OK;
	case SQLITE_FCNTL_VFSNAME:
		*(char **)arg = sqlite3_mprintf("pmraid");
		return SQLITE_OK;
	default:
		return SQLITE_NOTFOUND;
	}
}

static int file_sector_size(sqlite3_file *base)
{
	(void)base;
	return BLOCK_BYTES;
}

/* pages.h says why a write to the database that lies in one page of the volume is atomic. */
static int file_characteristics(sqlite3_file *base)
{
	const struct file *file = file_of(base);
	uint64_t page_bytes =
		file->kind == FILE_DATABASE && file->shared ? store_of(base)->page_bytes : 0;
	int flags = SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_POWERSAFE_OVERWRITE;

	/* Each size has the next bit, up to SQLITE_IOCAP_ATOMIC64K. */
	for (int times = 1; 512 * (uint64_t)times <= page_bytes; times *= 2)
		flags |= SQLITE_IOCAP_ATOMIC512 * times;
	return flags;
}

static int file_shm_map(sqlite3_file *base, int region, int bytes, int extend,
			void volatile **address)
{
	int rc = file_take_volume(file_of(base));

	return rc ? rc
		  : index_map(locks_of(base), &file_of(base)->owner, region, bytes, extend,
			      address);
}

static int file_shm_lock(sqlite3_file *base, int first, int count, int flags)
{
	int rc = file_take_volume(file_of(base));

	/* A reader of a WAL trusts its cache for as long as the index is unchanged. */
	if (!rc && !file_of(base)->writable && flags & SQLITE_SHM_LOCK)
		rc = store_check_handle(store_of(base), SQLITE_IOERR_SHMLOCK);
	return rc ? rc : index_lock(locks_of(base), &file_of(base)->owner, first, count, flags);
}

static void file_shm_barrier(sqlite3_file *base)
{
	(void)base;
	atomic_thread_fence(memory_order_seq_cst);
}

static int file_shm_unmap(sqlite3_file *base, int remove)
{
	(void)remove;
	if (file_of(base)->shared)
		index_unmap(locks_of(base), &file_of(base)->owner);
	return SQLITE_OK;
}

/* SQLite closes a journal or WAL before its database. */
static int file_close(sqlite3_file *base)
{
	struct file *file = file_of(base);

	if (file->kind != FILE_DATABASE)
		return SQLITE_OK;
	file_shm_unmap(base, 0);
	file_unlock(base, SQLITE_LOCK_NONE);
	pthread_rwlock_wrlock(&list_lock);
	LIST_REMOVE(file, link);
	pthread_rwlock_unlock(&list_lock);
	waiting_end(file->waiting);
	return file->shared ? shared_close(file->shared) : SQLITE_OK;
}

static const sqlite3_io_methods methods = {
	.iVersion = 2,
	.xClose = file_close,
	.xRead = file_read,
	.xWrite = file_write,
	.xTruncate = file_truncate,
	.xSync = file_sync,
	.xFileSize = file_size,
	.xLock = file_lock,
	.xUnlock = file_unlock,
	.xCheckReservedLock = file_check_reserved,
	.xFileControl = file_control,
	.xSectorSize = file_sector_size,
	.xDeviceCharacteristics = file_characteristics,
	.xShmMap = file_shm_map,
	.xShmLock = file_shm_lock,
	.xShmBarrier = file_shm_barrier,
	.xShmUnmap = file_shm_unmap,
};

static int take_or_wait(struct file *file)
{
	struct request request;
	int rc = request_parse(&request, file->name);

	if (!rc)
		rc = shared_open(&request, &file->writable, &file->shared);
	if (rc == SQLITE_BUSY && request.takes_locks)
		rc = waiting_start(&request, &file->waiting);
	if (rc == SQLITE_BUSY)
		log_last_failure(rc);
	if (!file->waiting)
		request_free(&request);
	return rc;
}

int file_open_database(struct file *file, const char *name, int flags, int *out_flags)
{
	int rc;

	*file = (struct file){ .kind = FILE_DATABASE,
			       .name = name,
			       .writable = flags & SQLITE_OPEN_READWRITE };
	rc = take_or_wait(file);
	if (rc)
		return rc;
	if (!file->writable)
		flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) |
			SQLITE_OPEN_READONLY;
	if (out_flags)
		*out_flags = flags;
	file->base.pMethods = &methods;
	pthread_rwlock_wrlock(&list_lock);
	LIST_INSERT_HEAD(&databases, file, link);
	pthread_rwlock_unlock(&list_lock);
	return SQLITE_OK;
}

uint64_t file_wanted_page_bytes(sqlite3_file *base)
{
	uint64_t page_bytes = 0;

	if (base->pMethods != &methods)
		return 0;
	if (file_of(base)->waiting)
		page_bytes = file_of(base)->waiting->page_bytes;
	else if (!store_length(store_of(base), FILE_DATABASE))
		page_bytes = store_of(base)->page_bytes;
	return page_bytes > BLOCK_BYTES ? page_bytes : 0;
}

/* SQLite hands over the very strings that it keeps with the database's name. */
struct file *file_owner(const char *name, enum file_kind *kind)
{
	struct file *file;

	pthread_rwlock_rdlock(&list_lock);
	for (file = LIST_FIRST(&databases); file; file = LIST_NEXT(file, link)) {
		*kind = name == sqlite3_filename_wal(file->name) ? FILE_WAL : FILE_JOURNAL;
		if (*kind == FILE_WAL || name == sqlite3_filename_journal(file->name))
			break;
	}
	pthread_rwlock_unlock(&list_lock);
	return file;
}

void file_open_side(struct file *file, const struct file *database, enum file_kind kind)
{
	*file = (struct file){ .base.pMethods = &methods,
			       .shared = database->shared,
			       .kind = kind };
}
