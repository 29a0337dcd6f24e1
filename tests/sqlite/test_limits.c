/* SPDX-License-Identifier: BSD-3-Clause */
/* What is refused, with which cause, and that nothing is lost by it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "growth.h"
#include "process.h"

#define CONTENTS "SELECT * FROM t ORDER BY id"
#define ADD_ROWS                                                                                   \
	"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %u) "                          \
	"INSERT INTO t(data) SELECT noise(i, 3000) FROM n"

/* Leaves it closed. Return: the digest of its rows. */
static uint64_t make_database(struct fixture *fix, const char *journal_mode)
{
	uint64_t digest;
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	db = connect_volume(fix, "");
	run_sql(db,
		"PRAGMA journal_mode = %s; CREATE TABLE t(id INTEGER PRIMARY KEY, data);" ADD_ROWS,
		journal_mode, 400);
	digest = query_digest(db, CONTENTS);
	disconnect(db);
	return digest;
}

static void check_and_close(sqlite3 *db, uint64_t digest)
{
	assert_int_equal(query_digest(db, CONTENTS), digest);
	assert_intact(db);
	disconnect(db);
}

static void assert_not_opened(const char *name, int code, const char *cause)
{
	sqlite3 *db;

	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", name), code);
	assert_cause_has(cause);
}

static void fill_up(sqlite3 *db)
{
	int64_t rows = query_number(db, "SELECT count(*) FROM t");

	for (unsigned step = 512; step; step /= 8) {
		int rc;

		do {
			run_sql(db, "PRAGMA wal_checkpoint(TRUNCATE)");
			rc = try_sql(db, ADD_ROWS, step);
			rows += rc ? 0 : step;
		} while (!rc);
		assert_int_equal(rc, SQLITE_FULL);
		assert_cause_has("no room");
		assert_int_equal(query_number(db, "SELECT count(*) FROM t"), rows);
	}
	assert_in_range(status_number(db, "free_bytes"), 0, 512 * KIB);
}

static void use_when_full(struct fixture *fix, const char *settings)
{
	uint64_t digest;
	sqlite3 *db;

	make_database(fix, "DELETE");
	db = connect_volume(fix, "");
	run_sql(db, "PRAGMA secure_delete = OFF; %s", settings);
	fill_up(db);
	assert_int_equal(try_sql(db, "UPDATE t SET data = noise(-id, 3000) WHERE id < 100"),
			 SQLITE_FULL);
	assert_int_equal(try_sql(db, "UPDATE t SET data = noise(-id, 3000)"), SQLITE_FULL);
	assert_int_equal(query_number(db, "SELECT count(*) FROM t WHERE data = noise(-id, 3000)"),
			 0);
	for (unsigned id = 1; id <= 200; id++)
		run_sql(db, "PRAGMA wal_checkpoint(TRUNCATE); DELETE FROM t WHERE id = %u", id);
	/* SQLite does not journal the free pages that this takes, so no rollback restores them. */
	assert_int_equal(try_sql(db, "INSERT INTO t(data) VALUES (noise(1, 700000))"), SQLITE_FULL);
	run_sql(db, "PRAGMA wal_checkpoint(TRUNCATE);" ADD_ROWS, 1);
	digest = query_digest(db, CONTENTS);
	disconnect(db);
	check_and_close(connect_volume(fix, ""), digest);
}

static void a_full_volume_stays_usable(void **state)
{
	static const char *const settings[] = {
		"PRAGMA locking_mode = EXCLUSIVE",
		"PRAGMA journal_mode = WAL",
		"PRAGMA journal_mode = DELETE",
		"PRAGMA journal_mode = TRUNCATE; PRAGMA cache_size = 10",
		"PRAGMA journal_mode = PERSIST; PRAGMA synchronous = OFF",
		"PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = 10",
	};

	for (size_t i = 0; i < (test_is_quick() ? 2 : COUNT_OF(settings)); i++) {
		print_message("%s\n", settings[i]);
		use_when_full(*state, settings[i]);
	}
}

/* The rollback of a change that has filled DRAM must not need room. */
static void a_full_volume_of_large_pages_loses_nothing(void **state)
{
	uint64_t digest;
	sqlite3 *db;

	make_strips(*state, PMRAID_LEVEL_6, 4, 16384);
	db = connect_volume(*state, "");
	run_sql(db, "PRAGMA cache_size = 10; CREATE TABLE t(id INTEGER PRIMARY KEY, data)");
	fill_up(db);
	digest = query_digest(db, CONTENTS);
	assert_int_equal(try_sql(db, "UPDATE t SET data = noise(-id, 3000)"), SQLITE_FULL);
	assert_int_equal(try_sql(db, "UPDATE t SET data = noise(-id, 3000) WHERE id < 200"),
			 SQLITE_FULL);
	assert_int_equal(query_digest(db, CONTENTS), digest);
	disconnect(db);
	check_and_close(connect_volume(*state, ""), digest);
}

static void the_size_of_a_change_chooses_its_path(void **state)
{
	sqlite3 *db;

	make_database(*state, "DELETE");
	db = connect_volume(*state, "");
	run_sql(db, "UPDATE t SET data = noise(-id, 3000) WHERE id <= 60");
	run_sql(db, ADD_ROWS, 2000);
	assert_int_equal(status_number(db, "atomic_commits"), 2);
	assert_int_equal(status_number(db, "journal_commits"), 0);
	run_sql(db, "UPDATE t SET data = noise(-id, 3000) WHERE id BETWEEN 100 AND 200");
	assert_int_equal(status_number(db, "atomic_commits"), 2);
	assert_int_equal(status_number(db, "journal_commits"), 1);
	disconnect(db);
}

static void reading_changes_nothing(void **state)
{
	static const char *const modes[] = { "DELETE", "WAL" };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		uint64_t digest = make_database(fix, modes[i]);
		uint64_t members = scratch_digest(fix->dir.text);
		sqlite3 *db = connect_volume(fix, "&mode=ro");

		assert_int_equal(try_sql(db, "DELETE FROM t"), SQLITE_READONLY);
		check_and_close(db, digest);
		assert_int_equal(scratch_digest(fix->dir.text), members);
	}
}

static void a_writer_joins_a_reader(void **state)
{
	sqlite3 *reader, *writer;

	make_database(*state, "DELETE");
	reader = connect_volume(*state, "&mode=ro");
	run_sql(reader, "BEGIN; SELECT count(*) FROM t");
	writer = connect_volume(*state, "");
	assert_int_equal(try_sql(writer, "DELETE FROM t WHERE id > 1"), SQLITE_BUSY);
	run_sql(reader, "COMMIT");
	run_sql(writer, "DELETE FROM t WHERE id > 1");
	assert_int_equal(query_number(reader, "SELECT count(*) FROM t"), 1);
	disconnect(writer);
	disconnect(reader);
}

static int commit_and_die(void *fix)
{
	run_sql(connect_volume(fix, ""), "DELETE FROM t WHERE id > 1");
	return raise(SIGKILL);
}

static void a_reader_needs_a_recovered_volume(void **state)
{
	struct fixture *fix = *state;
	unsigned errors = times_logged(SQLITE_IOERR_WRITE);
	sqlite3 *db;

	make_database(fix, "WAL");
	assert_int_equal(child_run(commit_and_die, fix), -SIGKILL);
	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid&mode=ro", fix->dir.text),
			 SQLITE_CANTOPEN);
	assert_cause_has("recover");
	fixture_open(fix, 0);
	fixture_close(fix);
	/* The WAL is still there. It is read, and left for a writer to checkpoint. */
	db = connect_volume(fix, "&mode=ro");
	assert_int_equal(query_number(db, "SELECT count(*) FROM t"), 1);
	disconnect(db);
	assert_int_equal(times_logged(SQLITE_IOERR_WRITE), errors);
}

static int fill_wal_and_die(void *arg)
{
	const struct fixture *fix = arg;
	sqlite3 *db = connect_volume(fix, "");

	run_sql(db, "PRAGMA wal_autocheckpoint = 0");
	for (unsigned round = 1; (uint64_t)status_number(db, "free_bytes") > fix->size / 3; round++)
		run_sql(db, "UPDATE t SET data = noise(id + %u, 3000)", round * 1000);
	return raise(SIGKILL);
}

static void a_long_wal_that_was_left_takes_more_commits(void **state)
{
	sqlite3 *db;

	make_database(*state, "WAL");
	assert_int_equal(child_run(fill_wal_and_die, *state), -SIGKILL);
	db = connect_volume(*state, "");
	run_sql(db, "PRAGMA wal_autocheckpoint = 0; DELETE FROM t WHERE id = 1");
	fill_up(db);
	assert_intact(db);
	disconnect(db);
}

static int open_for_writing(void *arg)
{
	sqlite3 *db = connect_volume(arg, "");
	int rc = try_sql(db, CONTENTS);

	disconnect(db);
	return rc;
}

static void another_holder_means_busy(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest = make_database(fix, "DELETE");
	sqlite3 *db = connect_volume(fix, "");

	assert_int_equal(child_run(open_for_writing, fix), SQLITE_BUSY);
	disconnect(db);
	/* A reader that could not be made a writer goes on reading. */
	fixture_open(fix, PMRAID_OPEN_READONLY);
	db = connect_volume(fix, "&mode=ro");
	assert_int_equal(open_for_writing(fix), SQLITE_BUSY);
	check_and_close(db, digest);
}

static void a_damaged_header_is_refused(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest = make_database(fix, "DELETE");
	const struct {
		uint64_t offset, value;
		int code;
		const char *cause;
	} damages[] = {
		{ 0, 0, SQLITE_NOTADB, "something other" },
		{ 16, 0, SQLITE_NOTADB, "version" },
		{ 16, 4, SQLITE_NOTADB, "version" },
		{ 16, 3, SQLITE_CORRUPT, "where the database starts" },
		{ 16, 2, SQLITE_CORRUPT, "where the database starts" },
		{ 24, fix->size, SQLITE_CORRUPT, "do not fit" },
		{ 24, UINT64_MAX, SQLITE_CORRUPT, "do not fit" },
		{ 32, fix->size - MIB, SQLITE_CORRUPT, "do not fit" },
		{ 32, UINT64_C(1) << 63, SQLITE_CORRUPT, "do not fit" },
		{ 40, UINT64_MAX - 4095, SQLITE_CORRUPT, "do not fit" },
	};

	for (size_t i = 0; i < COUNT_OF(damages); i++) {
		uint64_t good = get_word(fix, damages[i].offset);

		put_word(fix, damages[i].offset, damages[i].value);
		assert_not_opened(fix->dir.text, damages[i].code, damages[i].cause);
		put_word(fix, damages[i].offset, good);
	}
	check_and_close(connect_volume(fix, ""), digest);
}

static void a_damaged_start_is_refused(void **state)
{
	static const uint64_t starts[] = { 4096, 12288, 128 * KIB, UINT64_C(1) << 63 };
	struct fixture *fix = *state;
	sqlite3 *db;

	make_strips(fix, PMRAID_LEVEL_5, 3, 8192);
	db = connect_volume(fix, "");
	run_sql(db, "CREATE TABLE t(x)");
	disconnect(db);
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		put_word(fix, 48, starts[i]);
		assert_not_opened(fix->dir.text, SQLITE_CORRUPT, "where the database starts");
	}
}

static void a_journal_or_wal_of_garbage_is_passed_over(void **state)
{
	struct fixture *fix = *state;

	for (uint64_t length_at = 32; length_at <= 40; length_at += 8) {
		uint64_t digest = make_database(fix, "DELETE");
		sqlite3 *db;

		put_word(fix, fix->size / (256 * KIB) * (256 * KIB) - 256 * KIB,
			 rng_next(&fix->rng) | 1);
		put_word(fix, length_at, 1 + rng_below(&fix->rng, MIB));
		db = connect_volume(fix, "");
		run_sql(db, "CREATE TABLE more(x)");
		check_and_close(db, digest);
	}
}

static void foreign_data_is_left_alone(void **state)
{
	struct fixture *fix = *state;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	for (unsigned i = 0; i < 3; i++) {
		const uint64_t offsets[] = { 0, MIB - 8, fix->size - 8 };

		put_word(fix, offsets[i], 42);
		assert_not_opened(fix->dir.text, SQLITE_NOTADB, "use a new volume");
		assert_int_equal(get_word(fix, offsets[i]), 42);
		put_word(fix, offsets[i], 0);
	}
}

static void two_names_reach_one_database(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *db, *listed;

	make_database(fix, "DELETE");
	db = connect_volume(fix, "");
	assert_int_equal(
		try_connect(&listed, "file:%s,%s?vfs=pmraid", fix->members[1], fix->members[0]),
		SQLITE_OK);
	run_sql(db, "BEGIN; DELETE FROM t");
	assert_int_equal(try_sql(listed, "BEGIN IMMEDIATE"), SQLITE_BUSY);
	run_sql(db, "COMMIT");
	assert_int_equal(query_number(listed, "SELECT count(*) FROM t"), 0);
	disconnect(db);
	disconnect(listed);
}

static void bad_names_are_refused(void **state)
{
	struct fixture *fix = *state;
	struct path absent = path_join(fix->dir.text, "absent");
	char name[5000] = "";
	uint64_t digest;

	assert_not_opened(fix->dir.text, SQLITE_CANTOPEN, fix->dir.text);
	assert_not_opened(absent.text, SQLITE_CANTOPEN, absent.text);
	assert_false(file_exists(absent.text));
	memset(name, ',', 100);
	assert_not_opened(name, SQLITE_CANTOPEN, "members are named");
	memset(name, 'x', sizeof(name) - 1);
	assert_not_opened(name, SQLITE_CANTOPEN, "name a directory");

	digest = make_database(fix, "DELETE");
	assert_sys(unlink(fix->members[0]));
	assert_not_opened(fix->dir.text, SQLITE_CANTOPEN, "degraded=1");
	check_and_close(connect_volume(fix, "&degraded=1"), digest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_full_volume_stays_usable),
		SLOW_FIXTURE_TEST(a_full_volume_of_large_pages_loses_nothing),
		FIXTURE_TEST(the_size_of_a_change_chooses_its_path),
		FIXTURE_TEST(reading_changes_nothing),
		FIXTURE_TEST(a_writer_joins_a_reader),
		FIXTURE_TEST(a_reader_needs_a_recovered_volume),
		FIXTURE_TEST(a_long_wal_that_was_left_takes_more_commits),
		FIXTURE_TEST(another_holder_means_busy),
		FIXTURE_TEST(a_damaged_header_is_refused),
		FIXTURE_TEST(a_damaged_start_is_refused),
		FIXTURE_TEST(a_journal_or_wal_of_garbage_is_passed_over),
		FIXTURE_TEST(foreign_data_is_left_alone),
		FIXTURE_TEST(two_names_reach_one_database),
		FIXTURE_TEST(bad_names_are_refused),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
