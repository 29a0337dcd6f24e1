/* SPDX-License-Identifier: BSD-3-Clause */
#include "file.h"

#include <stdatomic.h>
#include <string.h>

#define JOURNAL_HEADER_BYTES 28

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

static int file_read(sqlite3_file *base, void *buf, int len, sqlite3_int64 offset)
{
	return store_read(store_of(base), file_of(base)->kind, buf, (size_t)len, (uint64_t)offset);
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 length)
{
	return store_truncate(store_of(base), file_of(base)->kind, (uint64_t)length);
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

	if (kind == FILE_JOURNAL && blanks_header(buf, len, offset))
		return file_truncate(base, 0);
	if (kind == FILE_JOURNAL && names_super_journal(buf, len, offset))
		return SQLITE_OK;
	return store_write(store_of(base), kind, buf, (size_t)len, (uint64_t)offset);
}

static int file_sync(sqlite3_file *base, int flags)
{
	(void)flags;
	return store_sync(store_of(base), file_of(base)->kind);
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
	*size = (sqlite3_int64)store_length(store_of(base), file_of(base)->kind);
	return SQLITE_OK;
}

static int file_lock(sqlite3_file *base, int level)
{
	/*
	 * Refused on a read-only volume, or the last reader to close would start to checkpoint a
	 * WAL.
	 */
	if (level > SQLITE_LOCK_SHARED && !file_of(base)->writable)
		return SQLITE_READONLY;
	return locks_raise(locks_of(base), &file_of(base)->owner, level);
}

static int file_unlock(sqlite3_file *base, int level)
{
	struct lock_owner *owner = &file_of(base)->owner;

	if (owner->level > SQLITE_LOCK_SHARED)
		store_abandon(store_of(base));
	locks_lower(locks_of(base), owner, level);
	return SQLITE_OK;
}

static int file_check_reserved(sqlite3_file *base, int *reserved)
{
	*reserved = locks_are_reserved(locks_of(base));
	return SQLITE_OK;
}

/* `words` are the answer, the pragma's name and its value. */
static int answer_pragma(sqlite3_file *base, char **words)
{
	if (sqlite3_stricmp(words[1], "pmraid_status"))
		return SQLITE_NOTFOUND;
	words[0] = store_describe(store_of(base));
	return words[0] ? SQLITE_OK : SQLITE_NOMEM;
}

static int file_control(sqlite3_file *base, int operation, void *arg)
{
	switch (operation) {
	case SQLITE_FCNTL_SYNC: /* comes even with synchronous=OFF */
		return file_sync(base, 0);
	case SQLITE_FCNTL_COMMIT_PHASETWO:
		return store_commit(store_of(base));
	case SQLITE_FCNTL_PRAGMA:
		return answer_pragma(base, arg);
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
	uint64_t page_bytes = file_of(base)->kind == FILE_DATABASE ? store_of(base)->page_bytes : 0;
	int flags = SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_POWERSAFE_OVERWRITE;

	/* Each size has the next bit, up to SQLITE_IOCAP_ATOMIC64K. */
	for (int times = 1; 512 * (uint64_t)times <= page_bytes; times *= 2)
		flags |= SQLITE_IOCAP_ATOMIC512 * times;
	return flags;
}

static int file_shm_map(sqlite3_file *base, int region, int bytes, int extend,
			void volatile **address)
{
	return index_map(locks_of(base), &file_of(base)->owner, region, bytes, extend, address);
}

static int file_shm_lock(sqlite3_file *base, int first, int count, int flags)
{
	return index_lock(locks_of(base), &file_of(base)->owner, first, count, flags);
}

static void file_shm_barrier(sqlite3_file *base)
{
	(void)base;
	atomic_thread_fence(memory_order_seq_cst);
}

static int file_shm_unmap(sqlite3_file *base, int remove)
{
	(void)remove;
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
	return shared_close(file->shared);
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

int file_open_database(struct file *file, const char *name, int flags, int *out_flags)
{
	int rc;

	*file = (struct file){ .kind = FILE_DATABASE,
			       .name = name,
			       .writable = flags & SQLITE_OPEN_READWRITE };
	rc = shared_open(name, &file->writable, &file->shared);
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
	struct store *store = base->pMethods == &methods ? store_of(base) : NULL;

	if (!store || store->page_bytes <= BLOCK_BYTES || store_length(store, FILE_DATABASE))
		return 0;
	return store->page_bytes;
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
