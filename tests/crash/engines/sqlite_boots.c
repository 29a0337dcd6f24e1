/* SPDX-License-Identifier: BSD-3-Clause */
#include "sqlite_boots.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "check.h"

/* It is small enough for one batch, so it is safe in every journal mode. */
#define ONE_MORE_COMMIT                                                                            \
	"BEGIN; CREATE TABLE IF NOT EXISTS later(id INTEGER PRIMARY KEY, body);"                   \
	"INSERT INTO later(body) VALUES (noise(77, 5000)); COMMIT"
#define ONE_MORE_ROW "INSERT INTO t(tag, body) SELECT 0, noise(count(*), 100000) FROM t"
#define NUMBERS                                                                                    \
	"CREATE TEMP VIEW numbers AS WITH RECURSIVE counter(n) AS "                                \
	"(SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 400) SELECT n FROM counter"

struct session {
	struct boot *boot;
	const struct sql_script *script;
	sqlite3 *db, *reader, *model;
	sqlite3_int64 batches, journals; /* the VFS's counts before the last statement */
};

int sql_start(void **state)
{
	char *error = NULL;
	sqlite3 *db;

	(void)state;
	if (sqlite3_open(":memory:", &db) || sqlite3_enable_load_extension(db, 1) ||
	    sqlite3_load_extension(db, MODULE, NULL, &error))
		fail_test("cannot load %s: %s", MODULE, error ? error : sqlite3_errmsg(db));
	return sqlite3_close(db);
}

static void noise(sqlite3_context *context, int count, sqlite3_value **values)
{
	struct rng rng = rng_stream((uint64_t)sqlite3_value_int64(values[0]));
	int len = sqlite3_value_int(values[1]);
	void *bytes = sqlite3_malloc(len);

	if (!bytes || count != 2)
		abort();
	rng_fill(&rng, bytes, (size_t)len);
	sqlite3_result_blob(context, bytes, len, sqlite3_free);
}

static bool expect(struct boot *boot, sqlite3 *db, int rc)
{
	if (rc != SQLITE_OK && rc != SQLITE_DONE && rc != SQLITE_ROW)
		boot_fail(boot, "SQLite gave %d, %s", rc, sqlite3_errmsg(db));
	return boot_is_well(boot);
}

static bool execute(struct boot *boot, sqlite3 *db, const char *sql)
{
	return boot_is_well(boot) && expect(boot, db, sqlite3_exec(db, sql, NULL, NULL, NULL));
}

/* Return: the first value of the first row, until the next call; or "". */
static const char *ask(struct boot *boot, sqlite3 *db, const char *sql)
{
	static char answer[512];
	sqlite3_stmt *query = NULL;

	answer[0] = 0;
	if (expect(boot, db, sqlite3_prepare_v2(db, sql, -1, &query, NULL)) &&
	    expect(boot, db, sqlite3_step(query)) && sqlite3_column_text(query, 0))
		(void)snprintf(answer, sizeof(answer), "%s", sqlite3_column_text(query, 0));
	expect(boot, db, sqlite3_finalize(query));
	return answer;
}

static uint64_t hash_row(sqlite3_stmt *query, uint64_t digest)
{
	for (int column = 0; column < sqlite3_column_count(query); column++) {
		uint64_t type = (uint64_t)sqlite3_column_type(query, column);
		const void *bytes = sqlite3_column_blob(query, column);

		digest = XXH3_64bits_withSeed(bytes, (size_t)sqlite3_column_bytes(query, column),
					      digest + type);
	}
	return digest;
}

static uint64_t hash_table(struct boot *boot, sqlite3 *db, const unsigned char *name,
			   uint64_t digest)
{
	sqlite3_stmt *rows = NULL;
	char sql[80];

	(void)snprintf(sql, sizeof(sql), "SELECT * FROM %s ORDER BY rowid", name);
	if (expect(boot, db, sqlite3_prepare_v2(db, sql, -1, &rows, NULL)))
		while (sqlite3_step(rows) == SQLITE_ROW)
			digest = hash_row(rows, digest);
	expect(boot, db, sqlite3_finalize(rows));
	return digest;
}

/* Of the schema and every row. */
static uint64_t digest_of(struct boot *boot, sqlite3 *db)
{
	static const char sql[] = "SELECT name, type = 'table', sql FROM sqlite_master ORDER BY 1";
	sqlite3_stmt *schema = NULL;
	uint64_t digest = 0;

	if (expect(boot, db, sqlite3_prepare_v2(db, sql, -1, &schema, NULL))) {
		while (sqlite3_step(schema) == SQLITE_ROW) {
			digest = hash_row(schema, digest);
			if (sqlite3_column_int(schema, 1))
				digest = hash_table(boot, db, sqlite3_column_text(schema, 0),
						    digest);
		}
	}
	expect(boot, db, sqlite3_finalize(schema));
	return digest;
}

static bool connect_to(struct boot *boot, const char *uri, sqlite3 **db)
{
	int rc = sqlite3_open_v2(
		uri, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL);

	if (!rc)
		rc = sqlite3_create_function(*db, "noise", 2, SQLITE_UTF8, NULL, noise, NULL, NULL);
	return expect(boot, *db, rc);
}

static bool connect_to_volume(struct boot *boot, sqlite3 **db)
{
	char uri[64];

	(void)snprintf(uri, sizeof(uri), "file:%s?vfs=pmraid%s", boot_brief(boot)->members,
		       boot_brief(boot)->degraded ? "&degraded=1" : "");
	if (connect_to(boot, uri, db) && !boot_brief(boot)->vol)
		boot_fail(boot, "SQLite did not open the volume");
	return boot_is_well(boot);
}

static void disconnect(struct boot *boot, sqlite3 **db)
{
	if (sqlite3_close(*db))
		boot_fail(boot, "the close failed: %s", sqlite3_errmsg(*db));
	*db = NULL;
}

static bool configure(struct boot *boot, sqlite3 *db)
{
	const struct sql_script *script = boot_brief(boot)->script;
	char sql[64];

	boot_brief(boot)->step = "the pragmas";
	(void)snprintf(sql, sizeof(sql), "PRAGMA main.journal_mode = %s", script->journal_mode);
	if (execute(boot, db, script->pragmas) &&
	    sqlite3_stricmp(ask(boot, db, sql), script->journal_mode))
		boot_fail(boot, "the journal mode is not %s", script->journal_mode);
	return boot_is_well(boot);
}

static void start_writer(struct session *session)
{
	if (connect_to_volume(session->boot, &session->db) &&
	    execute(session->boot, session->db, "PRAGMA temp_store = MEMORY") &&
	    configure(session->boot, session->db))
		execute(session->boot, session->db, NUMBERS);
}

static sqlite3_int64 commits(struct session *session, const char *key)
{
	const char *found = strstr(ask(session->boot, session->db, "PRAGMA pmraid_status"), key);

	return found ? strtoll(found + strlen(key) + strlen("\":"), NULL, 10) : -1;
}

static void commit(struct session *session, const char *sql)
{
	session->batches = commits(session, "atomic_commits");
	session->journals = commits(session, "journal_commits");
	if (execute(session->boot, session->db, sql) && execute(session->boot, session->model, sql))
		boot_acknowledge(session->boot, digest_of(session->boot, session->model));
}

static void fill(struct session *session)
{
	int rc;

	while (!(rc = sqlite3_exec(session->db, ONE_MORE_ROW, NULL, NULL, NULL)) &&
	       execute(session->boot, session->model, ONE_MORE_ROW))
		boot_acknowledge(session->boot, digest_of(session->boot, session->model));
	if (rc != SQLITE_FULL)
		expect(session->boot, session->db, rc);
}

static void expect_one_more(struct session *session, const char *key, sqlite3_int64 before,
			    const char *modes)
{
	if (strstr(modes, session->script->journal_mode) && commits(session, key) != before + 1)
		boot_fail(session->boot, "the last commit is not among the %s", key);
}

static void take_step(struct session *session, const char *step)
{
	struct boot *boot = session->boot;

	boot_brief(boot)->step = step;
	if (!strcmp(step, CRASH_FROM_HERE)) {
		boot_brief(boot)->crashes = true;
	} else if (!strcmp(step, REOPEN)) {
		disconnect(boot, &session->db);
		start_writer(session);
	} else if (!strcmp(step, START_READER)) {
		if (connect_to_volume(boot, &session->reader))
			execute(boot, session->reader, "BEGIN; SELECT count(*) FROM t");
	} else if (!strcmp(step, END_READER)) {
		disconnect(boot, &session->reader);
	} else if (!strcmp(step, FILL)) {
		fill(session);
	} else if (!strcmp(step, GROW)) {
		boot_grow(boot);
	} else if (!strcmp(step, WAS_A_BATCH)) {
		expect_one_more(session, "atomic_commits", session->batches,
				"delete truncate persist memory off");
	} else if (!strcmp(step, WAS_JOURNALLED)) {
		expect_one_more(session, "journal_commits", session->journals,
				"delete truncate persist");
	} else {
		commit(session, step);
	}
}

void sql_story(struct boot *boot)
{
	struct session session = { .boot = boot, .script = boot_brief(boot)->script };
	const char *const *step = session.script->steps;

	/* So that a replay has the same salts in its journals and WALs. */
	sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED,
			     (int)(rng_next(&boot_brief(boot)->rng) % INT32_MAX) | 1, NULL);
	boot_brief(boot)->crashes = !strcmp(*step, CRASH_FROM_HERE);
	if (connect_to(boot, ":memory:", &session.model) && execute(boot, session.model, NUMBERS)) {
		boot_acknowledge(boot, digest_of(boot, session.model));
		start_writer(&session);
	}
	for (; *step && boot_is_well(boot); step++)
		take_step(&session, *step);
	boot_brief(boot)->step = "the close";
	disconnect(boot, &session.reader);
	disconnect(boot, &session.db);
	disconnect(boot, &session.model);
}

static bool is_intact(struct boot *boot, sqlite3 *db)
{
	const char *verdict = ask(boot, db, "PRAGMA integrity_check");

	if (strcmp(verdict, "ok") != 0)
		boot_fail(boot, "the integrity check says: %s", verdict);
	return boot_is_well(boot);
}

static void go_on(struct boot *boot, sqlite3 *db, uint64_t found)
{
	uint64_t digest;
	int rc;

	boot_brief(boot)->step = "a commit after the recovery";
	rc = sqlite3_exec(db, ONE_MORE_COMMIT, NULL, NULL, NULL);
	/* A WAL keeps its greatest length, and this is the manual's remedy. */
	if (rc == SQLITE_FULL && (sqlite3_get_autocommit(db) || execute(boot, db, "ROLLBACK")) &&
	    execute(boot, db, "PRAGMA main.wal_checkpoint(TRUNCATE)"))
		rc = sqlite3_exec(db, ONE_MORE_COMMIT, NULL, NULL, NULL);
	if (rc == SQLITE_FULL && boot_brief(boot)->may_be_full)
		return;
	if (!expect(boot, db, rc))
		return;
	digest = digest_of(boot, db);
	if (digest == found)
		boot_fail(boot, "the commit changed nothing");
	if (is_intact(boot, db))
		boot_acknowledge(boot, digest);
}

void sql_recover(struct boot *boot)
{
	sqlite3 *db = NULL;

	if (connect_to_volume(boot, &db) && is_intact(boot, db)) {
		uint64_t found = digest_of(boot, db);

		if (boot_found(boot, found) && boot_brief(boot)->goes_on && configure(boot, db))
			go_on(boot, db, found);
	}
	boot_brief(boot)->step = "the close";
	/* Nothing would look at what the checkpoint stores. */
	if (db && !boot_brief(boot)->crashes)
		sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	disconnect(boot, &db);
}
