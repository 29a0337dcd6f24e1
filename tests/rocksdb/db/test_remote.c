/* SPDX-License-Identifier: BSD-3-Clause */
/* A database on a mirror whose other copy is on a real NBD server. */
#include "ledger.h"
#include "server.h"

#define BATCHES 20

static struct server server;

static struct fs *mount_uri(struct path uri)
{
	struct fs *fs = NULL;

	assert_done(fs_open(&fs, uri.text, NULL, NULL));
	return fs;
}

/* The server dies under the writers, returns, and gets what it missed. */
static void the_remote_copy_alone_holds_the_database(void **state)
{
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .level = PMRAID_LEVEL_1,
					   .member_bytes = MEMBER_BYTES };
	struct fixture *fix = *state;
	struct ledger ledger = { .seed = test_seed() };
	struct database database;
	struct pmraid *vol;
	struct load load;
	struct fs *fs;

	server_init(&server, path_join(fix->dir.text, "far").text);
	server_start(&server, ONE_THREAD);
	fix->members[1] = server.uri.text;
	assert_ok(pmraid_create(&vol, fix->members, 2, &opts));
	assert_ok(pmraid_close(vol));

	fs = mount_uri(format_text("pmraid://%s,nbd+unix:///%%3Fsocket=%s/socket", fix->members[0],
				   server.dir.text));
	assert_done(database_open(&database, fs, DB_PATH, ""));
	ledger_fill(&ledger, &database, BATCHES);
	vol = reach_volume(fix);
	load_start(&load, &ledger, &database, 1);
	server_kill(&server);
	wait_until(volume_info(vol).state == PMRAID_STATE_DEGRADED);
	load_finish(&load, BATCHES);

	server_start(&server, ONE_THREAD);
	wait_until(volume_info(vol).state == PMRAID_STATE_HEALTHY);
	assert_ok(pmraid_close(vol));
	ledger_fill(&ledger, &database, BATCHES);
	database_close(&database);
	fs_close(fs);
	server_kill(&server);

	fs = mount_uri(format_text("pmraid://%s" DEGRADED, server.dir.text));
	assert_holds(&ledger, fs, DB_PATH);
	fs_close(fs);
}

static int teardown(void **state)
{
	server_free(&server);
	return fixture_teardown(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_remote_copy_alone_holds_the_database,
						fixture_setup, teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
