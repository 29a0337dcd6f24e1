/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What RocksDB's C API lacks: a file system by its URI, its files, and DB::Resume(). A call that
 * returns a string gives NULL, or RocksDB's status for free().
 */
#ifndef ROCKSDB_BRIDGE_H
#define ROCKSDB_BRIDGE_H

#include <rocksdb/c.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fs;

enum fs_call {
	FS_CREATE,
	FS_REUSE,
	FS_RENAME,
	FS_DELETE
};

/* Is called just before the file system, on any of RocksDB's threads. */
typedef void fs_watch_fn(void *arg, enum fs_call call, const char *path);

/* With a NULL @watch, RocksDB calls the file system directly. */
char *fs_open(struct fs **fs, const char *uri, fs_watch_fn *watch, void *arg);
void fs_close(struct fs *fs);
/* Lasts until fs_close(). */
rocksdb_env_t *fs_env(struct fs *fs);

char *fs_free_bytes(struct fs *fs, uint64_t *bytes);
/* Makes a file of zeros. */
char *fs_write_file(struct fs *fs, const char *path, uint64_t bytes);
/*
 * These two take the names in @dir that end with @suffix. Directories go with all that they hold.
 */
char *fs_count(struct fs *fs, const char *dir, const char *suffix, unsigned *count);
char *fs_remove(struct fs *fs, const char *dir, const char *suffix);

/* Is told of each table that a flush or compaction writes, on that job's thread. */
struct table_watch {
	void (*begins)(void *arg, bool compaction);
	void (*ended)(void *arg, char *status);
	void *arg;
};

void options_watch_tables(rocksdb_options_t *options, struct table_watch watch);
/* Leaves it to db_resume() to end a background error. */
void options_forbid_auto_recovery(rocksdb_options_t *options);
char *db_resume(rocksdb_t *db);

#ifdef __cplusplus
}
#endif

#endif
