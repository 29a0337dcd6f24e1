/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume that fills under a flush or a compaction, while writes and other jobs go on. The way
 * back is a new open: RocksDB 7.8 can wait for ever in DB::Resume(), and in its own recovery.
 */
#include <semaphore.h>
#include <stdio.h>

#include "ledger.h"

#define NO_SPACE "IO error: No space left"
#define BATCHES 40
#define FAILURES 4
#define MOST_ROUNDS 100
/* Enough for the database and its jobs. Taking the rest only once saves time. */
#define WORKING_BYTES (16 * MIB)
/* Less than most tables, which then fail part of the way through. */
#define MOST_LEFT_BYTES (16 * KIB)

/* Takes the free space away from the first job of one kind that begins a table: the victim. */
struct trap {
	struct fs *fs;
	bool compaction;
	uint64_t left_bytes;
	atomic_bool sprung, escaped;
	sem_t ended;
	char *status; /* of the victim's table */
};

static _Thread_local bool is_victim;

static void table_begins(void *arg, bool compaction)
{
	struct trap *trap = arg;
	uint64_t room;

	if (compaction != trap->compaction || atomic_exchange(&trap->sprung, true))
		return;
	is_victim = true;
	/* Other threads take and free space meanwhile, so a file may not fit, or not be enough. */
	for (unsigned i = 0; i < 20 && (room = free_bytes(trap->fs)) > trap->left_bytes; i++) {
		char path[32];

		(void)snprintf(path, sizeof(path), "/%u.ballast", i);
		free(fs_write_file(trap->fs, path, (room - trap->left_bytes + 1) / 2));
	}
}

static void table_ended(void *arg, char *status)
{
	struct trap *trap = arg;

	if (!is_victim) {
		free(status);
		return;
	}
	is_victim = false;
	trap->status = status;
	trap->escaped = !status;
	sem_post(&trap->ended);
}

/* Return: whether the victim failed. Space that another job frees in time may save it. */
static bool write_into_trap(struct trap *trap, struct ledger *ledger)
{
	rocksdb_options_t *options = make_options(trap->fs, "");
	struct database database;
	char *error = NULL;

	assert_sys(sem_init(&trap->ended, 0, 0));
	options_forbid_auto_recovery(options);
	options_watch_tables(options, (struct table_watch){ table_begins, table_ended, trap });
	assert_done(database_open_with(&database, options, DB_PATH));
	for (unsigned i = 0; !error && !trap->escaped; i++)
		error = ledger_write(ledger, &database, i % WRITERS, i % 3);
	if (error)
		assert_fails(error, NO_SPACE);
	assert_true(trap->sprung);
	assert_sys(sem_wait(&trap->ended));
	if (!trap->escaped)
		assert_fails(trap->status, NO_SPACE);
	assert_done(ledger_check(ledger, &database));
	database_close(&database);
	assert_sys(sem_destroy(&trap->ended));
	return !trap->escaped;
}

static void assert_works(struct ledger *ledger, struct fs *fs)
{
	struct database database;

	assert_done(database_open(&database, fs, DB_PATH, "create_if_missing=false"));
	assert_done(ledger_check(ledger, &database));
	ledger_fill(ledger, &database, BATCHES);
	assert_done(database_flush(&database));
	assert_done(ledger_check(ledger, &database));
	database_close(&database);
}

/* An open works out the free space from the files alone, so it would find any that has leaked. */
static struct fs *remount_with_the_same_space(struct fixture *fix, struct fs *fs)
{
	uint64_t before = free_bytes(fs);

	fs_close(fs);
	fs = mount_volume(fix, "");
	assert_int_equal(free_bytes(fs), before);
	return fs;
}

static void fill_under_jobs(struct fixture *fix, bool compaction)
{
	struct ledger ledger = { .seed = rng_next(&fix->rng) };
	uint64_t empty_bytes;
	struct fs *fs;

	make_volume(fix);
	fs = mount_volume(fix, "");
	empty_bytes = free_bytes(fs);
	assert_done(fs_write_file(fs, "/bulk", empty_bytes - WORKING_BYTES));
	for (unsigned round = 0, failures = 0; failures < FAILURES; round++) {
		struct trap trap = { .fs = fs,
				     .compaction = compaction,
				     .left_bytes = rng_below(&fix->rng, MOST_LEFT_BYTES) };

		assert_in_range(round, 0, MOST_ROUNDS);
		failures += write_into_trap(&trap, &ledger);
		if (round % 2)
			fs = remount_with_the_same_space(fix, fs);
		assert_done(fs_remove(fs, "/", ".ballast"));
		assert_works(&ledger, fs);
	}
	assert_done(fs_remove(fs, "/", ""));
	assert_int_equal(free_bytes(fs), empty_bytes);
	fs_close(fs);
}

static void a_volume_that_fills_under_a_flush_loses_no_key_and_no_space(void **state)
{
	fill_under_jobs(*state, false);
}

static void a_volume_that_fills_under_a_compaction_loses_no_key_and_no_space(void **state)
{
	fill_under_jobs(*state, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_volume_that_fills_under_a_flush_loses_no_key_and_no_space),
		FIXTURE_TEST(a_volume_that_fills_under_a_compaction_loses_no_key_and_no_space),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
