/* SPDX-License-Identifier: BSD-3-Clause */
/* The other tests' check must see each kind of damage that a broken file system could do. */
#include "ledger.h"

#define BATCHES 20

static struct ledger ledger;
static struct database database;
static struct fs *fs;

/* The seed is fixed, so that the damage is sure to make a difference. */
static int setup(void **state)
{
	fixture_setup(state);
	make_volume(*state);
	fs = mount_volume(*state, "");
	ledger = (struct ledger){ .seed = 1 };
	assert_done(database_open(&database, fs, DB_PATH, ROOMY));
	ledger_fill(&ledger, &database, BATCHES);
	assert_done(ledger_check(&ledger, &database));
	return 0;
}

static int teardown(void **state)
{
	database_close(&database);
	fs_close(fs);
	return fixture_teardown(state);
}

/* With a NULL @value, deletes the key. */
static void put(const char key[KEY_BYTES], const void *value, size_t len)
{
	rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();

	if (value)
		assert_call(rocksdb_put, database.db, options, key, KEY_BYTES, value, len);
	else
		assert_call(rocksdb_delete, database.db, options, key, KEY_BYTES);
	rocksdb_writeoptions_destroy(options);
}

static void a_lost_wal(void **state)
{
	(void)state;
	database_close(&database);
	assert_done(fs_remove(fs, DB_PATH, ".log"));
	assert_done(database_open(&database, fs, DB_PATH, ROOMY));
	assert_fails(ledger_check(&ledger, &database), "lost or invented batches");
}

static void a_batch_with_only_its_first_key(void **state)
{
	uint64_t number = ++ledger.begun[0];

	(void)state;
	put((char[]){ 0, NUMBER_KEY }, &number, sizeof(number));
	assert_fails(ledger_check(&ledger, &database), "of writer 0");
}

static void a_batch_without_its_first_key(void **state)
{
	uint64_t number = ledger.done[0];

	(void)state;
	assert_done(ledger_write(&ledger, &database, 0, true));
	ledger.done[0] = number;
	put((char[]){ 0, NUMBER_KEY }, &number, sizeof(number));
	assert_fails(ledger_check(&ledger, &database), "of writer 0");
}

static void a_wrong_bit_or_a_missing_key(void **state)
{
	rocksdb_readoptions_t *options = rocksdb_readoptions_create();
	char key[KEY_BYTES] = { 1, 0 }, *value = NULL, *error = NULL;
	size_t len = 0;

	(void)state;
	for (unsigned i = 0; !value; i += FAMILIES) {
		key[1] = (char)i;
		value = rocksdb_get(database.db, options, key, KEY_BYTES, &len, &error);
		assert_done(error);
	}
	value[len - 1] ^= 1;
	put(key, value, len);
	assert_fails(ledger_check(&ledger, &database), "wrong value");
	put(key, NULL, 0);
	assert_fails(ledger_check(&ledger, &database), "missing key");
	free(value);
	rocksdb_readoptions_destroy(options);
}

static void a_stray_key(void **state)
{
	(void)state;
	put((char[]){ WRITERS, 0 }, "", 0);
	assert_fails(ledger_check(&ledger, &database), "stray key");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_lost_wal, setup, teardown),
		cmocka_unit_test_setup_teardown(a_batch_with_only_its_first_key, setup, teardown),
		cmocka_unit_test_setup_teardown(a_batch_without_its_first_key, setup, teardown),
		cmocka_unit_test_setup_teardown(a_wrong_bit_or_a_missing_key, setup, teardown),
		cmocka_unit_test_setup_teardown(a_stray_key, setup, teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
