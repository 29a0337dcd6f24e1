/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RocksDB on a fixture's volume. A call that returns a string gives NULL, or RocksDB's status for
 * free(); any other fails the test if it fails.
 */
#ifndef ROCKSDB_HARNESS_H
#define ROCKSDB_HARNESS_H

#include "bridge.h"
#include "fixture.h"

#define FAMILIES 2
#define DEGRADED "?degraded=1"
#define DB_PATH "/db"
/* Nothing is flushed or compacted unasked. */
#define ROOMY "write_buffer_size=64M;max_total_wal_size=1G;disable_auto_compactions=true"
/* RocksDB 7.8 recycles no WAL in a stricter mode of recovery. */
#define RECYCLING "recycle_log_file_num=2;wal_recovery_mode=kSkipAnyCorruptedRecords"

#define assert_done(call) check_status((call), NULL, #call, __FILE__, __LINE__)
#define assert_fails(call, text) check_status((call), (text), #call, __FILE__, __LINE__)
/* Calls a function of the C API, whose last argument it adds. */
#define assert_call(function, ...)                                                                 \
	do {                                                                                       \
		char *call_error = NULL;                                                           \
                                                                                                   \
		function(__VA_ARGS__, &call_error);                                                \
		check_status(call_error, NULL, #function, __FILE__, __LINE__);                     \
	} while (0)
/* Frees @status, which must mention @text, or be NULL if that is. */
void check_status(char *status, const char *text, const char *call, const char *file, int line);

struct database {
	rocksdb_t *db;
	rocksdb_options_t *options;
	rocksdb_column_family_handle_t *families[FAMILIES];
	unsigned family_count;
};

/* Makes a volume and leaves it closed. Without a shape, the fixture gets level 5. */
void make_volume(struct fixture *fix);
/* The URI of the fixture's directory. @query is empty, or starts with '?'. */
struct path volume_uri(const struct fixture *fix, const char *query);
struct fs *mount_volume(const struct fixture *fix, const char *query);
/* Reaches the volume as the tools do, whether or not RocksDB holds it. */
struct pmraid *reach_volume(const struct fixture *fix);
uint64_t free_bytes(struct fs *fs);
unsigned count_files(struct fs *fs, const char *dir, const char *suffix);

/*
 * Opens or makes a database whose memtables, tables and manifests are tiny.
 * @fs: NULL for RocksDB's default
 * @settings: further options, as RocksDB's text
 */
char *database_open(struct database *database, struct fs *fs, const char *path,
		    const char *settings);
/* The same in two steps. The second takes the options over. */
rocksdb_options_t *make_options(struct fs *fs, const char *settings);
char *database_open_with(struct database *database, rocksdb_options_t *options, const char *path);
void database_close(struct database *database);
char *database_flush(struct database *database);
void database_compact(struct database *database);

#endif
