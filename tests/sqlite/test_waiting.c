/* SPDX-License-Identifier: BSD-3-Clause */
/* Connections that are opened while another process has the volume. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "growth.h"
#include "holder.h"
#include "process.h"

#define PATIENCE_MS 200000

static int kill_holder(void *holder, int tries)
{
	if (!tries)
		holder_kill(holder);
	return !tries;
}

static sqlite3 *connect_waiting(const struct fixture *fix, const char *parameters,
				struct holder *holder)
{
	sqlite3 *db = connect_volume(fix, parameters);

	sqlite3_busy_handler(db, close_holder, holder);
	return db;
}

static void without_a_handler_every_statement_is_busy(void **state)
{
	static const char *const statements[] = {
		VALUE,
		"SELECT count(*) FROM sqlite_master",
		"CREATE TABLE IF NOT EXISTS t(n)",
		"BEGIN IMMEDIATE",
		"VACUUM",
		"PRAGMA integrity_check",
		"PRAGMA journal_mode = WAL",
		"PRAGMA page_count",
		"PRAGMA page_size",
		"PRAGMA pmraid_status",
		"PRAGMA user_version",
		"PRAGMA wal_checkpoint",
	};
	struct holder holder = hold_new(*state, TABLE);
	unsigned descriptors = count_descriptors();
	sqlite3_int64 size;
	char header[100];
	sqlite3 *db;

	for (size_t i = 0; i < COUNT_OF(statements); i++) {
		unsigned logged = times_logged(SQLITE_BUSY);

		db = connect_volume(*state, "");
		assert_int_equal(try_sql(db, "%s", statements[i]), SQLITE_BUSY);
		assert_cause_has("in use by another program");
		assert_true(times_logged(SQLITE_BUSY) > logged);
		disconnect(db);
	}
	disconnect(connect_volume(*state, ""));
	assert_int_equal(count_descriptors(), descriptors);

	db = connect_volume(*state, "");
	assert_int_equal(file_of(db)->pMethods->xFileSize(file_of(db), &size), SQLITE_BUSY);
	assert_int_equal(file_of(db)->pMethods->xRead(file_of(db), header, sizeof(header), 0),
			 SQLITE_BUSY);
	run_sql(db, "PRAGMA busy_timeout = 1");
	assert_int_equal(try_sql(db, VALUE), SQLITE_BUSY);
	holder_close(&holder);
	assert_int_equal(query_number(db, VALUE), 2);
	disconnect(db);
}

static void a_handler_waits_for_the_holder_to_close(void **state)
{
	static const char *const firsts[] = {
		TABLE, "PRAGMA journal_mode = WAL;" TABLE, "PRAGMA page_size = 1024;" TABLE,
		"PRAGMA page_size = 65536; PRAGMA auto_vacuum = 1;" TABLE
	};

	for (size_t i = 0; i < 2 * COUNT_OF(firsts); i++) {
		struct holder holder = hold_new(*state, firsts[i / 2]);
		sqlite3 *db = connect_waiting(*state, i % 2 ? "&mode=ro" : "", &holder);

		assert_int_equal(try_sql(db, ADD), i % 2 ? SQLITE_READONLY : SQLITE_OK);
		assert_int_equal(holder.pid, 0);
		assert_int_equal(query_number(db, VALUE), i % 2 ? 2 : 3);
		assert_intact(db);
		disconnect(db);
	}
}

static void a_guessed_page_size_is_never_used(void **state)
{
	struct holder holder = hold_new(*state, "PRAGMA page_size = 1024;" TABLE);
	sqlite3 *asking = connect_waiting(*state, "", &holder);
	sqlite3 *copying = connect_volume(*state, "");
	unsigned char *image;
	sqlite3_int64 bytes;

	assert_int_equal(query_number(asking, "PRAGMA page_size"), 1024);
	assert_null(sqlite3_serialize(copying, "main", &bytes, 0));
	assert_cause_has("try again");
	image = sqlite3_serialize(copying, "main", &bytes, 0);
	assert_non_null(image);
	assert_int_equal(bytes, 2 * 1024);
	sqlite3_free(image);
	disconnect(asking);
	disconnect(copying);
}

static void a_new_database_gets_the_page_size_of_its_strips(void **state)
{
	static const char *const firsts[] = { "", "PRAGMA page_size = 2048;" TABLE };

	for (size_t i = 0; i < COUNT_OF(firsts); i++) {
		struct holder holder;
		sqlite3 *db;

		make_strips(*state, PMRAID_LEVEL_5, 3, 16384);
		holder = holder_start(*state, "", firsts[i], "");
		db = connect_waiting(*state, "", &holder);
		run_sql(db, "CREATE TABLE more(n); VACUUM");
		assert_int_equal(query_number(db, "PRAGMA page_size"), i ? 2048 : 16384);
		assert_intact(db);
		disconnect(db);
	}
}

static void a_killed_holder_is_recovered_from(void **state)
{
	for (unsigned wal = 0; wal < 2; wal++) {
		struct holder holder;
		sqlite3 *db, *reader;

		make_volume(*state, PMRAID_LEVEL_5, 3);
		make_rows(*state, wal, 600);
		holder = holder_start(*state, "",
				      "PRAGMA cache_size = 10; CREATE TABLE kept(n);"
				      "BEGIN; UPDATE t SET data = noise(7, 3000)",
				      "");
		reader = connect_volume(*state, "&mode=ro");
		db = connect_volume(*state, "");
		sqlite3_busy_handler(reader, kill_holder, &holder);
		assert_int_equal(try_sql(reader, "SELECT * FROM t"), SQLITE_CANTOPEN);
		assert_cause_has("recover");
		assert_rows(db, 600, 0);
		assert_int_equal(query_number(reader, "SELECT count(*) FROM kept"), 0);
		disconnect(reader);
		disconnect(db);
	}
}

static int copy_database(sqlite3 *from, sqlite3 *to)
{
	sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
	int rc;

	assert_non_null(backup);
	rc = sqlite3_backup_step(backup, -1);
	sqlite3_backup_finish(backup);
	return rc;
}

static void attach_and_backups_wait(void **state)
{
	struct fixture *fix = *state;
	struct holder holder = hold_new(fix, "PRAGMA page_size = 1024;" TABLE);
	sqlite3 *db = connect_volume(fix, ""), *other, *source;

	assert_int_equal(try_connect(&source, ":memory:"), SQLITE_OK);
	run_sql(source, TABLE);
	assert_int_equal(try_connect(&other, ":memory:"), SQLITE_OK);
	assert_int_equal(copy_database(db, other), SQLITE_BUSY);
	assert_int_equal(copy_database(source, db), SQLITE_BUSY);
	sqlite3_busy_handler(db, close_holder, &holder);
	assert_int_equal(copy_database(db, other), SQLITE_DONE);
	assert_int_equal(query_number(other, VALUE), 2);
	disconnect(db);

	holder = holder_start(fix, "", "", "DELETE FROM t");
	db = connect_waiting(fix, "", &holder);
	assert_int_equal(copy_database(source, db), SQLITE_DONE);
	disconnect(db);

	holder = holder_start(fix, "", "", ADD);
	assert_int_equal(try_sql(other, "ATTACH 'file:%s?vfs=pmraid' AS v", fix->dir.text),
			 SQLITE_BUSY);
	assert_int_equal(try_sql(other, "VACUUM INTO 'file:%s?vfs=pmraid'", fix->dir.text),
			 SQLITE_BUSY);
	sqlite3_busy_handler(other, close_holder, &holder);
	run_sql(other, "ATTACH 'file:%s?vfs=pmraid' AS v", fix->dir.text);
	assert_int_equal(query_number(other, "SELECT n FROM v.t"), 2);
	disconnect(source);
	disconnect(other);
}

static void what_cannot_wait_fails_at_the_open(void **state)
{
	static const char *const lockless[] = { "immutable=1", "nolock=1" };
	struct fixture *fix = *state;
	struct holder holder = hold_new(fix, TABLE);
	sqlite3 *db;

	for (size_t i = 0; i < COUNT_OF(lockless); i++)
		assert_int_equal(
			try_connect(&db, "file:%s?vfs=pmraid&%s", fix->dir.text, lockless[i]),
			SQLITE_BUSY);
	holder_close(&holder);

	assert_sys(unlink(fix->members[1]));
	holder = holder_start(fix, "&degraded=1", VALUE, "");
	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", fix->dir.text), SQLITE_CANTOPEN);
	assert_cause_has("degraded=1");
	db = connect_waiting(fix, "&degraded=1", &holder);
	assert_int_equal(query_number(db, VALUE), 2);
	disconnect(db);
}

static void other_data_is_refused_once_it_can_be_read(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	fixture_open(fix, 0);
	db = connect_volume(fix, "");
	assert_ok(pmraid_write(fix->vol, "precious", 8, 0, 0));
	fixture_close(fix);
	assert_int_equal(try_sql(db, TABLE), SQLITE_NOTADB);
	assert_cause_has("use a new volume");
	fixture_open(fix, 0);
	disconnect(db);
}

static void a_volume_that_is_swapped_meanwhile_is_refused(void **state)
{
	struct fixture *fix = *state;

	for (unsigned clone = 0; clone < 2; clone++) {
		struct holder holder = hold_new(fix, TABLE);
		sqlite3 *db = connect_volume(fix, "");

		holder_close(&holder);
		for (unsigned slot = 0; clone && slot < 2; slot++)
			assert_sys(rename(fixture_copy_member(fix, slot, "copy").text,
					  fix->members[slot]));
		if (!clone)
			make_volume(fix, PMRAID_LEVEL_1, 2);
		assert_int_equal(try_sql(db, "SELECT * FROM sqlite_master"), SQLITE_CANTOPEN);
		assert_cause_has("no longer leads");
		fixture_open(fix, 0);
		fixture_close(fix);
		disconnect(db);
	}
}

static void a_member_may_be_replaced_meanwhile(void **state)
{
	struct fixture *fix = *state;
	struct holder holder = hold_new(fix, TABLE);
	sqlite3 *db = connect_waiting(fix, "", &holder);

	fixture_open(fix, PMRAID_OPEN_CONTROL);
	assert_ok(pmraid_replace(fix->vol, 0, path_join(fix->dir.text, "next").text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	fixture_close(fix);
	assert_int_equal(query_number(db, VALUE), 2);
	disconnect(db);
}

#define RACERS 3
#define REQUESTS 20

static void *add_and_close(void *db)
{
	run_sql(db, "PRAGMA busy_timeout = %d;" ADD, PATIENCE_MS);
	disconnect(db);
	return NULL;
}

static void threads_wait_together(void **state)
{
	struct holder holder = hold_new(*state, TABLE);
	pthread_t threads[RACERS];
	sqlite3 *db = connect_volume(*state, "");

	for (unsigned i = 0; i < RACERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, add_and_close,
						connect_volume(*state, "")),
				 0);
	holder_close(&holder);
	for (unsigned i = 0; i < RACERS; i++)
		assert_int_equal(pthread_join(threads[i], NULL), 0);
	assert_int_equal(query_number(db, VALUE), 2 + RACERS);
	disconnect(db);
}

/* Each order of the names takes the members' locks in another order. */
static int serve_requests(void *arg)
{
	const struct fixture *fix = arg;

	for (unsigned i = 0; i < REQUESTS; i++) {
		sqlite3 *db;

		assert_int_equal(try_connect(&db, "file:%s,%s?vfs=pmraid", fix->members[i % 2],
					     fix->members[!(i % 2)]),
				 SQLITE_OK);
		add_and_close(db);
	}
	return 0;
}

static void processes_that_race_lose_no_update(void **state)
{
	struct holder holder = hold_new(*state, TABLE);
	pid_t racers[RACERS];
	sqlite3 *db;

	for (unsigned i = 0; i < RACERS; i++)
		racers[i] = child_start(serve_requests, *state);
	holder_close(&holder);
	for (unsigned i = 0; i < RACERS; i++)
		assert_int_equal(child_wait(racers[i]), 0);
	db = connect_volume(*state, "");
	assert_int_equal(query_number(db, VALUE), 2 + RACERS * REQUESTS);
	disconnect(db);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(without_a_handler_every_statement_is_busy),
		FIXTURE_TEST(a_handler_waits_for_the_holder_to_close),
		FIXTURE_TEST(a_guessed_page_size_is_never_used),
		FIXTURE_TEST(a_new_database_gets_the_page_size_of_its_strips),
		FIXTURE_TEST(a_killed_holder_is_recovered_from),
		FIXTURE_TEST(attach_and_backups_wait),
		FIXTURE_TEST(what_cannot_wait_fails_at_the_open),
		FIXTURE_TEST(other_data_is_refused_once_it_can_be_read),
		FIXTURE_TEST(a_volume_that_is_swapped_meanwhile_is_refused),
		FIXTURE_TEST(a_member_may_be_replaced_meanwhile),
		FIXTURE_TEST(threads_wait_together),
		FIXTURE_TEST(processes_that_race_lose_no_update),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
