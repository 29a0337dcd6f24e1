/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A writer is killed again and again. Transaction N is a function of N and records its number, so
 * the survivor knows exactly what the database must hold.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"
#include "process.h"

#define ROWS 640
#define MAX_ROW_BYTES 4000
#define PLAIN_ROWS 170
#define KILLS 80
#define ANY(rng, array) ((array)[rng_below(rng, COUNT_OF(array))])

/* In memory that outlasts the writer. */
struct ledger {
	uint64_t committed;
	bool atomic, journalled; /* a commit has gone that way */
};

struct trial {
	struct fixture *fix;
	volatile struct ledger *ledger;
	unsigned round;
	uint64_t applied;	 /* the last transaction in the model */
	uint64_t versions[ROWS]; /* the transaction that wrote each row; 0 if it is absent */
};

static unsigned writes_left; /* 0: no limit */
static long fuse_ns;

static void die_soon(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { .it_value.tv_nsec = fuse_ns };
	timer_t timer;

	if (!fuse_ns || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &when, NULL))
		raise(SIGKILL);
}

/* The module's writes come through here, so that the seed chooses between or in which it dies. */
int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	__typeof__(pmraid_writev) *real = dlsym(RTLD_NEXT, "pmraid_writev");

	if (writes_left) {
		if (!--writes_left)
			die_soon();
	}
	return real(vol, iov, count, flags);
}

static uint64_t row_seed(uint64_t version, uint64_t id)
{
	return version * ROWS + id;
}

static uint64_t row_bytes(uint64_t version, uint64_t id)
{
	return 1 + row_seed(version, id) * 2654435761U % MAX_ROW_BYTES;
}

/* Makes the changes of a transaction in the database, or else in the model. */
static void change_rows(uint64_t number, sqlite3 *db, uint64_t *versions)
{
	struct rng rng = rng_stream(~number);
	uint64_t count = 1 + (rng_below(&rng, 3) ? rng_below(&rng, 8) : rng_below(&rng, ROWS));

	while (count--) {
		uint64_t id = rng_below(&rng, ROWS);
		bool removes = !rng_below(&rng, 5);

		if (!db)
			versions[id] = removes ? 0 : number;
		else if (removes)
			run_sql(db, "DELETE FROM t WHERE id = %" PRIu64, id);
		else
			run_sql(db,
				"REPLACE INTO t VALUES (%" PRIu64 ", noise(%" PRIu64 ", %" PRIu64
				"))",
				id, row_seed(number, id), row_bytes(number, id));
	}
}

static void choose_settings(sqlite3 *db, struct rng *rng)
{
	static const char *const journals[] = { "DELETE", "TRUNCATE", "PERSIST", "WAL", "WAL" };
	static const char *const syncs[] = { "OFF", "NORMAL", "FULL" };

	run_sql(db, "PRAGMA locking_mode = %s", rng_below(rng, 3) ? "NORMAL" : "EXCLUSIVE");
	run_sql(db, "PRAGMA synchronous = %s", ANY(rng, syncs));
	run_sql(db, "PRAGMA journal_mode = %s", ANY(rng, journals));
	run_sql(db, "PRAGMA cache_size = %d", rng_below(rng, 2) ? 10 : -8000);
	run_sql(db, "PRAGMA wal_autocheckpoint = %d", rng_below(rng, 2) ? 4 : 200);
}

static void commit_next(sqlite3 *db, volatile struct ledger *ledger)
{
	uint64_t number = ledger->committed + 1;
	int64_t atomic = status_number(db, "atomic_commits");
	int64_t journalled = status_number(db, "journal_commits");

	run_sql(db, "BEGIN; UPDATE last SET number = %" PRIu64, number);
	change_rows(number, db, NULL);
	run_sql(db, "COMMIT");
	ledger->committed = number;
	if (!strcmp(query_text(db, "PRAGMA journal_mode").text, "wal"))
		return;
	ledger->atomic |= status_number(db, "atomic_commits") > atomic;
	ledger->journalled |= status_number(db, "journal_commits") > journalled;
}

/* The transaction that was under way may have been committed, unknown to its writer. */
static void catch_up(sqlite3 *db, volatile struct ledger *ledger)
{
	uint64_t number = (uint64_t)query_number(db, "SELECT number FROM last");

	assert_in_range(number, ledger->committed, ledger->committed + 1);
	ledger->committed = number;
}

static int write_until_killed(void *arg)
{
	struct trial *trial = arg;
	struct rng rng = rng_stream(rng_next(&trial->fix->rng));
	sqlite3 *db = connect_volume(trial->fix, "&degraded=1");

	writes_left = 1 + (unsigned)rng_below(&rng, 30);
	fuse_ns = trial->round % 3 ? 0 : (long)rng_below(&rng, 200000);
	catch_up(db, trial->ledger);
	choose_settings(db, &rng);
	for (unsigned i = 0; i < 1000; i++) {
		uint64_t choice = rng_below(&rng, 20);

		if (choice == 0)
			run_sql(db, "VACUUM");
		else if (choice < 3)
			run_sql(db, "BEGIN; UPDATE t SET data = noise(id, 2500) WHERE id %% 2; "
				    "ROLLBACK");
		else
			commit_next(db, trial->ledger);
	}
	return 1;
}

static void compare_rows(sqlite3 *db, const uint64_t *versions)
{
	sqlite3_stmt *rows = prepare_sql(db, "SELECT id, data FROM t ORDER BY id");
	char expected[MAX_ROW_BYTES];

	for (uint64_t id = 0; id < ROWS; id++) {
		size_t len = row_bytes(versions[id], id);

		if (!versions[id])
			continue;
		fill_noise(expected, len, row_seed(versions[id], id));
		assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
		assert_int_equal(sqlite3_column_int64(rows, 0), id);
		assert_int_equal(sqlite3_column_bytes(rows, 1), len);
		assert_int_equal(memcmp(sqlite3_column_blob(rows, 1), expected, len), 0);
	}
	assert_int_equal(sqlite3_step(rows), SQLITE_DONE);
	sqlite3_finalize(rows);
}

static void check_survivor(struct trial *trial, const char *state)
{
	sqlite3 *db = connect_volume(trial->fix, "&degraded=1");

	catch_up(db, trial->ledger);
	while (trial->applied < trial->ledger->committed)
		change_rows(++trial->applied, NULL, trial->versions);
	assert_intact(db);
	compare_rows(db, trial->versions);
	assert_state(db, state);
	disconnect(db);
}

static void make_tables(struct fixture *fix, unsigned page_size)
{
	sqlite3 *db = connect_volume(fix, "");

	run_sql(db, "PRAGMA page_size = %u", page_size);
	run_sql(db, "PRAGMA auto_vacuum = %s", rng_below(&fix->rng, 2) ? "FULL" : "NONE");
	run_sql(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, data);"
		    "CREATE INDEX lengths ON t(length(data));"
		    "CREATE TABLE last(number); INSERT INTO last VALUES (0)");
	disconnect(db);
}

static void kill_writers(struct fixture *fix, unsigned page_size, unsigned kills)
{
	unsigned rollbacks = times_logged(SQLITE_NOTICE_RECOVER_ROLLBACK);
	unsigned replays = times_logged(SQLITE_NOTICE_RECOVER_WAL);
	struct trial trial = { .fix = fix };
	const char *health = "healthy";
	bool seen_all = false;

	trial.ledger = mmap(NULL, sizeof(*trial.ledger), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(trial.ledger != MAP_FAILED);
	make_tables(fix, page_size);
	for (; trial.round < kills || !seen_all; trial.round++) {
		assert_in_range(trial.round, 0, kills + 500);
		assert_int_equal(child_run(write_until_killed, &trial), -SIGKILL);
		if (trial.round == kills / 2 && shape_survives(&fix->shape, SLOT(0))) {
			assert_sys(unlink(fix->members[rng_below(&fix->rng, fix->shape.members)]));
			health = "degraded";
		}
		/* Otherwise the next writer recovers the database, and may die in doing so. */
		if (rng_next(&fix->rng) % 4)
			check_survivor(&trial, health);
		seen_all = trial.ledger->atomic && trial.ledger->journalled &&
			   times_logged(SQLITE_NOTICE_RECOVER_ROLLBACK) > rollbacks &&
			   times_logged(SQLITE_NOTICE_RECOVER_WAL) > replays;
	}
	check_survivor(&trial, health);
	print_message("%u kills, %" PRIu64 " commits, %u hot journals, %u WALs recovered\n",
		      trial.round, trial.applied,
		      times_logged(SQLITE_NOTICE_RECOVER_ROLLBACK) - rollbacks,
		      times_logged(SQLITE_NOTICE_RECOVER_WAL) - replays);
	munmap((void *)trial.ledger, sizeof(*trial.ledger));
}

static void commits_survive_kills(void **state)
{
	static const unsigned page_sizes[] = { 1024, 4096, 4096, 16384 };
	struct fixture *fix = *state;

	fixture_create(fix);
	fixture_close(fix);
	kill_writers(fix, ANY(&fix->rng, page_sizes), test_rounds(KILLS));
}

/* The database's pages are as large as the volume's, smaller, and larger. */
static void commits_on_page_strips_survive_kills(void **state)
{
	static const struct {
		enum pmraid_level level;
		unsigned members, volume_page, database_page;
	} cases[] = {
		{ PMRAID_LEVEL_5, 4, 16384, 16384 },
		{ PMRAID_LEVEL_6, 4, 8192, 1024 },
		{ PMRAID_LEVEL_5, 3, 1024, 8192 },
	};

	for (size_t i = 0; i < (test_is_quick() ? 1 : COUNT_OF(cases)); i++) {
		make_strips(*state, cases[i].level, cases[i].members, cases[i].volume_page);
		kill_writers(*state, cases[i].database_page, test_rounds(KILLS / 5));
	}
}

struct victim {
	struct fixture *fix;
	unsigned writes;
};

static void make_plain_table(struct fixture *fix, const char *journal_mode)
{
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_0, 2);
	db = connect_volume(fix, "");
	run_sql(db,
		"PRAGMA journal_mode = %s; CREATE TABLE t(id INTEGER PRIMARY KEY, data);"
		"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
		"INSERT INTO t SELECT i, noise(0, 3000) FROM n",
		journal_mode, PLAIN_ROWS);
	disconnect(db);
}

/*
 * A reader makes a transaction go to the end of a checkpointed WAL, where it is rolled back. The
 * next one starts the WAL again and gets as far as those frames.
 */
static int reuse_wal(void *arg)
{
	const struct victim *victim = arg;
	sqlite3 *db = connect_volume(victim->fix, ""), *reader = connect_volume(victim->fix, "");

	run_sql(db, "PRAGMA synchronous = OFF; PRAGMA cache_size = 5;"
		    "UPDATE t SET data = noise(5, 3000);"
		    "UPDATE t SET data = noise(6, 3000); PRAGMA wal_checkpoint(RESTART);"
		    "UPDATE t SET data = noise(7, 3000) WHERE id < 2;"
		    "UPDATE t SET data = noise(8, 3000) WHERE id < 20");
	run_sql(reader, "BEGIN; SELECT count(*) FROM t");
	run_sql(db, "PRAGMA wal_checkpoint; BEGIN; UPDATE t SET data = noise(9, 3000); ROLLBACK");
	run_sql(reader, "COMMIT");
	writes_left = victim->writes;
	run_sql(db, "UPDATE t SET data = noise(10, 3000)");
	return raise(SIGKILL);
}

static void a_reused_wal_brings_back_nothing_old(void **state)
{
	struct victim victim = { .fix = *state };
	int64_t changed = 0, kept;
	sqlite3 *db;

	make_plain_table(victim.fix, "WAL");
	while (!changed) {
		assert_in_range(++victim.writes, 1, 20);
		assert_int_equal(child_run(reuse_wal, &victim), -SIGKILL);
		db = connect_volume(victim.fix, "");
		changed = query_number(db, "SELECT sum(data = noise(10, 3000)) FROM t");
		kept = query_number(db,
				    "SELECT sum(data = noise(iif(id < 20, 8, 6), 3000)) FROM t");
		assert_int_equal(changed + kept, PLAIN_ROWS);
		disconnect(db);
	}
	assert_int_equal(changed, PLAIN_ROWS);
}

static int write_to_both(void *arg)
{
	const struct victim *victim = arg;
	sqlite3 *db = connect_file(victim->fix, "main.db");

	run_sql(db, "ATTACH 'file:%s?vfs=pmraid' AS volume", victim->fix->dir.text);
	writes_left = victim->writes;
	run_sql(db,
		"BEGIN; INSERT INTO log VALUES (1); UPDATE t SET data = noise(1, 3000); COMMIT");
	return raise(SIGKILL);
}

/* The file is recovered first, which deletes the super-journal. */
static void a_transaction_with_a_file_is_whole_on_the_volume(void **state)
{
	unsigned rollbacks = times_logged(SQLITE_NOTICE_RECOVER_ROLLBACK);
	struct victim victim = { .fix = *state };
	sqlite3 *db = connect_file(victim.fix, "main.db");
	int64_t changed = 0;

	run_sql(db, "CREATE TABLE log(entry)");
	disconnect(db);
	make_plain_table(victim.fix, "DELETE");
	while (!changed) {
		assert_in_range(++victim.writes, 1, 20);
		assert_int_equal(child_run(write_to_both, &victim), -SIGKILL);
		db = connect_file(victim.fix, "main.db");
		assert_intact(db);
		disconnect(db);
		db = connect_volume(victim.fix, "");
		changed = query_number(db, "SELECT sum(data = noise(1, 3000)) FROM t");
		disconnect(db);
	}
	assert_int_equal(changed, PLAIN_ROWS);
	assert_true(times_logged(SQLITE_NOTICE_RECOVER_ROLLBACK) > rollbacks);
}

int main(void)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2 },
		{ .level = PMRAID_LEVEL_1, .members = 2 },
		{ .level = PMRAID_LEVEL_5, .members = 3, .quick = true },
	};
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(commits_on_page_strips_survive_kills),
		FIXTURE_TEST(a_reused_wal_brings_back_nothing_old),
		FIXTURE_TEST(a_transaction_with_a_file_is_whole_on_the_volume),
	};

	load_module();
	return RUN_FOR_SHAPES(commits_survive_kills, shapes) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
