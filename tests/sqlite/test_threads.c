/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads with a connection each move money between accounts, while a member is replaced. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "growth.h"

#define THREADS 4
#define ACCOUNTS 300
#define TRANSFERS 100
#define WAIT_MS 120000

struct teller {
	pthread_t thread;
	const struct fixture *fix;
	const char *settings;
	struct rng rng;
	unsigned transfers;
	char error[256];
};

static atomic_bool repaired;
static atomic_uint commits;

/* SQLite reads its WAL index without a lock, on purpose, and the sanitizer sees that in memcpy. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
	return "called_from_lib:libsqlite3.so\n";
}

static int wait_for_lock(void *arg, int times)
{
	(void)arg;
	usleep(200);
	return times < WAIT_MS * 5;
}

static int expect_zero(void *arg, int columns, char **values, char **names)
{
	(void)arg;
	(void)columns;
	(void)names;
	return strtoll(values[0], NULL, 10) != 0;
}

static int transfer(struct teller *teller, sqlite3 *db)
{
	unsigned from = (unsigned)rng_below(&teller->rng, ACCOUNTS);
	unsigned to = (unsigned)rng_below(&teller->rng, ACCOUNTS);
	unsigned rewritten = rng_below(&teller->rng, 16) ? 1 : ACCOUNTS;
	bool keeps = rng_below(&teller->rng, 8);
	int rc = try_sql(db,
			 "BEGIN IMMEDIATE; UPDATE accounts SET balance = balance - 7 WHERE id = %u;"
			 "UPDATE accounts SET notes = noise(id + %u, 3000) WHERE id < %u;"
			 "UPDATE accounts SET balance = balance + 7 WHERE id = %u;"
			 "UPDATE tally SET transfers = transfers + 1; %s",
			 from, from, rewritten, to, keeps ? "COMMIT" : "ROLLBACK");

	teller->transfers += keeps;
	commits += keeps;
	return rc ? rc
		  : sqlite3_exec(db, "SELECT sum(balance) FROM accounts", expect_zero, NULL, NULL);
}

static int serve_a_while(struct teller *teller)
{
	sqlite3 *db;
	int rc = try_connect(&db, "file:%s?vfs=pmraid", teller->fix->dir.text);

	if (!rc)
		rc = sqlite3_busy_handler(db, wait_for_lock, NULL);
	if (!rc)
		rc = try_sql(db, "%s", teller->settings);
	for (unsigned i = 0; i < 10 && !rc; i++)
		rc = transfer(teller, db);
	/* SQLite starts a WAL again only when nobody uses it, so this one could fill the volume. */
	if (!rc)
		rc = try_sql(db, "PRAGMA wal_checkpoint(RESTART)");
	if (rc)
		snprintf(teller->error, sizeof(teller->error), "%s",
			 db ? sqlite3_errmsg(db) : sqlite3_errstr(rc));
	sqlite3_close(db);
	return rc;
}

static void *serve(void *arg)
{
	struct teller *teller = arg;

	while (teller->transfers < test_rounds(TRANSFERS) || !repaired)
		if (serve_a_while(teller))
			break;
	commits += UINT16_MAX; /* nobody is to wait for this thread's */
	return NULL;
}

static void await_commits(void)
{
	for (unsigned start = commits; commits < start + 10 && commits < UINT16_MAX;)
		usleep(1000);
}

/* As the pmraid tool does it. */
static int replace_member(struct fixture *fix)
{
	struct path successor = path_join(fix->dir.text, "successor");
	struct pmraid *control = NULL;
	int err = open_members(&control, fix->members, fix->shape.members, PMRAID_OPEN_CONTROL);

	await_commits();
	err = err ? err : pmraid_fail(control, 1);
	await_commits();
	err = err ? err : pmraid_limit_rate(control, 128 * MIB);
	err = err ? err : pmraid_replace(control, 1, successor.text, 0);
	err = err ? err : pmraid_wait(control, WAIT_MS);
	pmraid_close(control);
	return err;
}

static void check_books(sqlite3 *db, unsigned transfers)
{
	assert_intact(db);
	assert_int_equal(query_number(db, "SELECT sum(balance) FROM accounts"), 0);
	assert_int_equal(query_number(db, "SELECT transfers FROM tally"), transfers);
	disconnect(db);
}

static void run_bank(struct fixture *fix, const char *journal_mode)
{
	static const char *const settings[THREADS] = {
		"", "PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 20",
		"PRAGMA cache_size = 10", "PRAGMA synchronous = NORMAL"
	};
	struct teller tellers[THREADS];
	unsigned transfers = 0;
	sqlite3 *db;
	int err;

	make_volume(fix, PMRAID_LEVEL_5, 3);
	db = connect_volume(fix, "");
	run_sql(db,
		"PRAGMA journal_mode = %s; CREATE TABLE tally AS SELECT 0 AS transfers;"
		"CREATE TABLE accounts(id INTEGER PRIMARY KEY, balance, notes);"
		"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
		"INSERT INTO accounts SELECT i, 0, noise(i, 3000) FROM n",
		journal_mode, ACCOUNTS);
	repaired = false;
	commits = 0;
	for (unsigned i = 0; i < THREADS; i++) {
		tellers[i] = (struct teller){ .fix = fix,
					      .settings = settings[i],
					      .rng = rng_stream(rng_next(&fix->rng)) };
		assert_int_equal(pthread_create(&tellers[i].thread, NULL, serve, &tellers[i]), 0);
	}
	err = replace_member(fix);
	repaired = true;
	for (unsigned i = 0; i < THREADS; i++)
		pthread_join(tellers[i].thread, NULL);
	assert_ok(err);
	for (unsigned i = 0; i < THREADS; i++) {
		assert_string_equal(tellers[i].error, "");
		transfers += tellers[i].transfers;
	}
	assert_state(db, "healthy");
	check_books(db, transfers);

	/* Now the successor is needed. */
	assert_sys(unlink(fix->members[0]));
	assert_sys(unlink(fix->members[1]));
	check_books(connect_volume(fix, "&degraded=1"), transfers);
}

static void with_a_rollback_journal(void **state)
{
	run_bank(*state, "DELETE");
}

static void with_a_wal(void **state)
{
	run_bank(*state, "WAL");
}

static void *serve_requests(void *arg)
{
	struct teller *teller = arg;

	while (!*teller->error && (!repaired || teller->transfers < TRANSFERS)) {
		sqlite3 *db;
		int rc = try_connect(&db, "file:%s?vfs=pmraid", teller->fix->dir.text);

		if (!rc)
			rc = try_sql(db, "SELECT * FROM t");
		if (rc)
			snprintf(teller->error, sizeof(teller->error), "%s; %s", sqlite3_errstr(rc),
				 pmraid_errormsg());
		sqlite3_close(db);
		teller->transfers++;
	}
	return NULL;
}

/* There is no busy handler, so a connection that took the volume for another's would fail. */
static void connections_come_and_go_while_the_members_change(void **state)
{
	struct fixture *fix = *state;
	struct teller tellers[2];
	sqlite3 *keeper;

	make_volume(fix, PMRAID_LEVEL_5, 3);
	keeper = connect_volume(fix, "");
	run_sql(keeper, "CREATE TABLE t(n)");
	repaired = false;
	for (size_t i = 0; i < COUNT_OF(tellers); i++) {
		tellers[i] = (struct teller){ .fix = fix };
		assert_int_equal(
			pthread_create(&tellers[i].thread, NULL, serve_requests, &tellers[i]), 0);
	}
	grow_held(fix, STEP);
	fixture_open(fix, PMRAID_OPEN_CONTROL);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_ok(pmraid_spare_add(fix->vol, path_join(fix->dir.text, "spare").text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_replace(fix->vol, 1, path_join(fix->dir.text, "next").text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	fixture_close(fix);
	repaired = true;
	for (size_t i = 0; i < COUNT_OF(tellers); i++)
		pthread_join(tellers[i].thread, NULL);
	for (size_t i = 0; i < COUNT_OF(tellers); i++)
		assert_string_equal(tellers[i].error, "");
	disconnect(keeper);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(with_a_rollback_journal),
		FIXTURE_TEST(with_a_wal),
		FIXTURE_TEST(connections_come_and_go_while_the_members_change),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
