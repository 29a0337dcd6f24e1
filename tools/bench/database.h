/* SPDX-License-Identifier: BSD-3-Clause */
/* One table of random rows in SQLite. Calls that return int give 0, or -1 after printing why. */
#ifndef BENCH_DATABASE_H
#define BENCH_DATABASE_H

#include <sqlite3.h>

#include "commits.h"

struct database {
	sqlite3 *db;
	sqlite3_stmt *begin, *update, *commit;
};

/* Registers the pmraid VFS, from this program's build or its installation. */
int database_load_module(void);

/* Makes and fills the table, on the volume or in a file in @dir. Close it even after a failure. */
int database_open(struct database *database, enum store store, const char *dir, uint64_t rows);
int database_close(struct database *database);

/* One transaction. A request's offset in KiB is the number of its row. */
int database_commit(struct database *database, const struct request *first, unsigned count);
/* Whether the rows hold what these requests stored. */
int database_check(struct database *database, const struct request *first, size_t count);
int database_paths(struct database *database, struct commit_paths *paths);

#endif
