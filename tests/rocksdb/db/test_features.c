/* SPDX-License-Identifier: BSD-3-Clause */
/* What RocksDB does with files beyond appending to them: links, copies, reuse and locks. */
#include <string.h>

#include "ledger.h"

#define BATCHES 60

/* An open database that has tables, and batches that are only in its WAL. */
struct scene {
	struct fs *fs;
	struct database database;
	struct ledger ledger;
	uint64_t first_free_bytes;
};

static void set_scene(struct scene *scene, struct fixture *fix, const char *settings)
{
	make_volume(fix);
	*scene = (struct scene){ .fs = mount_volume(fix, ""), .ledger.seed = rng_next(&fix->rng) };
	scene->first_free_bytes = free_bytes(scene->fs);
	assert_done(database_open(&scene->database, scene->fs, DB_PATH, settings));
	ledger_fill(&scene->ledger, &scene->database, BATCHES);
	assert_done(database_flush(&scene->database));
	ledger_fill(&scene->ledger, &scene->database, 1);
}

/* For a scene whose database is closed. */
static void end_scene(struct scene *scene)
{
	assert_done(fs_remove(scene->fs, "/", ""));
	assert_int_equal(free_bytes(scene->fs), scene->first_free_bytes);
	fs_close(scene->fs);
}

static void remount(struct scene *scene, struct fixture *fix)
{
	fs_close(scene->fs);
	scene->fs = mount_volume(fix, "");
}

static void every_way_of_using_files_gives_the_same_data(void **state)
{
	static const char *const settings[] = {
		"allow_mmap_reads=true",
		"allow_mmap_writes=true",
		"use_direct_reads=true;use_direct_io_for_flush_and_compaction=true",
		"use_fsync=true;bytes_per_sync=16K;wal_bytes_per_sync=16K",
		"manual_wal_flush=true;track_and_verify_wals_in_manifest=true",
		"wal_dir=/wal;db_log_dir=/logs;WAL_size_limit_MB=1",
		"enable_blob_files=true;min_blob_size=1K;enable_blob_garbage_collection=true",
		"max_open_files=20;compaction_readahead_size=64K;paranoid_file_checks=true",
		"compaction_style=kCompactionStyleUniversal;max_subcompactions=2",
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		struct scene scene;

		print_message("%s\n", settings[i]);
		set_scene(&scene, *state, settings[i]);
		assert_done(ledger_check(&scene.ledger, &scene.database));
		database_close(&scene.database);
		remount(&scene, *state);
		assert_done(database_open(&scene.database, scene.fs, DB_PATH, settings[i]));
		database_compact(&scene.database);
		assert_done(ledger_check(&scene.ledger, &scene.database));
		database_close(&scene.database);
		end_scene(&scene);
	}
}

static void count_reuse(void *arg, enum fs_call call, const char *path)
{
	(void)path;
	*(atomic_uint *)arg += call == FS_REUSE;
}

/* The last WAL gets less than it held before, and its old records must not come back. */
static void a_recycled_wal_holds_only_its_new_records(void **state)
{
	struct fixture *fix = *state;
	struct ledger ledger = { .seed = rng_next(&fix->rng) };
	struct database database;
	atomic_uint reused = 0;
	struct fs *fs = NULL;

	make_volume(fix);
	assert_done(fs_open(&fs, volume_uri(fix, "").text, count_reuse, &reused));
	assert_done(database_open(&database, fs, DB_PATH, RECYCLING ";" ROOMY));
	for (unsigned batches = 32; batches; batches /= 2) {
		assert_done(database_flush(&database));
		ledger_fill(&ledger, &database, batches);
	}
	database_close(&database);
	fs_close(fs);
	assert_true(reused > 0);
	fs = mount_volume(fix, "");
	assert_done(database_open(&database, fs, DB_PATH, RECYCLING));
	assert_done(ledger_check(&ledger, &database));
	database_close(&database);
	fs_close(fs);
}

static void a_checkpoint_outlives_its_database(void **state)
{
	rocksdb_checkpoint_t *checkpoint;
	rocksdb_options_t *options;
	struct ledger then;
	struct scene scene;
	char *error = NULL;

	set_scene(&scene, *state, "");
	checkpoint = rocksdb_checkpoint_object_create(scene.database.db, &error);
	assert_done(error);
	assert_call(rocksdb_checkpoint_create, checkpoint, "/flushed", 0);
	then = scene.ledger;
	ledger_fill(&scene.ledger, &scene.database, 1);
	assert_call(rocksdb_checkpoint_create, checkpoint, "/with-wal", UINT64_MAX);
	rocksdb_checkpoint_create(checkpoint, "/flushed", 0, &error);
	assert_fails(error, "exists");
	rocksdb_checkpoint_object_destroy(checkpoint);
	database_compact(&scene.database);
	database_close(&scene.database);
	options = rocksdb_options_create();
	rocksdb_options_set_env(options, fs_env(scene.fs));
	assert_call(rocksdb_destroy_db, options, DB_PATH);
	rocksdb_options_destroy(options);

	remount(&scene, *state);
	assert_int_equal(count_files(scene.fs, "/", ""), 2);
	assert_holds(&scene.ledger, scene.fs, "/with-wal");
	assert_done(fs_remove(scene.fs, "/", "with-wal"));
	assert_holds(&then, scene.fs, "/flushed");
	end_scene(&scene);
}

/* RocksDB restores from @backups to @target. Either may be NULL, for the default file system. */
static rocksdb_backup_engine_t *open_backups(struct fs *backups, const char *dir, struct fs *target)
{
	static rocksdb_env_t *kernel;
	rocksdb_backup_engine_options_t *options = rocksdb_backup_engine_options_create(dir);
	rocksdb_backup_engine_t *engine;
	char *error = NULL;

	if (!kernel)
		kernel = rocksdb_create_default_env();
	rocksdb_backup_engine_options_set_env(options, backups ? fs_env(backups) : kernel);
	engine = rocksdb_backup_engine_open_opts(options, target ? fs_env(target) : kernel, &error);
	rocksdb_backup_engine_options_destroy(options);
	assert_done(error);
	return engine;
}

static void restore(rocksdb_backup_engine_t *engine, uint32_t id, const char *path)
{
	rocksdb_restore_options_t *options = rocksdb_restore_options_create();

	assert_call(rocksdb_backup_engine_verify_backup, engine, id);
	assert_call(rocksdb_backup_engine_restore_db_from_backup, engine, path, path, options, id);
	rocksdb_restore_options_destroy(options);
}

/* Two backups, which share tables, come back on the volume and on the default file system. */
static void back_up_and_restore(struct fixture *fix, bool on_volume)
{
	struct path outside = path_join(fix->dir.text, "restored");
	struct path kept = on_volume ? path_join("", "kept") : path_join(fix->dir.text, "kept");
	rocksdb_backup_engine_t *engine;
	struct ledger first;
	struct scene scene;

	set_scene(&scene, fix, "");
	engine = open_backups(on_volume ? scene.fs : NULL, kept.text, scene.fs);
	assert_call(rocksdb_backup_engine_create_new_backup, engine, scene.database.db);
	first = scene.ledger;
	ledger_fill(&scene.ledger, &scene.database, 3);
	assert_call(rocksdb_backup_engine_create_new_backup_flush, engine, scene.database.db, true);
	rocksdb_backup_engine_close(engine);
	database_close(&scene.database);
	assert_int_equal(file_exists(kept.text), !on_volume);

	remount(&scene, fix);
	engine = open_backups(on_volume ? scene.fs : NULL, kept.text, scene.fs);
	restore(engine, 1, DB_PATH);
	assert_holds(&first, scene.fs, DB_PATH);
	assert_call(rocksdb_backup_engine_purge_old_backups, engine, 1);
	restore(engine, 2, "/restored");
	assert_holds(&scene.ledger, scene.fs, "/restored");
	rocksdb_backup_engine_close(engine);

	engine = open_backups(on_volume ? scene.fs : NULL, kept.text, NULL);
	restore(engine, 2, outside.text);
	rocksdb_backup_engine_close(engine);
	assert_holds(&scene.ledger, NULL, outside.text);
	end_scene(&scene);
}

static void backups_are_kept_on_the_volume(void **state)
{
	back_up_and_restore(*state, true);
}

static void backups_are_kept_on_the_default_file_system(void **state)
{
	back_up_and_restore(*state, false);
}

static void assert_value(struct database *database, const char *key, const char *value)
{
	rocksdb_readoptions_t *options = rocksdb_readoptions_create();
	char *error = NULL;
	size_t len = 0;
	char *found = rocksdb_get(database->db, options, key, strlen(key), &len, &error);

	assert_done(error);
	assert_int_equal(len, strlen(value));
	assert_memory_equal(found, value, len);
	free(found);
	rocksdb_readoptions_destroy(options);
}

static void ingest(struct database *database, const char *key, const char *value, bool move)
{
	rocksdb_ingestexternalfileoptions_t *how = rocksdb_ingestexternalfileoptions_create();
	rocksdb_envoptions_t *options = rocksdb_envoptions_create();
	rocksdb_sstfilewriter_t *writer = rocksdb_sstfilewriter_create(options, database->options);
	const char *path = "/external.sst";

	assert_call(rocksdb_sstfilewriter_open, writer, path);
	assert_call(rocksdb_sstfilewriter_put, writer, key, strlen(key), value, strlen(value));
	assert_call(rocksdb_sstfilewriter_finish, writer);
	rocksdb_sstfilewriter_destroy(writer);
	rocksdb_envoptions_destroy(options);
	rocksdb_ingestexternalfileoptions_set_move_files(how, move);
	assert_call(rocksdb_ingest_external_file, database->db, &path, 1, how);
	rocksdb_ingestexternalfileoptions_destroy(how);
}

/* A table that replaces a key needs a sequence number, which RocksDB may write into it in place. */
static void external_tables_are_copied_or_moved_in(void **state)
{
	struct scene scene;

	set_scene(&scene, *state, "");
	ingest(&scene.database, "copied", "old", false);
	ingest(&scene.database, "copied", "new", false);
	assert_int_equal(count_files(scene.fs, "/", ".sst"), 1);
	ingest(&scene.database, "moved", "old", true);
	ingest(&scene.database, "moved", "newer", true);
	assert_int_equal(count_files(scene.fs, "/", ".sst"), 0);
	database_close(&scene.database);
	remount(&scene, *state);
	assert_done(database_open(&scene.database, scene.fs, DB_PATH, ""));
	assert_value(&scene.database, "copied", "new");
	assert_value(&scene.database, "moved", "newer");
	database_close(&scene.database);
	end_scene(&scene);
}

static void a_dropped_column_family_gives_its_space_back(void **state)
{
	rocksdb_flushoptions_t *flush = rocksdb_flushoptions_create();
	rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();
	rocksdb_column_family_handle_t *family;
	char *value = must_alloc(16 * MIB), *error = NULL;
	struct scene scene;

	set_scene(&scene, *state, "");
	family = rocksdb_create_column_family(scene.database.db, scene.database.options, "third",
					      &error);
	assert_done(error);
	rocksdb_writeoptions_disable_WAL(options, true);
	assert_call(rocksdb_put_cf, scene.database.db, options, family, "k", 1, value, 16 * MIB);
	assert_call(rocksdb_flush_cf, scene.database.db, flush, family);
	assert_true(free_bytes(scene.fs) < scene.first_free_bytes - 16 * MIB);
	assert_call(rocksdb_drop_column_family, scene.database.db, family);
	rocksdb_column_family_handle_destroy(family);
	database_close(&scene.database);
	assert_holds(&scene.ledger, scene.fs, DB_PATH);
	assert_true(free_bytes(scene.fs) > scene.first_free_bytes - 16 * MIB);
	end_scene(&scene);
	rocksdb_writeoptions_destroy(options);
	rocksdb_flushoptions_destroy(flush);
	free(value);
}

static void a_database_opens_once_but_a_volume_holds_many(void **state)
{
	struct ledger other_ledger = { .seed = test_seed() };
	struct database other;
	struct scene scene;
	struct fs *again;

	set_scene(&scene, *state, "");
	again = mount_volume(*state, "/");
	assert_fails(database_open(&other, scene.fs, DB_PATH, ""), "lock");
	assert_fails(database_open(&other, again, "//db/", ""), "lock");
	assert_done(database_open(&other, again, "/other", ""));
	ledger_fill(&other_ledger, &other, BATCHES);
	ledger_fill(&scene.ledger, &scene.database, BATCHES);
	database_close(&other);
	database_close(&scene.database);
	assert_holds(&scene.ledger, again, DB_PATH);
	fs_close(again);
	assert_holds(&other_ledger, scene.fs, "/other");
	end_scene(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(every_way_of_using_files_gives_the_same_data),
		FIXTURE_TEST(a_recycled_wal_holds_only_its_new_records),
		FIXTURE_TEST(a_checkpoint_outlives_its_database),
		FIXTURE_TEST(backups_are_kept_on_the_volume),
		FIXTURE_TEST(backups_are_kept_on_the_default_file_system),
		FIXTURE_TEST(external_tables_are_copied_or_moved_in),
		FIXTURE_TEST(a_dropped_column_family_gives_its_space_back),
		FIXTURE_TEST(a_database_opens_once_but_a_volume_holds_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
