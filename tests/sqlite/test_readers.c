/* SPDX-License-Identifier: BSD-3-Clause */
/* Read-only connections, whose handle a writing connection of their process trades for its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>

#include "holder.h"

static void a_writer_waits_for_readers_beside_its_own(void **state)
{
	struct holder holder = hold_new(*state, TABLE);
	sqlite3 *reader, *writer;

	holder_close(&holder);
	holder = holder_start(*state, "&mode=ro", VALUE, VALUE);
	reader = connect_volume(*state, "&mode=ro");
	writer = connect_volume(*state, "");
	assert_int_equal(try_sql(writer, ADD), SQLITE_BUSY);
	assert_int_equal(query_number(reader, VALUE), 2);
	sqlite3_busy_handler(writer, close_holder, &holder);
	run_sql(writer, ADD);
	assert_int_equal(query_number(reader, VALUE), 3);
	disconnect(reader);
	disconnect(writer);
}

/* If set, another handle writes to that volume just before the VFS next opens a volume. */
static const struct fixture *overtaken;
/* If set, the next open returns only once the repairs that it resumes are done. */
static bool repairs_first;

int pmraid_open(struct pmraid **vol, const char *const members[], size_t count,
		const struct pmraid_open_opts *opts)
{
	__typeof__(pmraid_open) *real = dlsym(RTLD_NEXT, "pmraid_open");
	int rc;

	if (overtaken) {
		const struct fixture *fix = overtaken;
		struct pmraid *other;
		char byte;

		overtaken = NULL;
		assert_ok(real(&other, fix->members, fix->shape.members, NULL));
		assert_ok(pmraid_read(other, &byte, 1, 0));
		assert_ok(pmraid_write(other, &byte, 1, 0, 0));
		assert_ok(pmraid_close(other));
	}
	rc = real(vol, members, count, opts);
	if (!rc && repairs_first)
		assert_ok(pmraid_wait(*vol, -1));
	repairs_first = false;
	return rc;
}

static void a_reader_that_loses_the_volume_gets_errors(void **state)
{
	sqlite3 *reader, *writer;

	make_volume(*state, PMRAID_LEVEL_1, 2);
	reader = connect_volume(*state, "&mode=ro");
	assert_int_equal(query_number(reader, "SELECT count(*) FROM sqlite_master"), 0);
	overtaken = *state;
	writer = connect_volume(*state, "");
	run_sql(writer, TABLE);
	assert_int_equal(try_sql(reader, "SELECT count(*) FROM sqlite_master"), SQLITE_IOERR);
	assert_cause_has("has taken the volume");
	disconnect(reader);
	disconnect(writer);
}

/* It keeps its lock, and asks only the WAL's index whether its cache is still good. */
static void a_reader_of_a_wal_that_loses_the_volume_gets_errors(void **state)
{
	struct holder holder = hold_new(*state, "PRAGMA journal_mode = WAL;" TABLE);
	sqlite3 *reader, *writer;

	holder_close(&holder);
	reader = connect_volume(*state, "&mode=ro");
	assert_int_equal(query_number(reader, VALUE), 2);
	overtaken = *state;
	writer = connect_volume(*state, "");
	run_sql(writer, ADD);
	assert_int_equal(try_sql(reader, VALUE), SQLITE_IOERR);
	assert_cause_has("has taken the volume");
	disconnect(reader);
	disconnect(writer);
}

static void a_writer_with_too_few_names_leaves_the_readers_whole(void **state)
{
	struct fixture *fix = *state;

	for (unsigned named = 1; named <= 2; named++) {
		struct holder holder;
		sqlite3 *reader, *writer;

		make_volume(fix, PMRAID_LEVEL_5, 3);
		holder = holder_start(fix, "", TABLE, "");
		holder_close(&holder);
		reader = connect_volume(fix, "&mode=ro");
		assert_int_equal(try_connect(&writer, "file:%s%s%s?vfs=pmraid", fix->members[0],
					     named > 1 ? "," : "",
					     named > 1 ? fix->members[1] : ""),
				 SQLITE_CANTOPEN);
		assert_int_equal(query_number(reader, VALUE), 1);
		assert_state(reader, "healthy");
		disconnect(reader);
	}
}

static void readers_whose_members_have_moved_outlive_a_writers_try(void **state)
{
	struct fixture *fix = *state;
	struct holder holder = hold_new(fix, TABLE);
	struct path moved = path_join(fix->dir.text, "moved");
	sqlite3 *reader, *writer;

	holder_close(&holder);
	holder = holder_start(fix, "&mode=ro", VALUE, VALUE);
	reader = connect_volume(fix, "&mode=ro");
	assert_sys(mkdir(moved.text, 0700));
	for (unsigned slot = 0; slot < 2; slot++) {
		struct path to = path_join(moved.text, slot ? "b" : "a");

		assert_sys(rename(fix->members[slot], to.text));
		file_copy(to.text, fix->members[slot]);
	}
	assert_int_equal(try_connect(&writer, "file:%s?vfs=pmraid", moved.text), SQLITE_OK);
	sqlite3_busy_handler(writer, close_holder, &holder);
	run_sql(writer, ADD);
	assert_int_equal(query_number(reader, VALUE), 3);
	disconnect(reader);
	disconnect(writer);
}

static void readers_outlive_a_rebuild_that_a_writer_resumes(void **state)
{
	struct fixture *fix = *state;
	struct holder holder = hold_new(fix, TABLE);
	sqlite3 *reader, *writer;

	holder_close(&holder);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_replace(fix->vol, 0, path_join(fix->dir.text, "next").text, 0));
	fixture_close(fix);
	reader = connect_volume(fix, "&mode=ro");
	repairs_first = true;
	writer = connect_volume(fix, "");
	run_sql(writer, ADD);
	assert_int_equal(query_number(reader, VALUE), 3);
	disconnect(reader);
	disconnect(writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_writer_waits_for_readers_beside_its_own),
		FIXTURE_TEST(a_reader_that_loses_the_volume_gets_errors),
		FIXTURE_TEST(a_reader_of_a_wal_that_loses_the_volume_gets_errors),
		FIXTURE_TEST(a_writer_with_too_few_names_leaves_the_readers_whole),
		FIXTURE_TEST(readers_whose_members_have_moved_outlive_a_writers_try),
		FIXTURE_TEST(readers_outlive_a_rebuild_that_a_writer_resumes),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
