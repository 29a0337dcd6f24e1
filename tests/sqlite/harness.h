/* SPDX-License-Identifier: BSD-3-Clause */
/* SQLite on a fixture's volume. Any failure fails the test, unless a call says that it tries. */
#ifndef SQLITE_HARNESS_H
#define SQLITE_HARNESS_H

#include <sqlite3.h>

#include "fixture.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* In main(). Each later connection has noise(SEED, BYTES), a blob of fill_noise(). */
void load_module(void);
void fill_noise(void *buf, size_t len, uint64_t seed);
/* How often SQLite has logged this extended code. */
unsigned times_logged(int code);
/* The last line that this thread has logged as SQLITE_WARNING. */
const char *last_warning(void);

/* Makes a volume and leaves it closed. */
void make_volume(struct fixture *fix, enum pmraid_level level, unsigned members);
/* The same with page strips, or in md's layout if @page_bytes is 0. */
void make_strips(struct fixture *fix, enum pmraid_level level, unsigned members,
		 uint64_t page_bytes);

/* Opens a URI. After a failure there is no connection to close. */
PRINTF_LIKE(2) int try_connect(sqlite3 **db, const char *format, ...);
/* @parameters are empty, or start with '&'. */
sqlite3 *connect_volume(const struct fixture *fix, const char *parameters);
sqlite3 *connect_file(const struct fixture *fix, const char *name);
void disconnect(sqlite3 *db);
/* The main database's file, for calls straight to the VFS. */
sqlite3_file *file_of(sqlite3 *db);

PRINTF_LIKE(2) int try_sql(sqlite3 *db, const char *format, ...);
PRINTF_LIKE(2) void run_sql(sqlite3 *db, const char *format, ...);
sqlite3_stmt *prepare_sql(sqlite3 *db, const char *sql);
/* The first value of the first row. */
int64_t query_number(sqlite3 *db, const char *sql);
struct path query_text(sqlite3 *db, const char *sql);
/* Of all the values of all the rows, in order. */
uint64_t query_digest(sqlite3 *db, const char *sql);
/* A number in PRAGMA pmraid_status. */
int64_t status_number(sqlite3 *db, const char *key);

void assert_state(sqlite3 *db, const char *state);
void assert_intact(sqlite3 *db);
/* This thread's pmraid_errormsg() in SQL mentions @text. */
void assert_cause_has(const char *text);

#endif
