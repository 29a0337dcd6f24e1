/* SPDX-License-Identifier: BSD-3-Clause */
/* RocksDB as the volume's holder. */
#include <string.h>

#include "../rocksdb/db/bridge.h"
#include "trial.h"

static struct fs *fs;
static rocksdb_t *db;

/* A status is its kind, a colon and the message. */
static bool is_ok(struct trial *trial, char *status)
{
	if (!status)
		return true;
	refused(trial, format_text("%.*s", (int)strcspn(status, ":"), status).text, status);
	free(status);
	return false;
}

static bool open_database(struct trial *trial, bool readonly)
{
	struct path uri =
		format_text("pmraid://%s?timeout=%ums&degraded=%d&readonly=%d",
			    names_joined(trial).text, PATIENCE_MS, trial->lacks_member, readonly);
	rocksdb_options_t *options;
	char *status = NULL;

	if (!is_ok(trial, fs_open(&fs, uri.text, NULL, NULL)))
		return false;
	options = rocksdb_options_create();
	rocksdb_options_set_env(options, fs_env(fs));
	rocksdb_options_set_create_if_missing(options, 1);
	rocksdb_options_set_max_file_opening_threads(options, 1);
	rocksdb_options_set_write_buffer_size(options, 128 * KIB);
	options_forbid_auto_recovery(options);
	db = readonly ? rocksdb_open_for_read_only(options, "/db", 0, &status)
		      : rocksdb_open(options, "/db", &status);
	rocksdb_options_destroy(options);
	return is_ok(trial, status);
}

/* It ends with a flush, so that reads come from the volume and not from memory. */
static bool write_records(struct trial *trial)
{
	rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();
	rocksdb_flushoptions_t *flush = rocksdb_flushoptions_create();
	char value[RECORD_BYTES];
	char *status = NULL;

	for (unsigned key = 0; !status && key < RECORDS; key++) {
		uint64_t seed = rng_next(&trial->fix->rng);

		if (key && trial->seeds[key] && seed % 3)
			continue;
		record_fill(seed, value);
		rocksdb_put(db, options, (char *)&key, sizeof(key), value, sizeof(value), &status);
		if (!status)
			trial->seeds[key] = seed;
	}
	if (!status)
		rocksdb_flush(db, flush, &status);
	rocksdb_flushoptions_destroy(flush);
	rocksdb_writeoptions_destroy(options);
	return is_ok(trial, status);
}

static void check_records(struct trial *trial)
{
	rocksdb_readoptions_t *options = rocksdb_readoptions_create();
	char value[RECORD_BYTES];

	rocksdb_readoptions_set_fill_cache(options, 0);
	for (unsigned key = 0; key < RECORDS; key++) {
		char *status = NULL;
		size_t len = 0;
		char *got = rocksdb_get(db, options, (char *)&key, sizeof(key), &len, &status);

		if (status || !got)
			fail_test("key %u: %s", key, status ? status : "not found");
		record_fill(trial->seeds[key], value);
		assert_int_equal(len, RECORD_BYTES);
		assert_int_equal(memcmp(got, value, RECORD_BYTES), 0);
		free(got);
	}
	rocksdb_readoptions_destroy(options);
}

static void close_database(struct trial *trial)
{
	(void)trial;
	if (db)
		rocksdb_close(db);
	if (fs)
		fs_close(fs);
	db = NULL;
	fs = NULL;
}

const struct holder rocksdb_holder = { open_database,  write_records,	  check_records,
				       close_database, .is_engine = true, .is_database = true };
