/* SPDX-License-Identifier: BSD-3-Clause */
/* A database that must not open says why, and leaves the volume as it was. */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "ledger.h"
#include "process.h"

/* Return: NULL, or the first failure on the way to an open database. */
static char *try_uri(const char *uri)
{
	struct database database;
	struct fs *fs = NULL;
	char *error = fs_open(&fs, uri, NULL, NULL);

	if (!error)
		error = database_open(&database, fs, DB_PATH, "");
	if (!error)
		database_close(&database);
	fs_close(fs);
	return error;
}

#define try_volume(fix, query) try_uri(volume_uri(fix, query).text)

static void make_database(struct fixture *fix, struct ledger *ledger)
{
	struct fs *fs = mount_volume(fix, "");
	struct database database;

	assert_done(database_open(&database, fs, DB_PATH, ""));
	ledger_fill(ledger, &database, 20);
	database_close(&database);
	fs_close(fs);
}

static int line[2];

static int hold_database(void *fix)
{
	struct ledger ledger = { 0 };
	struct database database;

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	assert_done(database_open(&database, mount_volume(fix, ""), DB_PATH, ""));
	ledger_fill(&ledger, &database, 1);
	assert_sys(write(line[1], "", 1));
	return pause();
}

/* This test comes first, as RocksDB cannot be used in the child of a process that has used it. */
static void another_process_holds_the_volume_until_it_dies(void **state)
{
	struct ledger ledger = { .begun = { 1, 1 }, .done = { 1, 1 } };
	struct fs *fs;
	pid_t holder;
	char ready;

	make_volume(*state);
	assert_sys(pipe(line));
	holder = child_start(hold_database, *state);
	close(line[1]);
	assert_int_equal(read(line[0], &ready, 1), 1);
	close(line[0]);
	assert_fails(try_volume(*state, ""), "in use");
	assert_sys(kill(holder, SIGKILL));
	assert_int_equal(child_wait(holder), -SIGKILL);
	fs = mount_volume(*state, "");
	assert_holds(&ledger, fs, DB_PATH);
	fs_close(fs);
}

/* Other programs leave their first bytes blank: ext4 a KiB, ZFS 16 and Btrfs 64. */
static void a_volume_with_other_data_is_left_alone(void **state)
{
	static const uint64_t offsets[] = { 0, KIB, 16 * KIB, 64 * KIB };
	struct fixture *fix = *state;

	make_volume(fix);
	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		uint64_t digest;

		fixture_open(fix, 0);
		assert_ok(pmraid_zero(fix->vol, MIB, 0, 0));
		assert_ok(pmraid_write(fix->vol, "precious", 8, offsets[i], 0));
		fixture_close(fix);
		digest = scratch_data_digest(fix->dir.text);
		assert_fails(try_volume(fix, ""), "other data");
		assert_int_equal(scratch_data_digest(fix->dir.text), digest);
	}
}

static void a_bad_uri_is_named(void **state)
{
	static const struct {
		const char *query, *said;
	} bad[] = {
		{ "?degrade=1", "degrade" },
		{ "?degraded=maybe", "maybe" },
		{ "?degraded=1&fast=1", "fast" },
		{ "/absent", "/absent" },
	};
	struct fixture *fix = *state;
	uint64_t digest;

	assert_fails(try_volume(fix, ""), fix->dir.text);
	make_volume(fix);
	digest = scratch_digest(fix->dir.text);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_fails(try_volume(fix, bad[i].query), bad[i].said);
	assert_fails(try_uri("pmraid://"), "pmraid://");
	assert_fails(try_uri("pmraid://uuid=12"), "not a UUID");
	assert_fails(try_uri("pmraid://name="), "needs the name");
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_done(try_volume(fix, "?degraded=0"));
}

static void a_missing_member_needs_consent(void **state)
{
	struct fixture *fix = *state;
	struct ledger ledger = { .seed = test_seed() };
	uint64_t digest;
	struct fs *fs;

	make_volume(fix);
	make_database(fix, &ledger);
	assert_sys(unlink(fix->members[1]));
	digest = scratch_digest(fix->dir.text);
	assert_fails(try_volume(fix, ""), "degraded=1");
	assert_fails(try_volume(fix, "?degraded=0"), "degraded=1");
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	fs = mount_volume(fix, DEGRADED);
	assert_holds(&ledger, fs, DB_PATH);
	fs_close(fs);

	assert_sys(unlink(fix->members[0]));
	assert_fails(try_volume(fix, DEGRADED), "IO error");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(another_process_holds_the_volume_until_it_dies),
		FIXTURE_TEST(a_volume_with_other_data_is_left_alone),
		FIXTURE_TEST(a_bad_uri_is_named),
		FIXTURE_TEST(a_missing_member_needs_consent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
