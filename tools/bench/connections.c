/* SPDX-License-Identifier: BSD-3-Clause */
#include "connections.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "database.h"
#include "scratch.h"

#define ROWS 1024
#define VOLUME_BYTES (16 * MIB)
#define REQUESTS_A_ROUND 200
/* The volume, and the default VFS with its rollback journal. */
#define SIDES (STORE_JOURNAL + 1)

static int serve_request(const char *path, enum store store, unsigned row)
{
	sqlite3_stmt *query = NULL;
	sqlite3 *db;
	int err = sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE,
				  store == STORE_PMRAID ? "pmraid" : NULL) ||
		  sqlite3_prepare_v2(db, "SELECT data FROM t WHERE id = ?", -1, &query, NULL) ||
		  sqlite3_bind_int(query, 1, (int)row) || sqlite3_step(query) != SQLITE_ROW ||
		  sqlite3_column_bytes(query, 0) != ROW_BYTES;

	if (err)
		complain("SQLite: a new connection did not find row %u: %s", row,
			 sqlite3_errmsg(db));
	sqlite3_finalize(query);
	return sqlite3_close(db) || err ? -1 : 0;
}

static int time_case(char *const paths[SIDES], unsigned rounds, struct connection_case *result)
{
	static double us[SIDES][MAX_ROUNDS], ratios[MAX_ROUNDS];

	for (unsigned round = 0; round < rounds; round++) {
		/* The sides take turns to go first. */
		for (unsigned turn = round; turn < round + SIDES; turn++) {
			unsigned side = turn % SIDES;
			double start = now_seconds();

			for (unsigned i = 0; i < REQUESTS_A_ROUND; i++)
				if (serve_request(paths[side], side, i * 37 % ROWS))
					return -1;
			us[side][round] = (now_seconds() - start) * 1e6 / REQUESTS_A_ROUND;
		}
		if (scratch_interrupted())
			return -1;
		ratios[round] = us[STORE_PMRAID][round] / us[STORE_JOURNAL][round];
	}
	result->pmraid_us = summarise(us[STORE_PMRAID], rounds);
	result->peer_us = summarise(us[STORE_JOURNAL], rounds);
	result->ratio = summarise(ratios, rounds);
	return 0;
}

static int time_in(const struct run *run, const struct scratch dirs[SIDES],
		   struct connection_result *result)
{
	const struct subject_setup setup = { .layout = &result->layout,
					     .working_set_bytes = VOLUME_BYTES,
					     .dir = run->machine.dir };
	struct database keepers[SIDES] = { 0 };
	char *paths[SIDES] = { 0 };
	void *vol;
	int err = subject_pmraid.open(&vol, dirs[STORE_PMRAID].path, &setup) ||
		  subject_pmraid.close(vol);

	for (unsigned side = 0; side < SIDES && !err; side++) {
		err = database_open(&keepers[side], side, dirs[side].path, ROWS);
		if (!err)
			paths[side] =
				must_have(strdup(sqlite3_db_filename(keepers[side].db, "main")));
	}
	err = err || time_case(paths, run->rounds, &result->beside);
	for (unsigned side = 0; side < SIDES; side++)
		err |= database_close(&keepers[side]);
	err = err || time_case(paths, run->rounds, &result->first);
	for (unsigned side = 0; side < SIDES; side++)
		free(paths[side]);
	return err ? -1 : 0;
}

int connections_time(const struct run *run, const struct layout *layout,
		     struct connection_result *result)
{
	struct scratch dirs[SIDES];
	unsigned made = 0;
	int err;

	*result = (struct connection_result){ .layout = *layout };
	while (made < SIDES && !scratch_make(&dirs[made], run->machine.dir))
		made++;
	err = made < SIDES || time_in(run, dirs, result);
	while (made)
		err |= scratch_remove(&dirs[--made]);
	return err ? -1 : 0;
}
