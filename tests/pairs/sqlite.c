/* SPDX-License-Identifier: BSD-3-Clause */
/* SQLite as the volume's holder. */
#include <string.h>

#include "../sqlite/harness.h"
#include "trial.h"

static sqlite3 *db;

/* The cause is kept for the thread, so any connection can give it. */
static bool sql_succeeds(struct trial *trial, int rc)
{
	struct path cause;
	sqlite3 *other;

	if (!rc)
		return true;
	assert_int_equal(try_connect(&other, ":memory:"), SQLITE_OK);
	cause = query_text(other, "SELECT coalesce(pmraid_errormsg(), '')");
	disconnect(other);
	return refused(trial, rc == SQLITE_BUSY ? "SQLITE_BUSY" : sqlite3_errstr(rc), cause.text);
}

static bool open_database(struct trial *trial, bool readonly)
{
	static bool loaded;
	int rc;

	if (!loaded)
		load_module();
	loaded = true;
	rc = try_connect(&db, "file:%s?vfs=pmraid&timeout=%ums&degraded=%d%s",
			 names_joined(trial).text, PATIENCE_MS, trial->lacks_member,
			 readonly ? "&mode=ro" : "");
	if (!rc)
		rc = try_sql(
			db,
			readonly ? "SELECT * FROM sqlite_schema"
				 : "CREATE TABLE IF NOT EXISTS t(key INTEGER PRIMARY KEY, value)");
	return sql_succeeds(trial, rc);
}

static bool write_records(struct trial *trial)
{
	int64_t atomic_commits =
		has(trial, &atomic_writes) ? status_number(db, "atomic_commits") : -1;

	for (unsigned key = 0; key < RECORDS; key++) {
		uint64_t seed = rng_next(&trial->fix->rng) >> 1;

		if (key && trial->seeds[key] && seed % 3)
			continue;
		if (!sql_succeeds(trial, try_sql(db, "REPLACE INTO t VALUES (%u, noise(%lld, %u))",
						 key, (long long)seed, RECORD_BYTES)))
			return false;
		trial->seeds[key] = seed;
	}
	if (atomic_commits >= 0)
		assert_true(status_number(db, "atomic_commits") > atomic_commits);
	return true;
}

static void check_records(struct trial *trial)
{
	char value[RECORD_BYTES];
	sqlite3_stmt *rows;

	assert_int_equal(sqlite3_db_release_memory(db),
			 SQLITE_OK); /* so that it reads the volume */
	assert_intact(db);
	rows = prepare_sql(db, "SELECT value FROM t ORDER BY key");
	for (unsigned key = 0; key < RECORDS; key++) {
		record_fill(trial->seeds[key], value);
		assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
		assert_int_equal(sqlite3_column_bytes(rows, 0), RECORD_BYTES);
		assert_int_equal(memcmp(sqlite3_column_blob(rows, 0), value, RECORD_BYTES), 0);
	}
	assert_int_equal(sqlite3_finalize(rows), SQLITE_OK);
}

static void close_database(struct trial *trial)
{
	(void)trial;
	sqlite3_close_v2(db);
	db = NULL;
}

const struct holder sqlite_holder = { open_database,  write_records,	 check_records,
				      close_database, .is_engine = true, .is_database = true };
