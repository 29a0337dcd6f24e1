/* SPDX-License-Identifier: BSD-3-Clause */
#include "ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CHANGES 4
#define USUAL_VALUE_BYTES (2 * KIB)
/* One value in LARGE_EVERY may be larger than a WAL's block, a memtable and a row of parity. */
#define LARGE_VALUE_BYTES (300 * KIB)
#define LARGE_EVERY 200

/* What a batch does to a key. */
struct change {
	unsigned key;
	bool present;
	size_t len;
	struct rng bytes;
};

__attribute__((format(printf, 1, 2))) static char *finding(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	assert_sys(vasprintf(&text, format, args));
	va_end(args);
	return text;
}

static struct change change_of(const struct ledger *ledger, unsigned writer, uint64_t batch,
			       unsigned index)
{
	struct rng rng = { ledger->seed + (batch * WRITERS + writer) * CHANGES + index };
	struct change change = { .key = (unsigned)rng_below(&rng, KEYS_EACH) };

	change.present = rng_below(&rng, 8);
	change.len = rng_below(&rng, LARGE_EVERY) ? USUAL_VALUE_BYTES : LARGE_VALUE_BYTES;
	change.len = rng_below(&rng, change.len);
	change.bytes.state = rng_next(&rng);
	return change;
}

static char *value_of(struct change change)
{
	char *value = malloc(change.len + 1);

	assert_non_null(value);
	rng_fill(&change.bytes, value, change.len);
	return value;
}

static rocksdb_column_family_handle_t *family_of(struct database *database, unsigned key)
{
	return database->families[key % database->family_count];
}

char *ledger_write(struct ledger *ledger, struct database *database, unsigned writer, bool sync)
{
	rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();
	rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
	uint64_t number = ledger->done[writer] + 1;
	char key[KEY_BYTES] = { (char)writer, NUMBER_KEY }, *error = NULL;

	rocksdb_writebatch_put_cf(batch, family_of(database, NUMBER_KEY), key, KEY_BYTES,
				  (const char *)&number, sizeof(number));
	for (unsigned i = 0; i < CHANGES; i++) {
		struct change change = change_of(ledger, writer, number, i);
		rocksdb_column_family_handle_t *family = family_of(database, change.key);
		char *value = value_of(change);

		key[1] = (char)change.key;
		if (change.present)
			rocksdb_writebatch_put_cf(batch, family, key, KEY_BYTES, value, change.len);
		else
			rocksdb_writebatch_delete_cf(batch, family, key, KEY_BYTES);
		free(value);
	}
	rocksdb_writeoptions_set_sync(options, sync);
	ledger->begun[writer] = number;
	rocksdb_write(database->db, options, batch, &error);
	if (!error)
		ledger->done[writer] = number;
	rocksdb_writebatch_destroy(batch);
	rocksdb_writeoptions_destroy(options);
	return error;
}

void ledger_fill(struct ledger *ledger, struct database *database, unsigned batches)
{
	for (unsigned i = 0; i < batches * WRITERS; i++)
		assert_done(ledger_write(ledger, database, i % WRITERS, i / WRITERS % 2));
}

/* What a check expects, and reads with. */
struct check {
	struct database *database;
	rocksdb_readoptions_t *options;
	struct change expected[WRITERS][KEYS_EACH];
};

static char *check_number(struct check *check, struct ledger *ledger, unsigned writer)
{
	char key[KEY_BYTES] = { (char)writer, NUMBER_KEY }, *error = NULL;
	uint64_t number = 0;
	size_t len = 0;
	char *value = rocksdb_get_cf(check->database->db, check->options,
				     family_of(check->database, NUMBER_KEY), key, KEY_BYTES, &len,
				     &error);

	if (value && len == sizeof(number))
		memcpy(&number, value, len);
	free(value);
	if (error)
		return error;
	if (number < ledger->done[writer] || number > ledger->begun[writer])
		return finding("lost or invented batches: writer %u is at %" PRIu64
			       ", not %" PRIu64,
			       writer, number, ledger->done[writer]);
	ledger->done[writer] = number;
	return NULL;
}

/* Goes back through the batches until it knows the last change of every key. */
static void expect(struct check *check, const struct ledger *ledger, unsigned writer)
{
	uint64_t known = 0;

	_Static_assert(KEYS_EACH == 64, "a word has a bit for each key");
	for (uint64_t batch = ledger->done[writer]; batch && ~known; batch--) {
		for (unsigned i = CHANGES; i--;) {
			struct change change = change_of(ledger, writer, batch, i);

			if (!(known >> change.key & 1))
				check->expected[writer][change.key] = change;
			known |= UINT64_C(1) << change.key;
		}
	}
}

/* @value is NULL for a key that was not found. */
static char *compare(struct check *check, unsigned writer, unsigned key, const char *value,
		     size_t len)
{
	struct change change = check->expected[writer][key];
	char *right;
	bool same;

	if (change.present != (value != NULL))
		return finding("%s key: %u of writer %u", value ? "stray" : "missing", key, writer);
	if (!value)
		return NULL;
	right = value_of(change);
	same = len == change.len && !memcmp(value, right, len);
	free(right);
	return same ? NULL : finding("wrong value: key %u of writer %u", key, writer);
}

/* Only the batched MultiGet gives the file system several blocks in one call. */
static char *check_by_multiget(struct check *check, unsigned writer, unsigned family)
{
	enum {
		COUNT = KEYS_EACH / FAMILIES
	};
	char texts[COUNT][KEY_BYTES], *errors[COUNT], *error = NULL;
	rocksdb_pinnableslice_t *values[COUNT];
	const char *keys[COUNT];
	size_t key_lens[COUNT];

	for (unsigned i = 0; i < COUNT; i++) {
		texts[i][0] = (char)writer;
		texts[i][1] = (char)(i * FAMILIES + family);
		keys[i] = texts[i];
		key_lens[i] = KEY_BYTES;
	}
	rocksdb_batched_multi_get_cf(check->database->db, check->options,
				     family_of(check->database, family), COUNT, keys, key_lens,
				     values, errors, true);
	for (unsigned i = 0; i < COUNT; i++) {
		size_t len;
		const char *value = rocksdb_pinnableslice_value(values[i], &len);

		if (!error && errors[i])
			error = strdup(errors[i]);
		if (!error)
			error = compare(check, writer, i * FAMILIES + family, value, len);
		rocksdb_pinnableslice_destroy(values[i]);
		free(errors[i]);
	}
	return error;
}

static char *check_by_scan(struct check *check, unsigned family)
{
	rocksdb_iterator_t *scan = rocksdb_create_iterator_cf(check->database->db, check->options,
							      check->database->families[family]);
	char *error = NULL;

	for (rocksdb_iter_seek_to_first(scan); !error && rocksdb_iter_valid(scan);
	     rocksdb_iter_next(scan)) {
		size_t key_len, len;
		const uint8_t *key = (const uint8_t *)rocksdb_iter_key(scan, &key_len);
		const char *value = rocksdb_iter_value(scan, &len);

		if (key_len != KEY_BYTES || key[0] >= WRITERS || key[1] > NUMBER_KEY ||
		    key[1] % check->database->family_count != family)
			error = finding("stray key: no writer has it");
		else if (key[1] != NUMBER_KEY)
			error = compare(check, key[0], key[1], value, len);
	}
	if (!error)
		rocksdb_iter_get_error(scan, &error);
	rocksdb_iter_destroy(scan);
	return error;
}

char *ledger_check(struct ledger *ledger, struct database *database)
{
	struct check check = { .database = database, .options = rocksdb_readoptions_create() };
	char *error = NULL;

	rocksdb_readoptions_set_fill_cache(check.options, false);
	for (unsigned writer = 0; writer < WRITERS && !error; writer++) {
		error = check_number(&check, ledger, writer);
		expect(&check, ledger, writer);
		for (unsigned family = 0; family < FAMILIES && !error; family++)
			error = check_by_multiget(&check, writer, family);
	}
	for (unsigned family = 0; family < database->family_count && !error; family++)
		error = check_by_scan(&check, family);
	rocksdb_readoptions_destroy(check.options);
	return error;
}

void assert_holds(struct ledger *ledger, struct fs *fs, const char *path)
{
	struct database database;

	assert_done(database_open(&database, fs, path, "create_if_missing=false"));
	assert_done(ledger_check(ledger, &database));
	database_close(&database);
}

static void *write_on(void *arg)
{
	struct load *load = arg;
	unsigned writer = load->started++;

	while (load->ledger->done[writer] < load->allowed[writer]) {
		char *error = ledger_write(load->ledger, load->database, writer,
					   load->syncing >> writer & 1);

		if (error) {
			(void)fprintf(stderr, "a write failed: %s\n", error);
			abort();
		}
	}
	return NULL;
}

void load_start(struct load *load, struct ledger *ledger, struct database *database,
		unsigned syncing)
{
	*load = (struct load){ .ledger = ledger, .database = database, .syncing = syncing };
	for (unsigned i = 0; i < WRITERS; i++)
		load->allowed[i] = UINT64_MAX;
	for (unsigned i = 0; i < WRITERS; i++)
		assert_int_equal(pthread_create(&load->threads[i], NULL, write_on, load), 0);
}

void load_finish(struct load *load, unsigned batches)
{
	for (unsigned i = 0; i < WRITERS; i++)
		load->allowed[i] = load->ledger->done[i] + batches;
	for (unsigned i = 0; i < WRITERS; i++)
		assert_int_equal(pthread_join(load->threads[i], NULL), 0);
}
