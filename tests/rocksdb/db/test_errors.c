/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume that is full, or has failed, under an open database. No flush runs unasked: on any file
 * system, RocksDB 7.8 cannot resume from an error that comes while a flush is waiting to start.
 */
#include <poll.h>
#include <stdio.h>

#include "injury.h"
#include "ledger.h"

#define BATCHES 40
#define NAP_MS 50
#define NO_SPACE "IO error: No space left"

struct scene {
	struct fs *fs;
	struct database database;
	struct ledger ledger;
};

/* RocksDB's own recovery waits until a whole memtable would fit. */
static void set_scene(struct scene *scene, struct fixture *fix, bool auto_recovery)
{
	rocksdb_options_t *options;

	make_volume(fix);
	*scene = (struct scene){ .fs = mount_volume(fix, ""), .ledger.seed = rng_next(&fix->rng) };
	options = make_options(scene->fs, ROOMY ";write_buffer_size=8M");
	if (!auto_recovery)
		options_forbid_auto_recovery(options);
	assert_done(database_open_with(&scene->database, options, DB_PATH));
	ledger_fill(&scene->ledger, &scene->database, BATCHES);
}

/* The database takes more writes, and has them all when the volume is next opened. */
static void end_scene(struct scene *scene, struct fixture *fix)
{
	ledger_fill(&scene->ledger, &scene->database, BATCHES);
	database_close(&scene->database);
	fs_close(scene->fs);
	scene->fs = mount_volume(fix, "");
	assert_holds(&scene->ledger, scene->fs, DB_PATH);
	fs_close(scene->fs);
}

/* Fills the volume with ever smaller files. */
static void add_ballast(struct fs *fs)
{
	static unsigned files;

	for (uint64_t bytes = 4 * MIB; bytes >= KIB;) {
		char path[32], *error;

		(void)snprintf(path, sizeof(path), "/%u.ballast", files++);
		error = fs_write_file(fs, path, bytes);
		if (!error)
			continue;
		assert_fails(error, NO_SPACE);
		bytes /= 4;
	}
}

static void write_until_refused(struct scene *scene, const char *said)
{
	char *error = NULL;

	for (unsigned i = 0; !error && i < 100 * BATCHES; i++)
		error = ledger_write(&scene->ledger, &scene->database, i % WRITERS, i % 3);
	assert_fails(error, said);
}

static void a_full_volume_resumes_after_deletes(void **state)
{
	struct scene scene;

	set_scene(&scene, *state, false);
	for (unsigned round = 0; round < 3; round++) {
		add_ballast(scene.fs);
		/* A flush first makes a new WAL, whose failure RocksDB would take as fatal. */
		if (!round)
			assert_fails(database_flush(&scene.database), NO_SPACE);
		write_until_refused(&scene, NO_SPACE);
		assert_done(ledger_check(&scene.ledger, &scene.database));
		assert_done(fs_remove(scene.fs, "/", ".ballast"));
		assert_done(db_resume(scene.database.db));
		ledger_fill(&scene.ledger, &scene.database, BATCHES);
		assert_done(ledger_check(&scene.ledger, &scene.database));
	}
	end_scene(&scene, *state);
}

/* RocksDB asks the file system for its free space every 5 seconds. */
static void a_full_volume_resumes_by_itself_after_a_grow(void **state)
{
	struct pmraid_grow_opts longer = { .sz = sizeof(longer), .member_bytes = 48 * MIB };
	struct scene scene;
	struct pmraid *vol;

	set_scene(&scene, *state, true);
	add_ballast(scene.fs);
	write_until_refused(&scene, NO_SPACE);
	vol = reach_volume(*state);
	assert_ok(pmraid_grow(vol, &longer));
	assert_ok(pmraid_wait(vol, WAIT_MS));
	assert_ok(pmraid_close(vol));
	for (unsigned waited_ms = 0; waited_ms < WAIT_MS; waited_ms += NAP_MS) {
		char *error = ledger_write(&scene.ledger, &scene.database, 0, true);

		if (!error)
			break;
		assert_fails(error, NO_SPACE);
		(void)poll(NULL, 0, NAP_MS);
	}
	end_scene(&scene, *state);
}

static void a_volume_that_was_closed_full_opens_for_deletes(void **state)
{
	struct scene scene;

	set_scene(&scene, *state, false);
	add_ballast(scene.fs);
	write_until_refused(&scene, NO_SPACE);
	database_close(&scene.database);
	add_ballast(scene.fs);
	fs_close(scene.fs);

	scene.fs = mount_volume(*state, "");
	assert_fails(database_open(&scene.database, scene.fs, DB_PATH, ""), NO_SPACE);
	assert_done(fs_remove(scene.fs, "/", ".ballast"));
	assert_done(database_open(&scene.database, scene.fs, DB_PATH, ""));
	assert_done(ledger_check(&scene.ledger, &scene.database));
	end_scene(&scene, *state);
}

static void too_many_losses_fail_reads_and_writes_but_not_the_process(void **state)
{
	struct fixture *fix = *state;
	struct scene scene;

	set_scene(&scene, fix, true);
	assert_done(database_flush(&scene.database));
	file_resize(fix->members[0], 0);
	file_resize(fix->members[1], 0);
	assert_fails(ledger_check(&scene.ledger, &scene.database), "IO error");
	write_until_refused(&scene, "IO error");
	database_close(&scene.database);
	fs_close(scene.fs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_full_volume_resumes_after_deletes),
		FIXTURE_TEST(a_full_volume_resumes_by_itself_after_a_grow),
		FIXTURE_TEST(a_volume_that_was_closed_full_opens_for_deletes),
		FIXTURE_TEST(too_many_losses_fail_reads_and_writes_but_not_the_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
