/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <stdio.h>
#include <string.h>

/* This mode of recovery forgives only a last record that is cut short, and no wrong byte. */
#define USUAL_SETTINGS                                                                             \
	"create_if_missing=true;create_missing_column_families=true;compression=kNoCompression;"   \
	"write_buffer_size=64K;target_file_size_base=512K;max_bytes_for_level_base=512K;"          \
	"level0_file_num_compaction_trigger=2;level0_slowdown_writes_trigger=5;"                   \
	"level0_stop_writes_trigger=5;max_total_wal_size=512K;max_manifest_file_size=2K;"          \
	"keep_log_file_num=2;max_log_file_size=256K;max_file_opening_threads=1;"                   \
	"delayed_write_rate=1G;enable_write_thread_adaptive_yield=false;"                          \
	"wal_recovery_mode=kTolerateCorruptedTailRecords"

void check_status(char *status, const char *text, const char *call, const char *file, int line)
{
	if (text ? !status || !strstr(status, text) : status != NULL)
		fail_test_at(file, line, "%s gave \"%s\", not \"%s\"", call, status ? status : "OK",
			     text ? text : "OK");
	free(status);
}

void make_volume(struct fixture *fix)
{
	if (!fix->shape.level)
		fix->shape = (struct shape){ .level = PMRAID_LEVEL_5, .members = 3 };
	fixture_create(fix);
	fixture_close(fix);
}

struct path volume_uri(const struct fixture *fix, const char *query)
{
	struct path uri;

	assert_in_range(snprintf(uri.text, sizeof(uri.text), "pmraid://%s%s", fix->dir.text, query),
			1, sizeof(uri.text) - 1);
	return uri;
}

struct fs *mount_volume(const struct fixture *fix, const char *query)
{
	struct fs *fs = NULL;

	assert_done(fs_open(&fs, volume_uri(fix, query).text, NULL, NULL));
	return fs;
}

struct pmraid *reach_volume(const struct fixture *fix)
{
	const char *dir = fix->dir.text;
	struct pmraid *vol;

	assert_ok(open_members(&vol, &dir, 1, PMRAID_OPEN_CONTROL | PMRAID_OPEN_DEGRADED));
	return vol;
}

uint64_t free_bytes(struct fs *fs)
{
	uint64_t bytes = 0;

	assert_done(fs_free_bytes(fs, &bytes));
	return bytes;
}

unsigned count_files(struct fs *fs, const char *dir, const char *suffix)
{
	unsigned count = 0;

	assert_done(fs_count(fs, dir, suffix, &count));
	return count;
}

rocksdb_options_t *make_options(struct fs *fs, const char *settings)
{
	rocksdb_options_t *usual = rocksdb_options_create(), *options = rocksdb_options_create();

	assert_call(rocksdb_get_options_from_string, options, USUAL_SETTINGS, usual);
	assert_call(rocksdb_get_options_from_string, usual, settings, options);
	rocksdb_options_destroy(usual);
	if (fs)
		rocksdb_options_set_env(options, fs_env(fs));
	return options;
}

char *database_open_with(struct database *database, rocksdb_options_t *options, const char *path)
{
	static const char *const names[FAMILIES] = { "default", "other" };
	const rocksdb_options_t *each[FAMILIES] = { options, options };
	char *error = NULL;

	*database = (struct database){ .options = options, .family_count = FAMILIES };
	/* On any file system, RocksDB 7.8 crashes if it recycles the WALs of several families. */
	if (rocksdb_options_get_recycle_log_file_num(options))
		database->family_count = 1;
	database->db = rocksdb_open_column_families(options, path, (int)database->family_count,
						    names, each, database->families, &error);
	if (error)
		rocksdb_options_destroy(options);
	return error;
}

char *database_open(struct database *database, struct fs *fs, const char *path,
		    const char *settings)
{
	return database_open_with(database, make_options(fs, settings), path);
}

void database_close(struct database *database)
{
	for (unsigned i = 0; i < database->family_count; i++)
		rocksdb_column_family_handle_destroy(database->families[i]);
	rocksdb_close(database->db);
	rocksdb_options_destroy(database->options);
}

char *database_flush(struct database *database)
{
	rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
	char *error = NULL;

	for (unsigned i = 0; i < database->family_count && !error; i++)
		rocksdb_flush_cf(database->db, options, database->families[i], &error);
	rocksdb_flushoptions_destroy(options);
	return error;
}

void database_compact(struct database *database)
{
	for (unsigned i = 0; i < database->family_count; i++)
		rocksdb_compact_range_cf(database->db, database->families[i], NULL, 0, NULL, 0);
}
