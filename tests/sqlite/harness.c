/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define SQL_BYTES 8192
#define CODES 16384

static atomic_uint logged[CODES];
static _Thread_local struct path warned;

static void count_logged(void *arg, int code, const char *message)
{
	(void)arg;
	if (code == SQLITE_WARNING)
		snprintf(warned.text, sizeof(warned.text), "%s", message);
	logged[code % CODES]++;
}

unsigned times_logged(int code)
{
	return logged[code % CODES];
}

const char *last_warning(void)
{
	return warned.text;
}

void fill_noise(void *buf, size_t len, uint64_t seed)
{
	struct rng rng = rng_stream(seed);

	rng_fill(&rng, buf, len);
}

static void sql_noise(sqlite3_context *context, int count, sqlite3_value **values)
{
	size_t len = (size_t)sqlite3_value_int64(values[1]);
	void *blob = malloc(len + 1);

	(void)count;
	if (!blob) {
		sqlite3_result_error_nomem(context);
		return;
	}
	fill_noise(blob, len, (uint64_t)sqlite3_value_int64(values[0]));
	sqlite3_result_blob64(context, blob, len, free);
}

static int add_noise(sqlite3 *db, char **error, const sqlite3_api_routines *api)
{
	(void)error;
	(void)api;
	return sqlite3_create_function(db, "noise", 2, SQLITE_UTF8, NULL, sql_noise, NULL, NULL);
}

void load_module(void)
{
	char *why = NULL;
	sqlite3 *db;

	test_seed();
	sqlite3_config(SQLITE_CONFIG_LOG, count_logged, NULL);
	if (sqlite3_open(":memory:", &db) || sqlite3_enable_load_extension(db, 1) ||
	    sqlite3_load_extension(db, MODULE, NULL, &why) ||
	    sqlite3_auto_extension((void (*)(void))add_noise) || sqlite3_close(db)) {
		fprintf(stderr, "cannot load %s: %s\n", MODULE, why ? why : "no message");
		exit(1);
	}
}

void make_volume(struct fixture *fix, enum pmraid_level level, unsigned members)
{
	fixture_create_as(fix, level, members, 0);
	fixture_close(fix);
}

void make_strips(struct fixture *fix, enum pmraid_level level, unsigned members,
		 uint64_t page_bytes)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = level,
						 .member_bytes = MEMBER_BYTES,
						 .page_bytes = page_bytes };

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		unlink(fix->members[slot]);
	fix->shape = (struct shape){ .level = level, .members = members };
	assert_ok(pmraid_create(&fix->vol, fix->members, members, &opts));
	fix->size = pmraid_size(fix->vol);
	fixture_close(fix);
}

int try_connect(sqlite3 **db, const char *format, ...)
{
	char uri[SQL_BYTES];
	va_list args;
	int rc;

	va_start(args, format);
	vsnprintf(uri, sizeof(uri), format, args);
	va_end(args);
	rc = sqlite3_open_v2(uri, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI,
			     NULL);
	if (rc) {
		sqlite3_close(*db);
		*db = NULL;
	}
	return rc;
}

static struct path last_cause(void)
{
	struct path cause;
	sqlite3 *db;

	assert_int_equal(try_connect(&db, ":memory:"), SQLITE_OK);
	cause = query_text(db, "SELECT coalesce(pmraid_errormsg(), 'none')");
	disconnect(db);
	return cause;
}

void assert_cause_has(const char *text)
{
	struct path cause = last_cause();

	if (!strstr(cause.text, text))
		fail_test("\"%s\" does not mention \"%s\"", cause.text, text);
}

sqlite3 *connect_volume(const struct fixture *fix, const char *parameters)
{
	sqlite3 *db;
	int rc = try_connect(&db, "file:%s?vfs=pmraid%s", fix->dir.text, parameters);

	if (rc)
		fail_test("cannot open the volume: %s; %s", sqlite3_errstr(rc), last_cause().text);
	return db;
}

sqlite3 *connect_file(const struct fixture *fix, const char *name)
{
	sqlite3 *db;

	assert_int_equal(try_connect(&db, "file:%s/%s", fix->dir.text, name), SQLITE_OK);
	return db;
}

void disconnect(sqlite3 *db)
{
	assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

sqlite3_file *file_of(sqlite3 *db)
{
	sqlite3_file *file;

	assert_int_equal(sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file), 0);
	return file;
}

int try_sql(sqlite3 *db, const char *format, ...)
{
	char sql[SQL_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(sql, sizeof(sql), format, args);
	va_end(args);
	return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

static _Noreturn void fail_sql(sqlite3 *db, const char *sql)
{
	fail_test("%s: %s; the last cause: %s", sql, sqlite3_errmsg(db), last_cause().text);
}

void run_sql(sqlite3 *db, const char *format, ...)
{
	char sql[SQL_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(sql, sizeof(sql), format, args);
	va_end(args);
	if (sqlite3_exec(db, sql, NULL, NULL, NULL))
		fail_sql(db, sql);
}

sqlite3_stmt *prepare_sql(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL))
		fail_test("%s: %s", sql, sqlite3_errmsg(db));
	return statement;
}

struct path query_text(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement = prepare_sql(db, sql);
	struct path value;

	if (sqlite3_step(statement) != SQLITE_ROW || !sqlite3_column_text(statement, 0))
		fail_test("%s gave no value: %s", sql, sqlite3_errmsg(db));
	snprintf(value.text, sizeof(value.text), "%s", sqlite3_column_text(statement, 0));
	sqlite3_finalize(statement);
	return value;
}

int64_t query_number(sqlite3 *db, const char *sql)
{
	return strtoll(query_text(db, sql).text, NULL, 10);
}

uint64_t query_digest(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *statement = prepare_sql(db, sql);
	uint64_t digest = 0;

	while (sqlite3_step(statement) == SQLITE_ROW) {
		for (int column = 0; column < sqlite3_column_count(statement); column++) {
			const void *bytes = sqlite3_column_blob(statement, column);

			digest = XXH3_64bits_withSeed(
				bytes, (size_t)sqlite3_column_bytes(statement, column), digest + 1);
		}
	}
	if (sqlite3_finalize(statement))
		fail_sql(db, sql);
	return digest;
}

static struct path status_value(sqlite3 *db, const char *key)
{
	char sql[SQL_BYTES];

	snprintf(sql, sizeof(sql), "SELECT json_extract('%s', '$.%s')",
		 query_text(db, "PRAGMA pmraid_status").text, key);
	return query_text(db, sql);
}

int64_t status_number(sqlite3 *db, const char *key)
{
	return strtoll(status_value(db, key).text, NULL, 10);
}

void assert_state(sqlite3 *db, const char *state)
{
	struct path found = status_value(db, "state");

	assert_string_equal(found.text, state);
}

void assert_intact(sqlite3 *db)
{
	struct path verdict = query_text(db, "PRAGMA integrity_check");

	assert_string_equal(verdict.text, "ok");
}
