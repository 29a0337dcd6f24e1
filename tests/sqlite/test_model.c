/* SPDX-License-Identifier: BSD-3-Clause */
/* The same random SQL on a volume and on the default VFS must have the same results. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

#define STEPS 120
#define CONTENTS "SELECT * FROM t ORDER BY id"
#define SCHEMA "CREATE TABLE t(id INTEGER PRIMARY KEY, tag, data); CREATE INDEX tags ON t(tag);"
#define INSERT_ROWS                                                                                \
	"WITH n(i) AS (SELECT %u UNION ALL SELECT i + 1 FROM n LIMIT %u) "                         \
	"REPLACE INTO t SELECT i, i * 7 %% 101, noise(i + %u, %u) FROM n"

struct pair {
	struct fixture *fix;
	sqlite3 *ours, *theirs;
};

static unsigned below(struct pair *pair, unsigned bound)
{
	return (unsigned)rng_below(&pair->fix->rng, bound);
}

/* Return: the result, which must be the same on both sides. */
PRINTF_LIKE(2) static int on_both(struct pair *pair, const char *format, ...)
{
	char sql[512];
	va_list args;
	int rc;

	va_start(args, format);
	vsnprintf(sql, sizeof(sql), format, args);
	va_end(args);
	rc = try_sql(pair->theirs, "%s", sql);
	if (try_sql(pair->ours, "%s", sql) != rc)
		fail_test("%s: \"%s\", but on a file \"%s\"", sql, sqlite3_errmsg(pair->ours),
			  sqlite3_errmsg(pair->theirs));
	return rc;
}

static void compare(struct pair *pair)
{
	static const char *const queries[] = { CONTENTS, "PRAGMA page_size", "PRAGMA page_count",
					       "PRAGMA journal_mode" };

	for (size_t i = 0; i < COUNT_OF(queries); i++)
		if (query_digest(pair->ours, queries[i]) != query_digest(pair->theirs, queries[i]))
			fail_test("%s differs", queries[i]);
}

static void open_pair(struct pair *pair)
{
	pair->ours = connect_volume(pair->fix, "");
	pair->theirs = connect_file(pair->fix, "model.db");
}

static void close_pair(struct pair *pair)
{
	compare(pair);
	assert_intact(pair->ours);
	disconnect(pair->ours);
	disconnect(pair->theirs);
}

static void change_rows(struct pair *pair)
{
	unsigned first = below(pair, 1000), count = 1 + below(pair, below(pair, 3) ? 8 : 600);
	unsigned seed = below(pair, 1000000), bytes = below(pair, 5000);

	switch (below(pair, 6)) {
	case 0:
		assert_int_equal(on_both(pair, "DELETE FROM t WHERE id BETWEEN %u AND %u", first,
					 first + count),
				 SQLITE_OK);
		break;
	case 1: /* fails at its last row if that is taken, and undoes the others */
		on_both(pair,
			"UPDATE t SET data = noise(id + %u, %u), id = iif(id = %u, %u, id) "
			"WHERE id BETWEEN %u AND %u",
			seed, bytes, first + count, first, first, first + count);
		break;
	default:
		assert_int_equal(on_both(pair, INSERT_ROWS, first, count, seed, bytes), SQLITE_OK);
	}
}

static void change_setting(struct pair *pair)
{
	static const char *const journals[] = { "DELETE", "TRUNCATE", "PERSIST",
						"MEMORY", "WAL",      "WAL" };
	static const char *const checkpoints[] = { "PASSIVE", "RESTART", "TRUNCATE" };

	on_both(pair, "COMMIT");
	switch (below(pair, 8)) {
	case 0:
		on_both(pair, "PRAGMA page_size = %u", 512U << below(pair, 8));
		on_both(pair, "PRAGMA auto_vacuum = %u; VACUUM", below(pair, 3));
		break;
	case 1:
		on_both(pair, "PRAGMA wal_checkpoint(%s); PRAGMA incremental_vacuum(50)",
			checkpoints[below(pair, COUNT_OF(checkpoints))]);
		break;
	case 2:
		on_both(pair, "PRAGMA locking_mode = %s", below(pair, 2) ? "NORMAL" : "EXCLUSIVE");
		break;
	case 3:
		on_both(pair, "PRAGMA synchronous = %u", below(pair, 4));
		on_both(pair, "PRAGMA journal_size_limit = %d", (int)below(pair, 3) * 5000 - 1);
		break;
	case 4:
		on_both(pair, "PRAGMA cache_size = %d", below(pair, 3) ? 10 : -2000);
		break;
	default:
		on_both(pair, "PRAGMA journal_mode = %s",
			journals[below(pair, COUNT_OF(journals))]);
	}
}

static void take_step(struct pair *pair)
{
	static const char *const controls[] = { "BEGIN",	 "COMMIT",	 "ROLLBACK",
						"SAVEPOINT s",	 "SAVEPOINT s",	 "RELEASE s",
						"ROLLBACK TO s", "ROLLBACK TO s" };
	unsigned choice = below(pair, 40);

	if (choice < 17) {
		change_rows(pair);
	} else if (choice < 28) {
		on_both(pair, "%s", controls[below(pair, COUNT_OF(controls))]);
	} else if (choice < 36) {
		change_setting(pair);
	} else if (choice < 39) {
		on_both(pair, "PRAGMA shrink_memory");
		compare(pair);
	} else {
		close_pair(pair);
		open_pair(pair);
	}
}

/* Each page size of the database is @factor times the last. */
static void match_a_file(struct fixture *fix, unsigned factor, unsigned steps)
{
	struct pair pair = { .fix = fix };

	for (unsigned page_size = 512; page_size <= 65536; page_size *= factor) {
		open_pair(&pair);
		assert_int_equal(on_both(&pair,
					 "PRAGMA journal_mode = DELETE; DROP TABLE IF EXISTS t;"
					 "PRAGMA page_size = %u; VACUUM;" SCHEMA,
					 page_size),
				 SQLITE_OK);
		assert_int_equal(query_number(pair.ours, "PRAGMA page_size"), page_size);
		for (unsigned step = test_rounds(steps); step; step--)
			take_step(&pair);
		close_pair(&pair);
		open_pair(&pair);
		close_pair(&pair);
	}
}

static void random_sql_matches_a_file(void **state)
{
	make_volume(*state, PMRAID_LEVEL_5, 5);
	match_a_file(*state, test_is_quick() ? 8 : 2, STEPS);
}

static void random_sql_on_page_strips_matches_a_file(void **state)
{
	struct fixture *fix = *state;

	make_strips(fix, PMRAID_LEVEL_5, 4, UINT64_C(512) << rng_below(&fix->rng, 8));
	match_a_file(fix, 8, STEPS);
}

static void copy_database(sqlite3 *to, sqlite3 *from)
{
	sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
	int rc;

	assert_non_null(backup);
	do
		rc = sqlite3_backup_step(backup, 100);
	while (rc == SQLITE_OK);
	assert_int_equal(rc, SQLITE_DONE);
	assert_int_equal(sqlite3_backup_finish(backup), SQLITE_OK);
}

static void a_wal_database_is_copied_in_and_out(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *source = connect_file(fix, "in.db"), *copy = connect_file(fix, "out.db"), *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	run_sql(source, "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL;" SCHEMA INSERT_ROWS, 0,
		700, 1, 3000);
	db = connect_volume(fix, "");
	run_sql(db, SCHEMA INSERT_ROWS, 0, 1000, 2, 3000);
	copy_database(db, source);
	disconnect(db);

	db = connect_volume(fix, "");
	assert_intact(db);
	run_sql(db, INSERT_ROWS, 690, 20, 3, 100);
	run_sql(source, INSERT_ROWS, 690, 20, 3, 100);
	copy_database(copy, db);
	assert_int_equal(query_digest(copy, CONTENTS), query_digest(source, CONTENTS));
	disconnect(db);
	disconnect(copy);
	disconnect(source);
}

/* Both tables end with 10 rows of one kind, then 500 of another. */
static void write_across(sqlite3 *db)
{
	static const char mirror[] = "DELETE FROM other.t; INSERT INTO other.t SELECT * FROM t";

	run_sql(db, SCHEMA "CREATE TABLE other.t(id INTEGER PRIMARY KEY, tag, data)");
	run_sql(db, "BEGIN;" INSERT_ROWS "; %s; COMMIT", 0, 510, 1, 3000, mirror);
	run_sql(db, "BEGIN;" INSERT_ROWS "; %s; COMMIT", 10, 500, 2, 3000, mirror);
	run_sql(db, "BEGIN;" INSERT_ROWS "; %s; ROLLBACK", 0, 600, 3, 3000, mirror);
	disconnect(db);
}

static void check_across(struct fixture *fix)
{
	struct pair pair = { .fix = fix };

	open_pair(&pair);
	assert_int_equal(query_number(pair.ours,
				      "SELECT sum(data = noise(id + 1 + (id >= 10), 3000)) FROM t"),
			 510);
	assert_int_equal(query_digest(pair.ours, CONTENTS), query_digest(pair.theirs, CONTENTS));
	assert_intact(pair.ours);
	disconnect(pair.ours);
	disconnect(pair.theirs);
}

static void a_file_is_attached_to_a_volume(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	db = connect_volume(fix, "");
	assert_int_equal(try_sql(db, "ATTACH '%s/model.db' AS other", fix->dir.text),
			 SQLITE_CANTOPEN);
	assert_cause_has("?vfs=unix");
	run_sql(db, "ATTACH 'file:%s/model.db?vfs=unix' AS other", fix->dir.text);
	write_across(db);
	check_across(fix);
}

static void a_volume_is_attached_to_a_file(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *db = connect_file(fix, "model.db");

	make_volume(fix, PMRAID_LEVEL_1, 2);
	run_sql(db, "ATTACH 'file:%s?vfs=pmraid' AS other", fix->dir.text);
	write_across(db);
	check_across(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(random_sql_matches_a_file),
		FIXTURE_TEST(random_sql_on_page_strips_matches_a_file),
		FIXTURE_TEST(a_wal_database_is_copied_in_and_out),
		FIXTURE_TEST(a_file_is_attached_to_a_volume),
		FIXTURE_TEST(a_volume_is_attached_to_a_file),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
