/* SPDX-License-Identifier: BSD-3-Clause */
/* The volume grows under a database, which loses nothing and comes to use the new space. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "growth.h"
#include "process.h"

/* Their journal or WAL is longer than a STEP, so it moves onto its own old place. */
#define ROWS 900
#define ADD_BALLAST "INSERT INTO ballast VALUES (zeroblob(%" PRId64 "))"

enum mishap {
	KILLED,
	WRITE_FAILS,
	WRITE_LANDS_AND_FAILS
};

static enum mishap mishap;
static unsigned writes_left; /* 0: no limit */

/* Once a volume has its header, the module calls this only to move a journal or WAL. */
int pmraid_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	__typeof__(pmraid_write) *real = dlsym(RTLD_NEXT, "pmraid_write");

	if (!writes_left)
		return real(vol, buf, len, offset, flags);
	if (--writes_left)
		return real(vol, buf, len, offset, flags);
	if (mishap == KILLED)
		raise(SIGKILL);
	if (mishap == WRITE_LANDS_AND_FAILS)
		assert_ok(real(vol, buf, len, offset, flags));
	return -EIO;
}

static void check_rows(struct fixture *fix, unsigned version)
{
	sqlite3 *db = connect_volume(fix, "");

	assert_rows(db, ROWS, version);
	disconnect(db);
}

/* Leaves room for a journal or WAL of all the rows, and about a MiB more. */
static void make_crowded(struct fixture *fix, bool wal)
{
	sqlite3 *db;

	make_rows(fix, false, ROWS);
	db = connect_volume(fix, "");
	run_sql(db, ADD_BALLAST, status_number(db, "free_bytes") - ROWS * 4200L - (int64_t)MIB);
	run_sql(db, "PRAGMA journal_mode = %s", wal ? "WAL" : "DELETE");
	disconnect(db);
}

/* Adds rows that take @bytes of the volume. In WAL mode each page needs room twice. */
static int try_to_take(sqlite3 *db, bool wal, int64_t bytes)
{
	return try_sql(db, ADD_BALLAST, wal ? bytes / 2 : bytes);
}

static void a_killed_writer_loses_nothing_by_grows(void **state)
{
	struct fixture *fix = *state;

	for (unsigned wal = 0; wal < 2; wal++) {
		fixture_create(fix);
		fixture_close(fix);
		make_rows(fix, wal, ROWS);
		for (unsigned grows = 1; grows <= 2; grows++) {
			leave_side_file(fix, grows);
			for (unsigned i = 0; i < grows; i++)
				grow_idle(fix, 2 * STEP);
			check_rows(fix, grows);
			/* With its journal or WAL gone, an older VFS can read it again. */
			assert_int_equal(get_word(fix, VERSION_AT),
					 fix->shape.page_bytes > 4096 ? 2 : 1);
		}
	}
}

static int grow_from_afar(void *fix)
{
	grow_held(fix, STEP);
	return 0;
}

static unsigned fill_up(sqlite3 *db)
{
	unsigned rows = 0;
	int rc;

	while (!(rc = try_sql(db, ADD_BALLAST, (int64_t)100000)))
		rows++;
	assert_int_equal(rc, SQLITE_FULL);
	assert_cause_has("pmraid grow");
	return rows;
}

/* The reader keeps the WAL from ever being emptied, and must not notice that it moves. */
static void a_grow_ends_sqlite_full(void **state)
{
	struct fixture *fix = *state;

	for (unsigned wal = 0; wal < 2; wal++) {
		sqlite3 *db, *reader;
		unsigned added;

		make_volume(fix, PMRAID_LEVEL_1, 2);
		make_crowded(fix, wal);
		db = connect_spilling(fix);
		reader = connect_spilling(fix);
		update_rows(db, 1);
		if (wal)
			run_sql(reader, "BEGIN; SELECT count(*) FROM ballast");
		added = fill_up(db);
		for (unsigned round = 0; round < 3; round++) {
			int64_t room = status_number(db, "free_bytes");
			unsigned more;

			if (round)
				grow_held(fix, STEP);
			else
				assert_int_equal(child_run(grow_from_afar, fix), 0);
			assert_int_equal(status_number(db, "free_bytes"), room + (int64_t)STEP);
			more = fill_up(db);
			assert_in_range(more, wal ? 7 : 19, wal ? 12 : 22);
			added += more;
			assert_rows(reader, ROWS, 1);
		}
		assert_int_equal(query_number(reader, "SELECT count(*) FROM ballast"),
				 wal ? 1 : 1 + added);
		disconnect(reader);
		disconnect(db);
		db = connect_volume(fix, "");
		assert_int_equal(query_number(db, "SELECT count(*) FROM ballast"), 1 + added);
		assert_rows(db, ROWS, 1);
		disconnect(db);
	}
}

static void a_transaction_goes_on_into_new_space(void **state)
{
	struct fixture *fix = *state;

	for (unsigned choice = 0; choice < 4; choice++) {
		bool wal = choice & 1, commits = choice & 2;
		sqlite3 *db;

		fixture_create(fix);
		fixture_close(fix);
		make_crowded(fix, wal);
		db = connect_spilling(fix);
		run_sql(db, "BEGIN");
		update_rows(db, 1);
		for (unsigned i = 0; i < 2; i++) {
			int64_t room = status_number(db, "free_bytes");

			grow_held(fix, 2 * STEP);
			assert_int_equal(try_to_take(db, wal, room + (int64_t)MIB), SQLITE_OK);
		}
		run_sql(db, commits ? "COMMIT" : "ROLLBACK");
		assert_rows(db, ROWS, commits);
		assert_int_equal(query_number(db, "SELECT count(*) FROM ballast"), commits ? 3 : 1);
		disconnect(db);
		check_rows(fix, commits);
	}
}

struct mover {
	struct fixture *fix;
	bool wal;
	unsigned writes;
};

/*
 * The WAL has version 1 committed, or the journal has version 0 to go back to. A WAL whose move has
 * failed is then started again, which rewrites it in place and changes no length in the header.
 */
static int move_with_mishap(void *arg)
{
	const struct mover *mover = arg;
	sqlite3 *db = connect_spilling(mover->fix);
	int64_t room;
	int rc;

	if (!mover->wal)
		run_sql(db, "BEGIN");
	update_rows(db, 1);
	room = status_number(db, "free_bytes");
	grow_held(mover->fix, STEP);
	writes_left = mover->writes;
	rc = try_to_take(db, mover->wal, room + (int64_t)MIB);
	if (writes_left) {
		assert_int_equal(rc, SQLITE_OK);
		_exit(0);
	}
	assert_int_equal(rc, SQLITE_IOERR);
	if (mover->wal) {
		run_sql(db, "PRAGMA wal_checkpoint(RESTART)");
		update_rows(db, 2);
	}
	return raise(SIGKILL);
}

/* Return: whether the move was cut short. */
static bool survive_move(struct mover *mover, unsigned *half_moved)
{
	struct fixture *fix = mover->fix;
	int status = child_run(move_with_mishap, mover);
	unsigned version = !mover->wal ? 0 : status && mishap != KILLED ? 2 : 1;
	sqlite3 *db;

	assert_true(status == 0 || status == -SIGKILL);
	note_size(fix, fix->size + STEP); /* the child has grown it */
	*half_moved += get_word(fix, MOVED_AT) > STEP;
	/* What is left of the move is done first, and then another. */
	grow_idle(fix, 7 * STEP);
	db = connect_spilling(fix);
	assert_rows(db, ROWS, version);
	assert_int_equal(try_to_take(db, mover->wal, 3 * STEP), SQLITE_OK);
	disconnect(db);
	check_rows(fix, version);
	return status;
}

static void cut_moves_short(struct fixture *fix, bool wal, enum mishap how)
{
	/* A segment takes four writes and the header a fifth, so these strides reach each kind. */
	unsigned stride = how == KILLED && !test_is_quick() ? 7 : 16, half_moved = 0;
	struct mover mover = { fix, wal, 1 };
	struct path start;
	uint64_t size;

	make_volume(fix, PMRAID_LEVEL_0, 1);
	make_crowded(fix, wal);
	start = path_join(scratch_make(fix->dir.text).text, "start");
	file_copy(fix->members[0], start.text);
	mishap = how;
	size = fix->size;
	if (how == WRITE_LANDS_AND_FAILS)
		stride = 15; /* always the header */
	while (survive_move(&mover, &half_moved)) {
		mover.writes += stride;
		assert_sys(unlink(fix->members[0]));
		file_copy(start.text, fix->members[0]);
		note_size(fix, size);
	}
	assert_sys(unlink(start.text));
	if (wal || how == KILLED)
		assert_true(half_moved);
	assert_true(mover.writes > ROWS * 4096UL / SEGMENT * 5);
}

static void a_move_survives_a_kill(void **state)
{
	cut_moves_short(*state, false, KILLED);
	cut_moves_short(*state, true, KILLED);
}

static void a_move_survives_a_write_that_fails(void **state)
{
	cut_moves_short(*state, false, WRITE_FAILS);
	cut_moves_short(*state, true, WRITE_FAILS);
	cut_moves_short(*state, true, WRITE_LANDS_AND_FAILS);
}

static void damaged_tops_are_refused(void **state)
{
	static const uint64_t damages[][2] = {
		{ TOP_AT, 0 },
		{ TOP_AT, 4 * MIB },
		{ TOP_AT, 20 * MIB + 4096 },
		{ TOP_AT, 26 * MIB },
		{ NEXT_TOP_AT, 20 * MIB },
		{ NEXT_TOP_AT, 26 * MIB },
		{ MOVED_AT, 8 },
		{ MOVED_AT, UINT64_C(1) << 63 },
	};
	struct fixture *fix = *state;
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	make_rows(fix, true, ROWS);
	leave_side_file(fix, 1);
	for (size_t i = 0; i < COUNT_OF(damages); i++) {
		uint64_t good = get_word(fix, damages[i][0]);

		put_word(fix, damages[i][0], damages[i][1]);
		assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", fix->dir.text),
				 SQLITE_CORRUPT);
		put_word(fix, damages[i][0], good);
	}
	check_rows(fix, 1);
}

int main(void)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true },
		{ .level = PMRAID_LEVEL_5, .members = 3, .quick = true },
		{ .level = PMRAID_LEVEL_5, .members = 4, .page_bytes = 16384 },
	};
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_grow_ends_sqlite_full),
		FIXTURE_TEST(a_move_survives_a_kill),
		SLOW_FIXTURE_TEST(a_move_survives_a_write_that_fails),
		FIXTURE_TEST(damaged_tops_are_refused),
	};

	load_module();
	return RUN_FOR_SHAPES(a_killed_writer_loses_nothing_by_grows, shapes) +
	       RUN_FOR_SHAPES(a_transaction_goes_on_into_new_space, shapes) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
