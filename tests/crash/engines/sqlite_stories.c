/* SPDX-License-Identifier: BSD-3-Clause */
#include "sqlite_stories.h"

#include "check.h"
#include "sqlite_boots.h"

#define TABLE "CREATE TABLE t(id INTEGER PRIMARY KEY, tag, body)"
/* Each row all but fills a page of 4 KiB. */
#define ROWS(count) "INSERT INTO t SELECT n, n, noise(n, 3900) FROM numbers WHERE n <= " #count
#define REWRITE(seed) "UPDATE t SET body = noise(id + " #seed ", 3900)"
#define LONG_ROW "INSERT INTO t VALUES (100, 0, zeroblob(1400000))"
#define PARTLY_UNDONE                                                                              \
	"BEGIN; UPDATE t SET tag = 0 WHERE id < 9; SAVEPOINT s; UPDATE t SET body = noise(-id, "   \
	"3900);"                                                                                   \
	"ROLLBACK TO s; DELETE FROM t WHERE id > 280; COMMIT"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): statements are put together from parts. */

/* From an empty volume, with every change small enough for one batch. */
const char *const small_commits[] = {
	CRASH_FROM_HERE,
	TABLE,
	ROWS(4),
	WAS_A_BATCH,
	REWRITE(1000) " WHERE id = 2",
	WAS_A_BATCH,
	"CREATE INDEX by_tag ON t(tag)",
	"BEGIN; UPDATE t SET tag = -tag; INSERT INTO t VALUES (9, 9, noise(9, 20000)); COMMIT",
	WAS_A_BATCH,
	"PRAGMA main.wal_checkpoint(PASSIVE)",
	"DELETE FROM t WHERE id IN (1, 9)",
	"VACUUM",
	"PRAGMA main.wal_checkpoint(TRUNCATE)",
	"INSERT INTO t VALUES (10, 10, 'short')",
	NULL,
};

const char *const large_commit[] = {
	TABLE, ROWS(72), CRASH_FROM_HERE, REWRITE(1000), WAS_JOURNALLED, NULL,
};

const char *const shrinking[] = {
	TABLE,
	ROWS(100),
	CRASH_FROM_HERE,
	"DELETE FROM t WHERE id <= 20",
	"VACUUM",
	"INSERT INTO t VALUES (1, 1, noise(5, 30000))",
	NULL,
};

/* More than the VFS gathers in DRAM, so the database changes before the transaction ends. */
const char *const spilling[] = {
	TABLE,
	ROWS(290),
	"PRAGMA cache_size = 10",
	CRASH_FROM_HERE,
	"BEGIN; " REWRITE(1000) "; ROLLBACK",
	PARTLY_UNDONE,
	WAS_JOURNALLED,
	NULL,
};

const char *const appending[] = {
	TABLE, "PRAGMA cache_size = 10", CRASH_FROM_HERE, ROWS(290), WAS_A_BATCH, NULL,
};

/*
 * Free pages get no journal, and these get their old bytes, so a spill is small enough for a batch.
 */
const char *const refilling[] = {
	"PRAGMA secure_delete = OFF",
	"PRAGMA cache_size = 10",
	TABLE,
	ROWS(30),
	LONG_ROW,
	"DELETE FROM t WHERE id = 100",
	CRASH_FROM_HERE,
	"BEGIN; UPDATE t SET tag = -tag; " LONG_ROW "; COMMIT",
	NULL,
};

/* A restarted WAL has old frames after the new ones, and a reader holds a checkpoint back. */
const char *const checkpoints[] = {
	TABLE,
	ROWS(8),
	REWRITE(1000) " WHERE id < 5",
	CRASH_FROM_HERE,
	START_READER,
	REWRITE(2000) " WHERE id > 2",
	"PRAGMA main.wal_checkpoint(PASSIVE)",
	END_READER,
	"PRAGMA main.wal_checkpoint(RESTART)",
	REWRITE(3000) " WHERE id = 3",
	"PRAGMA journal_size_limit = 10000",
	"PRAGMA wal_autocheckpoint = 2",
	REWRITE(4000) " WHERE id > 5",
	"DELETE FROM t WHERE id = 1",
	"PRAGMA main.journal_mode = DELETE",
	"UPDATE t SET tag = 0",
	REOPEN,
	"UPDATE t SET tag = 1",
	NULL,
};

/* The new frames go over the old ones in several batches. */
const char *const long_restart[] = {
	TABLE,		 ROWS(72),	REWRITE(1000), "PRAGMA main.wal_checkpoint(RESTART)",
	CRASH_FROM_HERE, REWRITE(2000), NULL,
};

/* The WAL is in the way of the new space, so it is moved. */
const char *const growing[] = {
	TABLE, "PRAGMA wal_autocheckpoint = 0",
	FILL,  CRASH_FROM_HERE,
	GROW,  "INSERT INTO t(tag, body) VALUES (1, noise(1, 300000))",
	NULL,
};

/* With an exclusive lock, each of these commits is one page, which page strips write in place. */
const char *const lone_pages[] = {
	TABLE,	       ROWS(1),	      "UPDATE t SET tag = 5", CRASH_FROM_HERE,
	REWRITE(1000), REWRITE(2000), REWRITE(3000),	      NULL,
};

#define REPLACE(count)                                                                             \
	"REPLACE INTO t SELECT n, n, noise(n + (SELECT count(*) FROM t), 3900) FROM numbers "      \
	"WHERE n <= " #count
#define SHUFFLE "UPDATE t SET tag = tag + 1, body = noise(tag + id, length(body))"

/* Any of these can follow any other. */
static const char *const any_steps[] = {
	REPLACE(3),
	REPLACE(80),
	REPLACE(280),
	SHUFFLE,
	SHUFFLE " WHERE id < 4",
	"UPDATE t SET tag = tag + 7",
	"DELETE FROM t WHERE id % 2",
	"DELETE FROM t WHERE id > 10",
	"BEGIN; " REPLACE(300) "; ROLLBACK",
	"BEGIN; DELETE FROM t; " REPLACE(70) "; ROLLBACK",
	PARTLY_UNDONE,
	"CREATE INDEX IF NOT EXISTS by_tag ON t(tag)",
	"VACUUM",
	"PRAGMA page_size = 8192; VACUUM",
	"PRAGMA auto_vacuum = FULL; VACUUM",
	"PRAGMA cache_size = 5",
	"PRAGMA synchronous = OFF",
	"PRAGMA journal_size_limit = 5000",
	"PRAGMA wal_autocheckpoint = 20",
	"PRAGMA main.wal_checkpoint(PASSIVE)",
	"PRAGMA main.wal_checkpoint(TRUNCATE)",
	"PRAGMA main.journal_mode = WAL",
	"PRAGMA main.journal_mode = PERSIST",
	REOPEN,
};

/* NOLINTEND(bugprone-suspicious-missing-comma) */

void mix_steps(const char *steps[MIXED_STEPS], struct rng *rng)
{
	size_t count = 0;

	steps[count++] = TABLE;
	steps[count++] = any_steps[rng_below(rng, 3)];
	while (count < MIXED_STEPS - 1) {
		steps[count] = count == MIXED_STEPS / 3
				       ? CRASH_FROM_HERE
				       : any_steps[rng_below(rng, COUNT_OF(any_steps))];
		count++;
	}
	steps[count] = NULL;
}
