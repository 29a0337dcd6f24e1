/* SPDX-License-Identifier: BSD-3-Clause */
#include "growth.h"

#include <endian.h>
#include <signal.h>
#include <sys/mman.h>

#include "process.h"

void put_word(struct fixture *fix, uint64_t offset, uint64_t value)
{
	value = htole64(value);
	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, &value, sizeof(value), offset, 0));
	fixture_close(fix);
}

/* The handle is a writing one, as the last writer may have been killed. */
uint64_t get_word(struct fixture *fix, uint64_t offset)
{
	uint64_t value;

	fixture_open(fix, 0);
	assert_ok(pmraid_read(fix->vol, &value, sizeof(value), offset));
	fixture_close(fix);
	return le64toh(value);
}

void note_size(struct fixture *fix, uint64_t size)
{
	if (fix->model)
		assert_sys(munmap(fix->model, fix->size));
	fix->model = NULL;
	fix->size = size;
}

static void grow(struct fixture *fix, uint64_t flags, uint64_t bytes)
{
	const struct pmraid_grow_opts opts = { .sz = sizeof(opts),
					       .member_bytes = file_size(fix->members[0]) + bytes };
	struct pmraid *vol;
	uint64_t before;

	assert_ok(open_members(&vol, fix->members, fix->shape.members, flags));
	before = volume_info(vol).size_bytes;
	assert_ok(pmraid_grow(vol, &opts));
	assert_ok(pmraid_wait(vol, -1));
	note_size(fix, volume_info(vol).size_bytes);
	assert_true(fix->size > before);
	assert_ok(pmraid_close(vol));
}

void grow_idle(struct fixture *fix, uint64_t bytes)
{
	grow(fix, 0, bytes);
}

void grow_held(struct fixture *fix, uint64_t bytes)
{
	grow(fix, PMRAID_OPEN_CONTROL, bytes);
}

void make_rows(struct fixture *fix, bool wal, unsigned rows)
{
	sqlite3 *db = connect_volume(fix, "");

	run_sql(db,
		"CREATE TABLE t(id INTEGER PRIMARY KEY, data); CREATE TABLE ballast(data);"
		"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %u) "
		"INSERT INTO t SELECT i, noise(i, 3000) FROM n; PRAGMA journal_mode = %s",
		rows, wal ? "WAL" : "DELETE");
	disconnect(db);
}

sqlite3 *connect_spilling(const struct fixture *fix)
{
	sqlite3 *db = connect_volume(fix, "");

	run_sql(db, "PRAGMA cache_size = 10; PRAGMA wal_autocheckpoint = 0");
	return db;
}

void update_rows(sqlite3 *db, unsigned version)
{
	run_sql(db, "UPDATE t SET data = noise(id + (%u << 32), 3000)", version);
}

void assert_rows(sqlite3 *db, unsigned rows, unsigned version)
{
	char sql[100];

	sqlite3_snprintf(sizeof(sql), sql, "SELECT sum(data = noise(id + (%u << 32), 3000)) FROM t",
			 version);
	assert_int_equal(query_number(db, sql), rows);
	assert_intact(db);
}

struct writer {
	struct fixture *fix;
	unsigned version;
};

static int write_and_die(void *arg)
{
	const struct writer *writer = arg;
	sqlite3 *db = connect_spilling(writer->fix);

	update_rows(db, writer->version);
	run_sql(db, "BEGIN");
	update_rows(db, writer->version + 1000);
	return raise(SIGKILL);
}

void leave_side_file(struct fixture *fix, unsigned version)
{
	struct writer writer = { fix, version };

	assert_int_equal(child_run(write_and_die, &writer), -SIGKILL);
	assert_true(get_word(fix, JOURNAL_LENGTH_AT) + get_word(fix, WAL_LENGTH_AT) > 2 * SEGMENT);
}
