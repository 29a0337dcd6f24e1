/* SPDX-License-Identifier: BSD-3-Clause */
/* The "pmraid" VFS. Temporary files, and all that is not about files, go to the default one. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "file.h"

SQLITE_EXTENSION_INIT1

#define OLDEST_SQLITE 3033000

static sqlite3_vfs vfs;
static sqlite3_vfs *fallback;

/* Other databases find a super-journal by its path, so that must not depend on who asks. */
static int open_super_journal(const char *name, sqlite3_file *base, int flags, int *out_flags)
{
	if (name[0] == '/' && fallback->xOpen(fallback, name, base, flags, out_flags) == SQLITE_OK)
		return SQLITE_OK;
	return failure(SQLITE_CANTOPEN,
		       "a transaction over several databases needs the file %s; open an ordinary "
		       "database or :memory: first, and attach the volume to it",
		       name);
}

static int vfs_open(sqlite3_vfs *self, const char *name, sqlite3_file *base, int flags,
		    int *out_flags)
{
	struct file *database;
	enum file_kind kind;
	int rc;

	(void)self;
	base->pMethods = NULL;
	if (name && flags & SQLITE_OPEN_MAIN_DB)
		return file_open_database((struct file *)base, name, flags, out_flags);
	if (name && flags & SQLITE_OPEN_SUPER_JOURNAL)
		return open_super_journal(name, base, flags, out_flags);
	database = file_owner(name, &kind);
	if (!database)
		return fallback->xOpen(fallback, name, base, flags, out_flags);
	rc = file_take_volume(database);
	if (rc)
		return rc;
	file_open_side((struct file *)base, database, kind);
	if (out_flags)
		*out_flags = flags;
	return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *self, const char *name, int sync_directory)
{
	enum file_kind kind;
	struct file *database = file_owner(name, &kind);
	int rc;

	(void)self;
	if (!database)
		return fallback->xDelete(fallback, name, sync_directory);
	rc = file_take_volume(database);
	return rc ? rc : store_truncate(&database->shared->store, kind, 0);
}

static int vfs_access(sqlite3_vfs *self, const char *name, int flags, int *result)
{
	enum file_kind kind;
	struct file *database = file_owner(name, &kind);
	int rc;

	(void)self;
	if (!database)
		return fallback->xAccess(fallback, name, flags, result);
	rc = file_take_volume(database);
	if (!rc)
		*result = store_length(&database->shared->store, kind) > 0;
	return rc;
}

/* What is not a path, such as name=NAME or a list of members, stays as it is. */
static int vfs_full_pathname(sqlite3_vfs *self, const char *name, int room, char *full)
{
	char path[PATH_MAX];

	(void)self;
	if (realpath(name, path))
		name = path;
	if (strlen(name) >= (size_t)room)
		return failure(
			SQLITE_CANTOPEN,
			"the volume's name is over %d bytes; name a directory of its members",
			room - 1);
	memcpy(full, name, strlen(name) + 1);
	return SQLITE_OK;
}

static void sql_errormsg(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	(void)values;
	if (*last_failure())
		sqlite3_result_text(context, last_failure(), -1, SQLITE_TRANSIENT);
}

static int add_functions(sqlite3 *db)
{
	return sqlite3_create_function(db, "pmraid_errormsg", 0, SQLITE_UTF8, NULL, sql_errormsg,
				       NULL, NULL);
}

/*
 * SQLite takes no default page size from a VFS that has powersafe overwrite, so it is set here. The
 * size 0 leaves it as it is, and keeps a later VACUUM from giving it to some other database.
 */
static int suggest_page_size(sqlite3 *db)
{
	sqlite3_file *file = NULL;
	uint64_t page_bytes;
	char sql[80];

	if (sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file) || !file)
		return SQLITE_OK;
	page_bytes = file_wanted_page_bytes(file);
	if (!page_bytes)
		return SQLITE_OK;
	sqlite3_snprintf(sizeof(sql), sql, "PRAGMA main.page_size = %d; PRAGMA main.page_size = 0",
			 (int)page_bytes);
	return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

static int start_connection(sqlite3 *db, char **error, const sqlite3_api_routines *api)
{
	int rc = add_functions(db);

	(void)error;
	(void)api;
	return rc ? rc : suggest_page_size(db);
}

/* The rest of the default VFS's methods, such as the clock and dlopen, serve as they are. */
static void describe_vfs(void)
{
	fallback = sqlite3_vfs_find(NULL);
	vfs = *fallback;
	vfs.zName = "pmraid";
	vfs.pNext = NULL;
	vfs.mxPathname = PATH_MAX;
	if (vfs.szOsFile < (int)sizeof(struct file))
		vfs.szOsFile = sizeof(struct file);
	vfs.xOpen = vfs_open;
	vfs.xDelete = vfs_delete;
	vfs.xAccess = vfs_access;
	vfs.xFullPathname = vfs_full_pathname;
}

int sqlite3_extension_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

__attribute__((visibility("default"))) int sqlite3_extension_init(sqlite3 *db, char **error,
								  const sqlite3_api_routines *api)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int rc;

	if (!sqlite3_api)
		SQLITE_EXTENSION_INIT2(api);
	if (sqlite3_libversion_number() < OLDEST_SQLITE) {
		*error = sqlite3_mprintf("the pmraid VFS needs SQLite 3.33 or later");
		return SQLITE_ERROR;
	}
	pthread_once(&once, describe_vfs);
	rc = sqlite3_vfs_register(&vfs, 0);
	if (!rc)
		rc = sqlite3_auto_extension((void (*)(void))start_connection);
	if (!rc)
		rc = add_functions(db);
	return rc ? rc : SQLITE_OK_LOAD_PERMANENTLY;
}
