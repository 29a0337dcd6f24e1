// SPDX-License-Identifier: BSD-3-Clause
#include "database.h"

#include <ctype.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "module.h"

#define MODULE "libpmraid-sqlite.so"

static int failed(sqlite3 *db)
{
	complain("SQLite: %s", sqlite3_errmsg(db));
	return -1;
}

/* The VFS gives its causes only here. */
static void log_cause(void *arg, int code, const char *message)
{
	(void)arg;
	if ((code & 0xff) != SQLITE_NOTICE && (code & 0xff) != SQLITE_SCHEMA)
		complain("SQLite: %s", message);
}

/* Return: a path for sqlite3_free(). */
static char *module_path(void)
{
	char *dir = module_dir("sqlite"), *path = sqlite3_mprintf("%s/" MODULE, dir);

	free(dir);
	return must_have(path);
}

int database_load_module(void)
{
	char *path, *why = NULL;
	sqlite3 *db;
	int err;

	sqlite3_config(SQLITE_CONFIG_LOG, log_cause, NULL);
	path = module_path();
	err = sqlite3_open(":memory:", &db) || sqlite3_enable_load_extension(db, 1) ||
	      sqlite3_load_extension(db, path, NULL, &why);
	if (err)
		complain("cannot load %s: %s; build or install the SQLite module", path,
			 why ? why : sqlite3_errmsg(db));
	sqlite3_free(why);
	sqlite3_free(path);
	sqlite3_close(db);
	return err ? -1 : 0;
}

/* Return: a URI for sqlite3_free(). */
static char *store_uri(enum store store, const char *dir)
{
	static const char *const endings[] = { "?vfs=pmraid", "/journal.db", "/wal.db" };
	sqlite3_str *uri = sqlite3_str_new(NULL);

	sqlite3_str_appendall(uri, "file:");
	for (const unsigned char *c = (const unsigned char *)dir; *c; c++)
		sqlite3_str_appendf(uri, isalnum(*c) || *c == '/' ? "%c" : "%%%02X", *c);
	sqlite3_str_appendall(uri, endings[store]);
	return must_have(sqlite3_str_finish(uri));
}

static int prepare(struct database *database, const char *sql, sqlite3_stmt **statement)
{
	return sqlite3_prepare_v2(database->db, sql, -1, statement, NULL);
}

int database_open(struct database *database, enum store store, const char *dir, uint64_t rows)
{
	/* The cheapest settings with which a commit that has returned outlasts a power cut. */
	static const char *const settings[] = {
		[STORE_PMRAID] = "PRAGMA synchronous = FULL",
		[STORE_JOURNAL] = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = EXTRA",
		[STORE_WAL] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
	};
	char *uri = store_uri(store, dir);
	/* The table is filled before WAL mode is on, or the WAL would be as large. */
	char *fill = must_have(
		sqlite3_mprintf("CREATE TABLE t(id INTEGER PRIMARY KEY, data BLOB);"
				"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %llu) "
				"INSERT INTO t SELECT i, randomblob(%d) FROM n; %s",
				(unsigned long long)rows, ROW_BYTES, settings[store]));
	int err;

	*database = (struct database){ 0 };
	err = sqlite3_open_v2(uri, &database->db,
			      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL) ||
	      sqlite3_exec(database->db, fill, NULL, NULL, NULL) ||
	      prepare(database, "BEGIN", &database->begin) ||
	      prepare(database, "UPDATE t SET data = ?2 WHERE id = ?1", &database->update) ||
	      prepare(database, "COMMIT", &database->commit);
	sqlite3_free(fill);
	sqlite3_free(uri);
	return err ? failed(database->db) : 0;
}

int database_close(struct database *database)
{
	sqlite3_finalize(database->begin);
	sqlite3_finalize(database->update);
	sqlite3_finalize(database->commit);
	return sqlite3_close(database->db) ? failed(database->db) : 0;
}

static int run(sqlite3_stmt *statement)
{
	sqlite3_step(statement);
	return sqlite3_reset(statement);
}

static int bind_request(sqlite3_stmt *statement, const struct request *request)
{
	return sqlite3_bind_int64(statement, 1, (sqlite3_int64)(request->offset / KIB)) ||
	       sqlite3_bind_blob(statement, 2, request->data, ROW_BYTES, SQLITE_STATIC);
}

int database_commit(struct database *database, const struct request *first, unsigned count)
{
	int err = run(database->begin);

	for (unsigned i = 0; i < count && !err; i++)
		err = bind_request(database->update, &first[i]) || run(database->update);
	return err || run(database->commit) ? failed(database->db) : 0;
}

int database_check(struct database *database, const struct request *first, size_t count)
{
	sqlite3_stmt *find;
	bool found = true;

	if (prepare(database, "SELECT 1 FROM t WHERE id = ?1 AND data = ?2", &find))
		return failed(database->db);
	sqlite3_db_release_memory(database->db); /* so that the rows come from the medium */
	for (size_t i = 0; i < count && found; i++) {
		found = !bind_request(find, &first[i]) && sqlite3_step(find) == SQLITE_ROW;
		sqlite3_reset(find);
	}
	sqlite3_finalize(find);
	if (!found)
		complain("a row was read back wrong; this is a bug or faulty memory, so please "
			 "report it");
	return found ? 0 : -1;
}

static int read_status(void *arg, int columns, char **values, char **names)
{
	struct json_object *status = json_tokener_parse(values[0]);
	struct commit_paths *paths = arg;

	(void)columns;
	(void)names;
	paths->atomic = json_object_get_uint64(json_object_object_get(status, "atomic_commits"));
	paths->journal = json_object_get_uint64(json_object_object_get(status, "journal_commits"));
	json_object_put(status);
	return 0;
}

int database_paths(struct database *database, struct commit_paths *paths)
{
	*paths = (struct commit_paths){ 0 };
	if (sqlite3_exec(database->db, "PRAGMA pmraid_status", read_status, paths, NULL))
		return failed(database->db);
	return 0;
}
