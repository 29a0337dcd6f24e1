/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A database, its journal and its WAL on one volume. Calls return SQLite's codes, and any thread
 * may make them.
 *
 * Writes gather in DRAM. If a transaction's changes fit one atomic batch, that batch is its commit,
 * and its journal never reaches the volume. If they do not, the journal is stored first, and from
 * there on SQLite's own protocol is what makes the transaction safe.
 */
#ifndef SQLITE_STORE_H
#define SQLITE_STORE_H

#include <pthread.h>

#include "layout.h"
#include "overlay.h"

/* How many of the volume's blocks a flush fetches at once, to compare them with what is pending. */
#define COMPARED_BLOCKS 16

/* Why a store has no handle any more. */
#define TAKEN_AWAY                                                                                 \
	"another process has taken the volume; close this one's read-only connections and open "   \
	"them again"

struct stored_file {
	uint64_t length;	/* as SQLite sees it */
	uint64_t stored_length; /* as the header has it */
	struct overlay pending;
};

struct store {
	pthread_rwlock_t lock;
	struct pmraid *vol;
	struct layout layout;
	/* Of the volume's page strips; 0 if it has none, or the database starts inside a page. */
	uint64_t page_bytes;
	uint64_t atomic_max_bytes;
	unsigned atomic_max_extents;
	bool header_due; /* it must be written before anything else is */
	/* Of the transaction that is under way. */
	unsigned batches;
	bool journalled;
	uint64_t atomic_commits, journal_commits;
	/* Of the WAL: 0 until its header is written; and how long its frames make the database. */
	uint64_t wal_page_bytes, wal_database_bytes;
	struct stored_file files[FILE_KINDS];
	char compared[COMPARED_BLOCKS][BLOCK_BYTES];
};

static inline uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* How much of the volume a file needs. */
static inline uint64_t claim_of(const struct store *store, enum file_kind kind)
{
	const struct stored_file *file = &store->files[kind];

	return file->length > file->stored_length ? file->length : file->stored_length;
}

/* The store does not own the handle. */
int store_init(struct store *store, struct pmraid *vol);
void store_destroy(struct store *store);

/* Fails with `code` if the store has no handle any more. */
int store_check_handle(struct store *store, int code);

uint64_t store_length(struct store *store, enum file_kind kind);
int store_read(struct store *store, enum file_kind kind, char *buf, size_t len, uint64_t offset);
int store_write(struct store *store, enum file_kind kind, const char *buf, size_t len,
		uint64_t offset);
int store_truncate(struct store *store, enum file_kind kind, uint64_t length);

/* For the database, only where it is consistent: at the end of a commit, rollback or checkpoint. */
int store_sync(struct store *store, enum file_kind kind);

/* The transaction has been committed: stores whatever SQLite did not sync. */
int store_commit(struct store *store);

/* The writer has let go: forgets a transaction of which nothing is on the volume. */
void store_abandon(struct store *store);

/* JSON, for sqlite3_free(); NULL without memory. */
char *store_describe(struct store *store);

#endif
